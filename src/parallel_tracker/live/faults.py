"""What is going wrong now: logged once, and listed for as long as it lasts."""

from __future__ import annotations

import logging
import re
import time
from threading import Lock
from typing import NamedTuple

# A fault that has not recurred for this long is over, and is logged again if it comes back.
REMEMBERED_S = 5.0

log = logging.getLogger(__name__)


class Fault(NamedTuple):
    """One thing that is wrong, and when it was last seen to be."""

    level: int
    """As in `logging`."""
    text: str
    last_seen: float


class Faults:
    """Collects faults from any thread, and logs each kind once while it lasts."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._faults: dict[str, Fault] = {}

    def report(self, text: str, level: int = logging.WARNING) -> None:
        """Texts that differ only in their numbers are one fault."""
        kind = re.sub(r"[\d.]+", "", text)
        with self._lock:
            self._forget_old()
            is_new = kind not in self._faults
            self._faults[kind] = Fault(level, text, time.monotonic())
        if is_new:
            log.log(level, text)

    def since(self, start: float) -> list[Fault]:
        """The faults that were seen after a monotonic time, the gravest first."""
        with self._lock:
            recent = [each for each in self._faults.values() if each.last_seen >= start]
        return sorted(recent, key=lambda each: -each.level)

    def _forget_old(self) -> None:
        oldest = time.monotonic() - REMEMBERED_S
        self._faults = {k: each for k, each in self._faults.items() if each.last_seen > oldest}
