"""The tracking loop that the node, the command line and the evaluator all drive."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from parallel_tracker.box import Box, visible_target
from parallel_tracker.crops import SEARCH_CONTEXT, SEARCH_SIZE, Window, crop
from parallel_tracker.engines import open_engine
from parallel_tracker.errors import TrackerError
from parallel_tracker.frames import Frame, Image, image_size
from parallel_tracker.model import Model
from parallel_tracker.motion import Motion
from parallel_tracker.result import Result, State
from parallel_tracker.settings import DEFAULT_THREADS
from parallel_tracker.templates import Gate, Templates

# It takes a higher score to claim a target again than to keep it, so the state does not flicker.
KEEP_CONFIDENCE = 0.3
REGAIN_CONFIDENCE = 0.6
# A match this faint is no sighting, but it steers a coasting box better than velocity does.
HINT_CONFIDENCE = 0.05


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
        self._search = np.empty((SEARCH_SIZE, SEARCH_SIZE, 3), np.uint8)

    def init(self, frame: Image, box: Iterable[float], stamp: float | None = None) -> Result:
        """Start on the part of `box` (x, y, w, h) inside `frame`. A refusal changes nothing."""
        size = image_size(frame)
        target = visible_target(box, *size)
        self.templates = Templates(frame, target, self._gate)
        self.engine.set_templates(self.templates.first, self.templates.online)
        self._motion = Motion(target, size, stamp)
        return Result(target, 1.0, State.TRACKING)

    def update(self, frame: Image, stamp: float | None = None) -> Result:
        """Find the target in the next frame. `stamp` is its time in seconds."""
        motion, templates = self._motion, self.templates
        if motion is None or templates is None:
            raise TrackerError("there is no target: call init() before update()")
        motion.advance(image_size(frame), stamp)

        window = Window.around(motion.search_box, SEARCH_CONTEXT, SEARCH_SIZE)
        corners, confidence = self.engine.locate(crop(frame, window, self._search), motion.prior())
        if not math.isfinite(sum(corners) + confidence):
            confidence = 0.0

        match = window.to_frame(Box.from_corners(*corners))
        if confidence >= (REGAIN_CONFIDENCE if motion.unseen_s else KEEP_CONFIDENCE):
            motion.observe(match)
            templates.offer(frame, motion.box, confidence)
            state = State.TRACKING
        else:
            motion.coast(hint=match if confidence >= HINT_CONFIDENCE else None)
            state = State.LOST if motion.is_lost else State.COASTING
        if templates.advance():
            self.engine.set_templates(templates.first, templates.online)
        return Result(motion.box, confidence, state)

    def follow(
        self, frames: Iterable[Frame], box: Iterable[float]
    ) -> Iterator[tuple[Frame, Result]]:
        """`init` on the first frame and `update` on the rest."""
        for index, frame in enumerate(frames):
            image, stamp = frame.image, frame.stamp
            yield frame, self.update(image, stamp) if index else self.init(image, box, stamp)
