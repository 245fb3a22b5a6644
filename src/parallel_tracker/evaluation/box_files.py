"""Text files with one box per frame."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import parse_box
from parallel_tracker.errors import BoxError, SourceError

_COLUMNS = (("x",), ("y",), ("w", "width"), ("h", "height"))


def read_boxes(path: Path) -> NDArray[np.float64]:
    """Boxes [frames, 4] from lines of x,y,w,h, or from the columns that a header row names so."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise SourceError(f"cannot read boxes from {path}: {error}") from None
    # Blank lines are not frames. Had one stood for a frame, the count would not match.
    rows = [(number, _fields(line)) for number, line in enumerate(lines, 1) if line.strip(" \t,;")]
    columns = _named_columns(rows[0][1]) if rows else None
    boxes = []
    for number, fields in rows[1:] if columns else rows:
        try:
            boxes.append(parse_box([fields[column] for column in columns] if columns else fields))
        except (BoxError, IndexError):
            raise SourceError(
                f"{path}, line {number}: expected x,y,w,h, found {lines[number - 1]!r}"
            ) from None
    if not boxes:
        raise SourceError(f"{path} holds no boxes")
    return np.array(boxes)


def has_target(boxes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Data sets mark an absent target with NaN or with an empty box."""
    return np.asarray(np.isfinite(boxes).all(1) & (boxes[:, 2:] > 0).all(1))


def _fields(line: str) -> list[str]:
    return re.split(r"\s*[,;]\s*|\s+", line.replace('"', "").strip().rstrip(",;"))


def _named_columns(header: list[str]) -> list[int] | None:
    columns = [
        index for names in _COLUMNS for index, name in enumerate(header) if name.lower() in names
    ]
    return columns if len(columns) == len(_COLUMNS) else None
