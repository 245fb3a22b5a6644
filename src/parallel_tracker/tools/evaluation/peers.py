"""OpenCV's trackers, to run beside ours."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, image_size
from parallel_tracker.errors import ModelError

# The first two come with opencv-contrib, and with Ubuntu's and JetPack's OpenCV.
WITHOUT_WEIGHTS = ("TrackerCSRT", "TrackerKCF", "TrackerMIL")
NANO = "TrackerNano"
# TrackerMIL hangs when it is given a smaller box.
MIN_SIDE_PX = 6


class Peer:
    """One of OpenCV's trackers, made to take any box and to answer on every frame."""

    def __init__(self, create: Callable[..., Any], *parameters: Any) -> None:
        self.is_found = True
        """Whether OpenCV reported success in the latest frame, which is its TRACKING."""
        try:
            self._tracker = create(*parameters)
        except cv2.error as error:
            raise ModelError(f"OpenCV cannot load its tracker's weights: {error.err}") from None

    def init(self, frame: Image, box: Box) -> None:
        width, height = (max(round(side), MIN_SIDE_PX) for side in box[2:])
        self._box = Box.from_centre(*box.centre, width, height).clipped(*image_size(frame))
        try:
            self._tracker.init(frame, tuple(map(round, self._box)))
        except cv2.error:  # MIL refuses a box that leaves it no background to sample.
            self._tracker = None

    def update(self, frame: Image) -> Box:
        """The last box stands when the tracker gives up."""
        self.is_found, box = self._tracker.update(frame) if self._tracker else (False, ())
        if self.is_found:
            self._box = Box(*box)
        return self._box


def installed_peers(nano_weights: Path | None = None) -> dict[str, Callable[[], Peer]]:
    """A factory for each tracker that this OpenCV has. TrackerNano needs its weights' folder."""
    api: Any = cv2
    peers: dict[str, Callable[[], Peer]] = {
        name: partial(Peer, getattr(cv2, f"{name}_create"))
        for name in WITHOUT_WEIGHTS
        if hasattr(cv2, f"{name}_create")
    }
    if nano_weights is not None:
        if not hasattr(cv2, "TrackerNano_create"):
            raise ModelError(f"OpenCV {cv2.__version__} has no TrackerNano, which came in 4.7")
        parameters = api.TrackerNano_Params()
        parameters.backbone, parameters.neckhead = (
            _only_file(nano_weights, pattern) for pattern in ("*backbone*.onnx", "*head*.onnx")
        )
        peers[NANO] = partial(Peer, api.TrackerNano_create, parameters)
    return peers


def _only_file(folder: Path, pattern: str) -> str:
    if len(files := list(folder.glob(pattern))) != 1:
        raise ModelError(f"{folder} must hold one file named like {pattern}, not {len(files)}")
    return str(files[0])
