"""What the target has looked like, as appearance vectors."""

from __future__ import annotations

from collections import deque

import numpy as np
from numpy.typing import NDArray

Appearance = NDArray[np.float32]

# The recent views span the last ten seconds or so in which the target was seen.
RECENT_INTERVAL_S = 0.3
RECENT_VIEWS = 32
# At the gate's default interval and 30 Hz, these span about two minutes.
LONG_TERM_VIEWS = 16
# Likeness is the mean over this many of the nearest views, so one bad view lets no stranger in.
NEAREST_VIEWS = 3


class Gallery:
    """The first view of a target, those that the PSH gate installed, and some recent ones."""

    def __init__(self, first: Appearance) -> None:
        self._first = first
        self._long_term: deque[Appearance] = deque(maxlen=LONG_TERM_VIEWS)
        self._recent: deque[Appearance] = deque(maxlen=RECENT_VIEWS)
        self._recent_age_s = RECENT_INTERVAL_S
        self._views = first[None]

    def likeness(self, appearance: Appearance) -> float:
        """From -1 to 1."""
        nearest = sorted((self._views @ appearance).tolist())[-NEAREST_VIEWS:]
        return sum(nearest) / len(nearest)

    def add_long_term(self, appearance: Appearance) -> None:
        self._long_term.append(appearance)
        self._stack()

    def offer_recent(self, appearance: Appearance, period: float) -> None:
        """Keep this view, which came `period` seconds after the last, if one is due."""
        self._recent_age_s += period
        if self._recent_age_s >= RECENT_INTERVAL_S - 1e-3:
            self._recent.append(appearance)
            self._recent_age_s = 0.0
            self._stack()

    def _stack(self) -> None:
        self._views = np.array([self._first, *self._long_term, *self._recent])
