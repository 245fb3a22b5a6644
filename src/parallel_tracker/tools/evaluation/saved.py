"""Folders of a tracker's boxes, with a file for each sequence."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.errors import SourceError
from parallel_tracker.tools.evaluation.box_files import read_table
from parallel_tracker.tools.evaluation.dataset import Sequence


def result_folders(given: list[Path], sequence: Sequence) -> dict[str, Path]:
    """The folder of each tracker. Each given one is a tracker's, or holds such folders."""
    folders = []
    for folder in given:
        if not folder.is_dir():
            raise SourceError(f"results {folder} is not a folder")
        inner = [each for each in sorted(folder.iterdir()) if saved_file(sequence, each).exists()]
        folders += [folder] if saved_file(sequence, folder).exists() or not inner else inner
    names = [folder.resolve().name for folder in folders]
    return {
        name if names.count(name) == 1 else str(folder): folder
        for name, folder in zip(names, folders, strict=True)
    }


def saved_file(sequence: Sequence, folder: Path) -> Path:
    """`NAME.txt`, or `NAME.csv` as `parallel-tracker track` writes it."""
    paths = [folder / f"{sequence.name}{suffix}" for suffix in (".txt", ".csv")]
    return next((path for path in paths if path.exists()), paths[0])


def saved_boxes(sequence: Sequence, folder: Path) -> NDArray[np.float64]:
    path = saved_file(sequence, folder)
    boxes = read_table(path).boxes
    if sequence.is_lasot:
        # Its labels were shortened after results had been published, so its toolkit cuts those too.
        boxes = boxes[: len(sequence.boxes)]
    if len(boxes) != len(sequence.boxes):
        raise SourceError(
            f"{path} has {len(boxes)} boxes but {sequence.name} has {len(sequence.boxes)} frames"
        )
    return boxes
