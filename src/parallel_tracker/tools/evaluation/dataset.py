"""A labelled sequence: its boxes, and where its footage is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.camera.decoding import is_image_file
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.folder import (
    FOLDER_RATE_HZ,
    IMAGE_SUFFIXES,
    image_files,
    image_records,
    visible_files,
)
from parallel_tracker.io.sources.video import is_video, read_video

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".avi", ".webm", ".ts", ".mts", ".mpg", ".wmv"}


@dataclass(frozen=True, eq=False)
class Sequence:
    """One target's labels in one piece of footage."""

    name: str
    labels: Path
    boxes: NDArray[np.float64]
    """[frames, 4], with NaN where the target is absent."""
    place: Path
    """A video, or the folder of one video or of the images."""
    first_image: int | None = None
    """Counted from 1, for a sequence that is a part of its folder's images."""
    rate_hz: int = FOLDER_RATE_HZ
    attributes: tuple[str, ...] = ()
    hidden: NDArray[np.bool_] | None = None
    """The frames in which its data set flags the target as covered or out of view."""
    is_lasot: bool = False
    """Whether it is scored as LaSOT's toolkit does."""

    def footage(self) -> list[Path]:
        """One video, or one image per box."""
        if self.place.is_file():
            return [self.place]
        if not self.place.is_dir():
            raise SourceError(
                f"{self.labels} has no footage: no video of its name, and no {self.place}. "
                "--results scores saved boxes without any"
            )
        images = image_files(self.place)
        if self.first_image is not None:
            images = images[self.first_image - 1 :][: len(self.boxes)]
        # A video beside a full set of images was made from them, and may have boxes drawn in.
        if len(images) != len(self.boxes) and (videos := _videos(self.place)):
            if len(videos) > 1:
                raise SourceError(f"{self.place} holds {len(videos)} videos; a sequence has one")
            return videos
        self._check_count(len(images))
        return images

    def frames(self) -> Iterator[Frame]:
        """Exactly one frame per box."""
        files = self.footage()
        is_one_video = len(files) == 1 and not is_image_file(files[0])
        count = 0
        for record in read_video(files[0]) if is_one_video else image_records(files, self.rate_hz):
            count += 1
            if count <= len(self.boxes):
                yield record.frame()
        self._check_count(count)

    def _check_count(self, frames: int) -> None:
        if frames != len(self.boxes):
            raise SourceError(
                f"{self.place} has {frames} frames but {len(self.boxes)} boxes in {self.labels}"
            )


def _videos(folder: Path) -> list[Path]:
    """The files with a video's suffix or, if there are none, those with a video's content."""
    others = (file for file in visible_files(folder) if file.suffix.lower() not in IMAGE_SUFFIXES)
    return visible_files(folder, VIDEO_SUFFIXES) or [f for f in others if is_video(f)]
