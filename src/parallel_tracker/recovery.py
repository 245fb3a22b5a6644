"""The search of the whole frame for a lost target, at the cost of one crop per frame."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.crops import SEARCH_CONTEXT

# Search regions overlap by a target and a half, so that one of them shows it whole.
TILE_SPACING = SEARCH_CONTEXT - 1.5
# A hidden target usually comes back where it went, so every third look is there.
TILES_PER_RETURN = 2
# Far away, a stranger is likelier than near by, and so a match must be stronger.
NEAR_CONFIDENCE = 0.5
FAR_CONFIDENCE = 0.9
# Frames in a row that a match must hold for.
CONFIRMATIONS = 3


class Recovery:
    def __init__(self, last_seen: Box, frame_size: tuple[int, int]) -> None:
        self.frame_size = frame_size
        self._last_seen = self.place = last_seen
        self._places = _sweep(last_seen, frame_size)
        self._streak = 0

    def confirms(self, match: Box, confidence: float) -> bool:
        """Judge the best match around `place`, and move `place` on for the next frame."""
        distance = math.dist(match.centre, self._last_seen.centre) / self._last_seen.scale
        if confidence >= (NEAR_CONFIDENCE if distance < SEARCH_CONTEXT / 2 else FAR_CONFIDENCE):
            self._streak += 1
            self.place = Box.from_centre(*match.centre, *self._last_seen[2:])
        else:
            self._streak = 0
            self.place = next(self._places)
        return self._streak >= CONFIRMATIONS


def _sweep(last_seen: Box, frame_size: tuple[int, int]) -> Iterator[Box]:
    """Places that cover the frame, nearest first and without end."""
    counts = [math.ceil(side / (TILE_SPACING * last_seen.scale)) for side in frame_size]
    centres = (np.indices(counts).reshape(2, -1).T + 0.5) * np.divide(frame_size, counts)
    order = np.linalg.norm(centres - last_seen.centre, axis=1).argsort(kind="stable")
    for looks, index in enumerate(cycle(order), 1):
        x, y = centres[index].tolist()
        yield Box.from_centre(x, y, last_seen.width, last_seen.height)
        if looks % TILES_PER_RETURN == 0:
            yield last_seen
