"""The cells of a table of numbers, as programs, spreadsheets and people write them."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterable

MISSING = {"", "nan", "n/a", "#n/a", "na", "<na>", "null", "none", "-", "\u2013", "\u2014"}
_LINE = re.compile(r'(?:(?<![^,;\t\n])"(?:[^"]|"")*"(?![^,;\t\n])|[^\n])*\n?')
_SPACES = " \u00a0\u202f"
_VALUE = re.compile(r"[-+\u2212]?[.,]?\d[\d.,e+\-'\s]*|#[a-z/0]+[!?]|-?inf", re.IGNORECASE)
# A pixel coordinate whose mark may just as well separate its thousands: 1,234 or 1.234.
_GROUPED = re.compile(r"[-+]?([1-9]|10)[.,]\d{3}")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that are not blank. A line break inside a quoted cell becomes a space."""
    found, number = [], 1
    for line in _LINE.findall(text):
        if line.strip(" \n"):
            found.append((number, line.rstrip("\n").replace("\n", " ")))
        number += line.count("\n")
    return found


def delimiter_of(line: str, columns: int) -> str | None:
    """The first that splits a line into at least so many cells. None stands for spaces."""
    bare = re.sub(r'"[^"]*"', "", line)
    return next((each for each in ";\t,|" if bare.count(each) >= columns - 1), None)


def split(line: str, delimiter: str | None) -> list[str]:
    line = line.strip(" ")
    if delimiter is None:
        cells = re.findall(r'"[^"]*"|[^\s,;]+', line)
    else:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip(f"{_SPACES}\t\"',()[]") for cell in cells]


def is_value(cell: str) -> bool:
    """Whether a cell stands for a number, even one that is missing or a spreadsheet's error."""
    return cell.lower() in MISSING or _VALUE.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str], usual: str | None) -> str | None:
    """The mark that the numbers of one file use, or `usual` if none of them shows it."""
    for cell in cells:
        if not _GROUPED.fullmatch(cell) and (mark := re.search(r"[.,](?=\d*$)", cell)):
            return mark[0]
    return usual


def number(cell: str, mark: str | None) -> float:
    """NaN for a missing value. Raises a ValueError that says what is wrong with any other cell."""
    if cell.lower() in MISSING:
        return math.nan
    text = cell.replace("\u2212", "-")
    if mark is None and _GROUPED.fullmatch(text):
        raise ValueError(f"{cell!r} may have thousands or decimals; save it as 1234 or 1.2340")
    thousands = "." if mark == "," else ","
    text = re.sub(rf"(?<=\d)[{thousands}{_SPACES}'](?=\d{{3}}(?!\d))", "", text)
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"{cell!r} is not a number") from None
