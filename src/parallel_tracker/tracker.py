"""The tracking loop that the node, the command line and the evaluator all drive."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import Box, visible_target
from parallel_tracker.crops import SEARCH_CONTEXT, SEARCH_SIZE, Window, crop
from parallel_tracker.engines import open_engine
from parallel_tracker.errors import TrackerError
from parallel_tracker.frames import Frame, Image, image_size
from parallel_tracker.model import Model
from parallel_tracker.motion import NO_PRIOR, Motion
from parallel_tracker.recovery import Recovery
from parallel_tracker.result import Result, State
from parallel_tracker.settings import DEFAULT_THREADS
from parallel_tracker.templates import Gate, Templates

# It takes a higher score to claim a target again than to keep it, so the state does not flicker.
# Both are low because a target that has turned or changed shape scores low against its template.
KEEP_CONFIDENCE = 0.2
REGAIN_CONFIDENCE = 0.4
# A match this faint is no sighting, but it is still worth steering a coasting box by.
HINT_CONFIDENCE = 0.03


class Tracker:
    """Follows one target, from one thread at a time. `settings.py` describes the keywords."""

    def __init__(
        self,
        *,
        model: str | Path | None = None,
        engine: str = "auto",
        threads: int = DEFAULT_THREADS,
        template_update_interval: int = Gate.interval,
        template_update_threshold: float = Gate.threshold,
    ) -> None:
        self._gate = Gate(template_update_interval, template_update_threshold)
        self.model = Model.load(model)
        self.engine = open_engine(engine, self.model, threads)
        self.templates: Templates | None = None
        self._motion: Motion | None = None
        self._recovery: Recovery | None = None
        self._crop = np.empty((SEARCH_SIZE, SEARCH_SIZE, 3), np.uint8)

    def init(self, frame: Image, box: Iterable[float], stamp: float | None = None) -> Result:
        """Start on the part of `box` (x, y, w, h) inside `frame`. A refusal changes nothing."""
        size = image_size(frame)
        target = visible_target(box, *size)
        self.templates = Templates(frame, target, self._gate)
        self.engine.set_templates(self.templates.first, self.templates.online)
        self._motion, self._recovery = Motion(target, size, stamp), None
        return Result(target, 1.0, State.TRACKING)

    def update(self, frame: Image, stamp: float | None = None) -> Result:
        """Find the target in the next frame. `stamp` is its time in seconds."""
        motion, templates = self._motion, self.templates
        if motion is None or templates is None:
            raise TrackerError("there is no target: call init() before update()")
        motion.advance(image_size(frame), stamp)
        result = self._search(frame, motion) if motion.is_lost else self._pursue(frame, motion)
        if result.state is State.TRACKING:
            self._recovery = None
            templates.offer(frame, result.box, result.confidence)
        if templates.advance():
            self.engine.set_templates(templates.first, templates.online)
        return result

    def follow(
        self, frames: Iterable[Frame], box: Iterable[float]
    ) -> Iterator[tuple[Frame, Result]]:
        """`init` on the first frame and `update` on the rest."""
        for index, frame in enumerate(frames):
            image, stamp = frame.image, frame.stamp
            yield frame, self.update(image, stamp) if index else self.init(image, box, stamp)

    def _pursue(self, frame: Image, motion: Motion) -> Result:
        match, confidence = self._locate(frame, motion.search_box, motion.prior())
        if confidence >= (REGAIN_CONFIDENCE if motion.unseen_s else KEEP_CONFIDENCE):
            motion.observe(match)
            return Result(motion.box, confidence, State.TRACKING)
        motion.coast(hint=match if confidence >= HINT_CONFIDENCE else None)
        if motion.is_lost:
            return Result(motion.box, 0.0, State.LOST)
        return Result(motion.box, confidence, State.COASTING)

    def _search(self, frame: Image, motion: Motion) -> Result:
        if self._recovery is None or self._recovery.frame_size != image_size(frame):
            self._recovery = Recovery(motion.search_box, image_size(frame))
        match, confidence = self._locate(frame, self._recovery.place, NO_PRIOR)
        if not self._recovery.confirms(match, confidence):
            return Result(motion.box, 0.0, State.LOST)
        motion.observe(match)
        return Result(motion.box, confidence, State.TRACKING)

    def _locate(self, frame: Image, place: Box, prior: NDArray[np.float32]) -> tuple[Box, float]:
        """The best match around `place`, and PSH's score for it."""
        window = Window.around(place, SEARCH_CONTEXT, SEARCH_SIZE)
        corners, confidence = self.engine.locate(crop(frame, window, self._crop), prior)
        if not math.isfinite(sum(corners) + confidence):
            return place, 0.0
        return window.to_frame(Box.from_corners(*corners)), confidence
