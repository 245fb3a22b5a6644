"""Decodes the next frame while this one is tracked, since the two take about as long."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of which may be None, each made on another thread."""
    reader = ThreadPoolExecutor(max_workers=1)
    try:
        coming = reader.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = reader.submit(next, items, None)
            yield item
    finally:
        # A silent stream must not keep a stopped command from closing its outputs.
        reader.shutdown(wait=False)
