"""The boxes to score for a sequence: tracked now, or saved earlier."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.errors import BoxError, SourceError
from parallel_tracker.evaluation.box_files import read_boxes
from parallel_tracker.evaluation.dataset import Sequence
from parallel_tracker.result import Result
from parallel_tracker.tracker import Tracker


def tracked_results(sequence: Sequence, tracker: Tracker) -> list[Result]:
    """One pass from the first labelled box, with no restarts."""
    try:
        return [result for _, result in tracker.follow(sequence.frames(), sequence.boxes[0])]
    except BoxError as error:
        raise BoxError(f"{sequence.folder}: the first {error}") from None


def saved_file(sequence: Sequence, results: Path) -> Path:
    """`results/NAME.txt`, or `NAME.csv` as `parallel-tracker track` writes it."""
    paths = [results / f"{sequence.name}{suffix}" for suffix in (".txt", ".csv")]
    return next((path for path in paths if path.exists()), paths[0])


def saved_boxes(sequence: Sequence, results: Path) -> NDArray[np.float64]:
    path = saved_file(sequence, results)
    boxes = read_boxes(path)
    if len(boxes) != len(sequence.boxes):
        raise SourceError(
            f"{path} has {len(boxes)} boxes but {sequence.name} has {len(sequence.boxes)} frames"
        )
    return boxes
