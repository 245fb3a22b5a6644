"""Ctrl-C, SIGTERM and SIGHUP, turned into one exception that never falls inside a write."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

Item = TypeVar("Item")


class Stopped(KeyboardInterrupt):
    """A signal has asked the command to end."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


class Stopper:
    """Raises `Stopped` for the first signal, as soon as that is allowed, and ignores the rest."""

    def __init__(self, is_allowed: bool) -> None:
        self._is_allowed = is_allowed
        self._number: int | None = None
        self._has_raised = False

    def on_signal(self, number: int, _: object) -> None:
        self._number = self._number or number
        if self._is_allowed:
            self.raise_if_asked()

    def raise_if_asked(self) -> None:
        if self._number and not self._has_raised:
            self._has_raised = True
            raise Stopped(self._number)

    def interruptible(self, items: Iterable[Item]) -> Iterator[Item]:
        """The same items. A signal acts while the next is being made, not while one is used."""
        iterator = iter(items)
        while True:
            try:
                self._is_allowed = True
                self.raise_if_asked()
                item = next(iterator)
            except StopIteration:
                return
            finally:
                self._is_allowed = False
            yield item


@contextmanager
def stop_signals(*, held: bool) -> Iterator[Stopper]:
    """If `held`, a signal waits for `Stopper.interruptible` or for the end of the block."""
    stopper = Stopper(is_allowed=not held)
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    # A signal that the caller ignores, as nohup does with SIGHUP, stays ignored.
    earlier = {
        number: signal.signal(number, stopper.on_signal)
        for number in numbers
        if signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield stopper
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    stopper.raise_if_asked()
