"""Labelled sequences: folders that hold `groundtruth.txt` and a video or images."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.errors import SourceError
from parallel_tracker.evaluation.box_files import read_boxes
from parallel_tracker.frames import Frame
from parallel_tracker.sources.folder import IMAGE_SUFFIXES, read_folder, visible_files
from parallel_tracker.sources.video import read_video

GROUND_TRUTH = "groundtruth.txt"
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".avi", ".webm", ".ts"}


@dataclass(frozen=True, eq=False)
class Sequence:
    folder: Path
    boxes: NDArray[np.float64]

    @property
    def name(self) -> str:
        return self.folder.name

    def files(self) -> list[Path]:
        footage = visible_files(self.folder, VIDEO_SUFFIXES | IMAGE_SUFFIXES)
        return [self.folder / GROUND_TRUTH, *footage]

    def frames(self) -> Iterator[Frame]:
        """Exactly one frame per box."""
        videos = visible_files(self.folder, VIDEO_SUFFIXES)
        if len(videos) > 1:
            raise SourceError(f"{self.folder} holds {len(videos)} videos; a sequence has one")
        count = 0
        for record in read_video(videos[0]) if videos else read_folder(self.folder):
            count += 1
            if count <= len(self.boxes):
                yield record.frame()
        if count != len(self.boxes):
            raise SourceError(
                f"{self.folder} has {count} frames but {len(self.boxes)} boxes in {GROUND_TRUTH}"
            )


def find_sequences(dataset: Path) -> list[Sequence]:
    """The sequences in a folder's subfolders, or the one that the folder itself is."""
    if not dataset.is_dir():
        raise SourceError(f"data set {dataset} is not a folder")
    files = list(dataset.glob(GROUND_TRUTH)) or sorted(dataset.glob(f"*/{GROUND_TRUTH}"))
    if not files:
        raise SourceError(f"no {GROUND_TRUTH} in {dataset} or in its subfolders")
    return [Sequence(file.parent.absolute(), read_boxes(file)) for file in files]
