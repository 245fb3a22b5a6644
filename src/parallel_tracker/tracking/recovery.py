"""The search of the whole frame for a lost target, at a bounded cost per frame."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Picture
from parallel_tracker.model.network import Candidate
from parallel_tracker.tracking.likeness import LikenessMap
from parallel_tracker.tracking.templates import Template, Templates

# A look shows a target whole if it is within this many target sizes of the middle.
LOOK_REACH = 0.75
# A hidden target usually comes back where it went, so every third frame looks there.
FRAMES_PER_RETURN = 3
# A place that was looked at loses likeness: much that comes back with time, and a little for
# good. So the best places are looked at often, and every place in the end.
LOOK_PENALTY = 1.0
LASTING_PENALTY = 0.05
PENALTY_KEPT_PER_LOOK = 0.93
# The recent template is most like the target, unless it shows the cover that took it. So it
# takes turns with the long-term one, for this many frames each.
RECENT_FRAMES, LONG_TERM_FRAMES = 8, 4
# The match that is being confirmed may be this many times larger or smaller than the target was.
MAX_ZOOM = 2.0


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

    @property
    def template(self) -> Template:
        """The one for the second slot in this frame."""
        is_recent = self._frames % (RECENT_FRAMES + LONG_TERM_FRAMES) < RECENT_FRAMES
        return self._templates.recent if is_recent else self._templates.long_term

    def search(
        self, frame: Picture, look: Callable[[Box, Template], Candidate], enough: float
    ) -> Candidate:
        """This frame's best match. Calls `look` a second time only if the first is not `enough`."""
        if self._candidate is not None:
            return look(self._candidate, self.template)
        self._frames += 1
        if self._frames % FRAMES_PER_RETURN == 1:
            match = look(self._last_seen, self.template)
            if match.confidence >= enough:
                return match
        return look(self._most_promising(frame), self.template)

    def hold(self, box: Box | None) -> None:
        """Look at this match again in the next frame, or with None, go on searching."""
        self._candidate = None
        if box is not None:
            scale = self._last_seen.scale
            scale = min(max(box.scale, scale / MAX_ZOOM), scale * MAX_ZOOM)
            self._candidate = Box.from_centre(*box.centre, scale, scale)

    def _most_promising(self, frame: Picture) -> Box:
        scale = self._last_seen.scale
        self._likeness.renew(frame, self.template.image)
        promise = self._likeness.values - self._penalty - self._lasting_penalty
        *_, (column, row) = cv2.minMaxLoc(promise)
        step_y, step_x = np.divide(frame.shape[:2], self._penalty.shape).tolist()
        reach = round(LOOK_REACH * scale / step_x)
        self._penalty *= PENALTY_KEPT_PER_LOOK
        rows, columns = (slice(max(at - reach, 0), at + reach + 1) for at in (row, column))
        self._penalty[rows, columns] += LOOK_PENALTY
        self._lasting_penalty[rows, columns] += LASTING_PENALTY
        return Box.from_centre((column + 0.5) * step_x, (row + 0.5) * step_y, scale, scale)
