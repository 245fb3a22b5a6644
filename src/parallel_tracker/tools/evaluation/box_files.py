"""Text files with one box per frame."""

from __future__ import annotations

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import Box, parse_box
from parallel_tracker.errors import BoxError, SourceError

_COLUMNS = (("x", "left"), ("y", "top"), ("w", "width"), ("h", "height"))
_CORNERS = {"x2", "xmax", "x_max", "bottom"}
_NUMBER = re.compile(r"[-+(\[]?(\.?\d.*|nan)", re.IGNORECASE)


def read_boxes(path: Path) -> NDArray[np.float64]:
    """Boxes [frames, 4] from lines of x,y,w,h, or from the columns that a header row names so."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise SourceError(f"cannot read boxes from {path}: {error}") from None
    # Blank lines are not frames. Had one stood for a frame, the count would not match.
    rows = [(number, _fields(line)) for number, line in enumerate(lines, 1) if line.strip(" ")]
    # A spreadsheet pads with rows of empty cells. Between boxes, such a row is pandas' NaN.
    while rows and not any(rows[-1][1]):
        rows.pop()
    columns = None
    while rows and not columns and _is_heading(rows[0][1]):
        columns = _named_columns(lines[rows.pop(0)[0] - 1], path)
    boxes = []
    for number, fields in rows:
        try:
            if any(fields):
                boxes.append(
                    parse_box(
                        [fields[n] or "nan" for n in columns] if columns else filter(None, fields)
                    )
                )
            else:
                boxes.append(Box(*[math.nan] * 4))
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


def read_flags(path: Path, frames: int | None = None) -> NDArray[np.bool_]:
    """Numbers between commas or on lines of their own: true where they are not 0."""
    try:
        flags = np.array(path.read_text(encoding="utf-8-sig").replace(",", " ").split(), int) != 0
    except (OSError, ValueError) as error:
        raise SourceError(f"cannot read {path}: {error}") from None
    if frames not in (None, len(flags)):
        raise SourceError(f"{path} has {len(flags)} values but its sequence has {frames} boxes")
    return np.asarray(flags)


def _fields(line: str) -> list[str]:
    line = line.replace('"', "").strip(" ")
    # Between semicolons or tabs, a comma is a decimal one.
    if len(fields := re.split(r"[;\t]", line)) >= len(_COLUMNS):
        return [field.strip(" ,").replace(",", ".") for field in fields]
    return re.split(r"\s*[,;]\s*|\s+", line)


def _is_heading(fields: list[str]) -> bool:
    """A title or a header row: it has no box, and is not a box cut short."""
    numbers = [bool(_NUMBER.fullmatch(field)) for field in fields if field]
    return sum(numbers) < len(_COLUMNS) and not (numbers and all(numbers))


def _named_columns(header: str, path: Path) -> list[int] | None:
    """By the first word of each title, so that "x (px)" and NumPy's "# x" are x."""
    titles = re.split(r"[,;\t]" if re.search(r"[,;\t]", header) else r" +", header.strip("#% "))
    words = [[*re.findall(r"\w+", title.lower()), ""][0] for title in titles]
    if _CORNERS & set(words):
        raise SourceError(f"{path} holds corners ({header}), and a box is x,y,w,h")
    columns = [index for names in _COLUMNS for index, word in enumerate(words) if word in names]
    return columns if len(columns) == len(_COLUMNS) else None
