"""Text files with one box per frame."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.errors import SourceError
from parallel_tracker.result import State
from parallel_tracker.tools.evaluation import cells

_COLUMNS = (
    ("x", "left", "xmin", "x_min", "x1"),
    ("y", "top", "ymin", "y_min", "y1"),
    ("w", "width"),
    ("h", "height"),
)
_CORNERS = {"x2", "xmax", "x_max", "bottom"}
_CENTRE = re.compile(r"cent(er|re)|^(cx|cy|xc|yc)\b")
_UNITS = re.compile(r"\b(px|pixels?|units?)\b", re.IGNORECASE)
# A comment, or a row that a spreadsheet has added up.
_REMARK = re.compile(r'# |"?(total|sum|mean|average)"?[,;\t]', re.IGNORECASE)
_UNSEEN = {state.name for state in State} - {State.TRACKING.name}
# VOT gives the four corners of a turned rectangle.
POLYGON_VALUES = 8
# A rectangle's diagonals cross at their middles. Four corners whose diagonals' middles are further
# apart than this share of their extent are some other eight numbers.
MAX_POLYGON_SKEW = 0.2


class BoxTable(NamedTuple):
    """All that a box file says about each frame."""

    boxes: NDArray[np.float64]
    """[frames, 4], with NaN where the file has no box."""
    is_guess: NDArray[np.bool_]
    """Where a `state` column says that the tracker did not see the target."""


class _Header(NamedTuple):
    delimiter: str | None
    width: int
    columns: list[int]
    state: int | None


def read_boxes(path: Path) -> NDArray[np.float64]:
    """Labels [frames, 4]. What a tracker wrote while it did not see the target is no label."""
    boxes, is_guess = read_table(path)
    boxes[is_guess] = math.nan
    return boxes


def read_table(path: Path) -> BoxTable:
    """From lines of x,y,w,h or of four corners, or from the columns that a header row names."""
    # Blank lines are not frames. Had one stood for a frame, the count would not match.
    lines = cells.numbered_lines(_text(path))
    # A spreadsheet pads the end with rows of empty cells. Between boxes, such a row is pandas' NaN.
    while lines and not any(_cells(lines[-1][1])):
        lines.pop()
    header = None
    while lines and not header and _is_heading(lines[0][1]):
        header = _header(lines.pop(0)[1], path)
    if header and lines and _UNITS.search(lines[0][1]) and not re.search(r"\d", lines[0][1]):
        lines.pop(0)
    lines = [(n, line) for n, line in lines if not _REMARK.match(line)]
    if not lines:
        raise SourceError(f"{path} holds no boxes")

    rows = [_row(line, header) for _, line in lines]
    # Only between semicolons can 1.234 be a spreadsheet's way to write 1234.
    has_comma = any("," in cell for values, _ in rows for cell in values)
    usual = None if has_comma or ";" in lines[0][1] else "."
    mark = cells.decimal_mark((cell for values, _ in rows for cell in values), usual)
    boxes = []
    for (number, line), (values, _) in zip(lines, rows, strict=True):
        try:
            boxes.append(_box([cells.number(cell, mark) for cell in values]))
        except ValueError as error:
            raise SourceError(
                f"{path}, line {number}: expected x,y,w,h, found {line[:200]!r}: {error}"
            ) from None
    return BoxTable(np.array(boxes), np.array([state.upper() in _UNSEEN for _, state in rows]))


def has_target(boxes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Data sets mark an absent target with NaN or with an empty box."""
    return np.asarray(np.isfinite(boxes).all(1) & (boxes[:, 2:] > 0).all(1))


def read_flags(path: Path, frames: int | None = None) -> NDArray[np.bool_]:
    """Numbers between commas or on lines of their own: true where they are not 0."""
    try:
        flags = np.array(_text(path).replace(",", " ").split(), int) != 0
    except ValueError as error:
        raise SourceError(f"cannot read {path}: {error}") from None
    if frames not in (None, len(flags)):
        raise SourceError(f"{path} has {len(flags)} values but its sequence has {frames} boxes")
    return np.asarray(flags)


def _text(path: Path) -> str:
    try:
        # Only titles and notes can hold more than ASCII, and those are not used.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise SourceError(f"{path} is not UTF-8 text; save it as UTF-8")
    return text


def _cells(line: str) -> list[str]:
    return cells.split(line, cells.delimiter_of(line, len(_COLUMNS)))


def _is_heading(line: str) -> bool:
    """Whether a line above the first box is a title or a header row, and not a faulty box."""
    values = [cells.is_value(cell) for cell in _cells(line) if cell]
    words = values.count(False)
    if values and values[0]:
        return words > sum(values)
    return words != 1 or sum(values) < len(_COLUMNS) - 1 or line.startswith("# ")


def _header(line: str, path: Path) -> _Header | None:
    """Columns go by the first word of their title, so that "x (px)" and NumPy's "# x" are x."""
    delimiter = cells.delimiter_of(line, len(_COLUMNS))
    titles = cells.split(
        re.sub(r"(?<=\w) [(\[]\w+[)\]]", "", line.lstrip("#% ").lower()), delimiter
    )
    words = [
        "centre" if _CENTRE.search(title) else [*re.findall(r"\w+", title), ""][0]
        for title in titles
    ]
    state = words.index("state") if "state" in words else None
    for wanted in (_COLUMNS, [(f"{axis}{n}",) for n in "1234" for axis in "xy"]):
        columns = [next((words.index(n) for n in names if n in words), -1) for names in wanted]
        if min(columns) >= 0:
            return _Header(delimiter, len(titles), columns, state)
    if len(words) >= len(_COLUMNS) and _CORNERS & set(words):
        raise SourceError(f"{path} holds corners ({line}), and a box is x,y,w,h")
    if words.count("centre") > 1:
        raise SourceError(f"{path} holds centres ({line}), and a box's x,y is its top-left corner")
    return None


def _row(line: str, header: _Header | None) -> tuple[list[str], str]:
    """The cells of the box, and the state."""
    found = _cells(line)
    if header is None:
        # Empty cells round the box are a spreadsheet's margin, unless the box needs them.
        filled = [cell for cell in found if cell]
        is_partial = len(filled) < len(_COLUMNS) <= len(found)
        return ([*filled, *[""] * len(_COLUMNS)][: len(_COLUMNS)] if is_partial else filled), ""
    if header.delimiter and header.delimiter in line:
        found = cells.split(line, header.delimiter)
    if not found:
        return [], ""
    # Extra cells may have pushed the box along, unless they are the words of a note after it.
    last = max(header.columns)
    ends_in_note = all(map(cells.is_value, found[: last + 1])) and not cells.is_value(found[-1])
    if last >= len(found) or (any(found[header.width :]) and not ends_in_note):
        return [], ""
    has_state = header.state is not None and header.state < len(found)
    return [found[n] for n in header.columns], found[header.state or 0] if has_state else ""


def _box(values: list[float]) -> list[float]:
    """A polygon becomes the box that encloses it, as in VOT's toolkit."""
    if len(values) not in (len(_COLUMNS), POLYGON_VALUES):
        raise ValueError("it has too few values or too many")
    if any(map(math.isnan, values)):
        return [math.nan] * len(_COLUMNS)
    if len(values) == len(_COLUMNS):
        return values
    corners = np.reshape(values, (4, 2))
    low, size = corners.min(0), np.ptp(corners, axis=0)
    if (np.abs(corners[::2].mean(0) - corners[1::2].mean(0)) > MAX_POLYGON_SKEW * size).any():
        raise ValueError("eight numbers must be a rectangle's corners, in order round it")
    return [*low, *size]
