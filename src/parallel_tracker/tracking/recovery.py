"""The search of the whole frame for a lost target, at a bounded cost per frame."""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import fmean

import cv2
import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, Picture
from parallel_tracker.result import Match
from parallel_tracker.tracking.likeness import LikenessMap
from parallel_tracker.tracking.templates import Templates

# A look shows a target whole if it is within this many target sizes of the middle.
LOOK_REACH = 0.75
# A hidden target usually comes back where it went, so every third frame looks there.
FRAMES_PER_RETURN = 3
# A place that was looked at loses likeness: much that comes back with time, and a little for
# good. So the best places are looked at often, and every place in the end.
LOOK_PENALTY = 1.0
LASTING_PENALTY = 0.05
PENALTY_KEPT_PER_LOOK = 0.93
# The latest template is most like the target, unless it shows the cover that took it. So it
# takes turns with the online one, for this many frames each.
LATEST_FRAMES, ONLINE_FRAMES = 8, 4
# Far away, a stranger is likelier than near by, and so a match must be stronger.
NEAR_SIZES = 2.5
NEAR_CONFIDENCE = 0.58
FAR_CONFIDENCE = 0.68
# A match that was off centre or off scale often scores far higher when looked at squarely.
SECOND_LOOK_CONFIDENCE = 0.35
MAX_ZOOM = 2.0
# Frames in a row whose mean must be that strong. One may dip, as far as HOLD_CONFIDENCE.
CONFIRMATIONS = 3
HOLD_CONFIDENCE = 0.5
# A lookalike that stays just short must not hold up the search.
MAX_HOLD_FRAMES = 5


class Recovery:
    def __init__(self, last_seen: Box, frame_size: tuple[int, int], templates: Templates) -> None:
        self.frame_size = frame_size
        self._last_seen = last_seen
        self._templates = templates
        self._likeness = LikenessMap(frame_size, last_seen.scale)
        self._penalty = np.zeros_like(self._likeness.values)
        self._lasting_penalty = np.zeros_like(self._penalty)
        self._frames = 0
        self._candidate: Box | None = None
        self._scores: list[float] = []

    @property
    def template(self) -> Image:
        """The one to look with in this frame, beside the first."""
        is_latest = self._frames % (LATEST_FRAMES + ONLINE_FRAMES) < LATEST_FRAMES
        return self._templates.latest if is_latest else self._templates.online

    def search(self, frame: Picture, look: Callable[[Box], Match]) -> Match | None:
        """The target, once a match has held for long enough. Calls `look` at most twice."""
        if self._candidate is not None:
            return self._judge(look(self._candidate))
        self._frames += 1
        if self._frames % FRAMES_PER_RETURN == 1:
            self._judge(look(self._last_seen))
            if self._candidate is not None:
                return None
        return self._judge(look(self._most_promising(frame)))

    def _judge(self, match: Match) -> Match | None:
        distance = math.dist(match.box.centre, self._last_seen.centre) / self._last_seen.scale
        needed = NEAR_CONFIDENCE if distance < NEAR_SIZES else FAR_CONFIDENCE
        self._scores.append(match.confidence)
        latest = self._scores[-CONFIRMATIONS:]
        if (
            len(latest) == CONFIRMATIONS
            and min(latest) >= HOLD_CONFIDENCE
            and fmean(latest) >= needed
        ):
            return match
        worth_holding = HOLD_CONFIDENCE if self._candidate else SECOND_LOOK_CONFIDENCE
        if match.confidence >= worth_holding and len(self._scores) < MAX_HOLD_FRAMES:
            scale = self._last_seen.scale
            scale = min(max(match.box.scale, scale / MAX_ZOOM), scale * MAX_ZOOM)
            self._candidate = Box.from_centre(*match.box.centre, scale, scale)
        else:
            self._candidate = None
            self._scores.clear()
        return None

    def _most_promising(self, frame: Picture) -> Box:
        scale = self._last_seen.scale
        self._likeness.renew(frame, self.template)
        promise = self._likeness.values - self._penalty - self._lasting_penalty
        *_, (column, row) = cv2.minMaxLoc(promise)
        step_y, step_x = np.divide(frame.shape[:2], self._penalty.shape).tolist()
        reach = round(LOOK_REACH * scale / step_x)
        self._penalty *= PENALTY_KEPT_PER_LOOK
        rows, columns = (slice(max(at - reach, 0), at + reach + 1) for at in (row, column))
        self._penalty[rows, columns] += LOOK_PENALTY
        self._lasting_penalty[rows, columns] += LASTING_PENALTY
        return Box.from_centre((column + 0.5) * step_x, (row + 0.5) * step_y, scale, scale)
