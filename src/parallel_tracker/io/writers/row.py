"""What the writers are given for each frame."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from parallel_tracker.camera.frames import Frame
from parallel_tracker.result import Result


class Row(NamedTuple):
    """A frame, its number in its source, and each track's result."""

    number: int
    frame: Frame
    results: Mapping[int, Result]
    primary_id: int = 1
