"""A hand-over between threads in which the newest item wins."""

from __future__ import annotations

from collections.abc import Iterator
from threading import Condition
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Mailbox(Generic[Item]):
    """Holds one item. A queue would make boxes lag further and further behind the camera."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._item: Item | None = None
        self._closed = False

    def put(self, item: Item) -> None:
        """Replace whatever is still waiting."""
        with self._changed:
            self._item = item
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def __iter__(self) -> Iterator[Item]:
        """Wait for items until the mailbox is closed."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._item is not None or self._closed)
                item, self._item = self._item, None
                if item is None or self._closed:
                    return
            yield item
