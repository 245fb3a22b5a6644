"""The tracking loop that the node, the command line and the evaluator all drive."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from parallel_tracker.box import Box, visible_target
from parallel_tracker.calibration import calibrated
from parallel_tracker.colours import colour_checked
from parallel_tracker.crops import Window, crop, crop_template
from parallel_tracker.engines import open_engine
from parallel_tracker.errors import TrackerError
from parallel_tracker.frames import Frame, Image, image_size
from parallel_tracker.model import Model
from parallel_tracker.modes import DEFAULT_MODE, parts_of
from parallel_tracker.motion import Motion, NoMotion, prior_map
from parallel_tracker.recovery import Recovery
from parallel_tracker.result import Match, Result, State
from parallel_tracker.settings import DEFAULT_THREADS
from parallel_tracker.templates import Gate, Templates

# It takes a higher score to claim a target again than to keep it, so the state does not flicker.
KEEP_CONFIDENCE = 0.3
REGAIN_CONFIDENCE = 0.55
# Below this, a match may be a neighbour that has taken a hidden target's place.
SURE_CONFIDENCE = 0.75
# A match this faint is no sighting, but it is still worth steering a coasting box by.
HINT_CONFIDENCE = 0.12
# A target that is not where it was expected gets a second look, this much wider. Strangers are
# likelier there, so its match must be stronger.
WIDE_LOOK = 1.6
WIDE_CONFIDENCE = 0.75


class Tracker:
    """Follows one target, from one thread at a time. `settings.py` describes the keywords."""

    def __init__(
        self,
        *,
        model: str | Path | None = None,
        engine: str = "auto",
        threads: int = DEFAULT_THREADS,
        mode: str = DEFAULT_MODE,
        template_update_interval: int = Gate.interval,
        template_update_threshold: float = Gate.threshold,
    ) -> None:
        self._parts = parts_of(mode)
        self._gate = Gate(template_update_interval, template_update_threshold)
        self.model = Model.load(model)
        self.engine = open_engine(engine, self.model, threads)
        self.templates: Templates | None = None
        self._motion: Motion | None = None
        self._recovery: Recovery | None = None
        self._installed: Image | None = None
        self._crop = np.empty((self.model.search_size, self.model.search_size, 3), np.uint8)

    def init(self, frame: Image, box: Iterable[float], stamp: float | None = None) -> Result:
        """Start on the part of `box` (x, y, w, h) inside `frame`. A refusal changes nothing."""
        size = image_size(frame)
        target = visible_target(box, *size)
        self.templates = Templates(frame, target, self._gate)
        self._install(self.templates, self.templates.online)
        self._motion = (Motion if self._parts.motion else NoMotion)(target, size, stamp)
        self._recovery = None
        return Result(target, 1.0, State.TRACKING)

    def update(self, frame: Image, stamp: float | None = None) -> Result:
        """Find the target in the next frame. `stamp` is its time in seconds."""
        motion, templates = self._motion, self.templates
        if motion is None or templates is None:
            raise TrackerError("there is no target: call init() before update()")
        motion.advance(image_size(frame), stamp)
        if motion.is_lost and self._parts.recovery:
            result = self._search(frame, motion, templates)
        else:
            result = self._pursue(frame, motion, templates)
        if result.state is State.TRACKING:
            self._recovery = None
        # Without a motion model every box is the network's own, and the gate alone judges it.
        if result.state is State.TRACKING or (not self._parts.motion and self._recovery is None):
            templates.offer(frame, result.box, result.confidence)
            if self._parts.recent_template and motion.is_steady:
                templates.remember(frame, motion.steady_box, result.confidence)
            templates.advance(motion.period)
        return result

    def follow(
        self, frames: Iterable[Frame], box: Iterable[float]
    ) -> Iterator[tuple[Frame, Result]]:
        """`init` on the first frame and `update` on the rest."""
        for index, frame in enumerate(frames):
            image, stamp = frame.image, frame.stamp
            yield frame, self.update(image, stamp) if index else self.init(image, box, stamp)

    def _pursue(self, frame: Image, motion: Motion, templates: Templates) -> Result:
        expected, deviation = motion.expected_box, motion.deviation
        self._install(templates, templates.latest)
        match = self._look(frame, expected, deviation)
        if motion.unseen_s or match.confidence < SURE_CONFIDENCE:
            match = self._checked(frame, match, templates)
        needed = REGAIN_CONFIDENCE if motion.unseen_s else KEEP_CONFIDENCE
        if match.confidence < needed and self._parts.wide_look:
            wider = Box.from_centre(*expected.centre, *expected.scaled(WIDE_LOOK)[2:])
            second = self._checked(frame, self._look(frame, wider, 2 * deviation), templates)
            if second.confidence >= WIDE_CONFIDENCE:
                match = second
        if match.confidence >= needed:
            motion.observe(match.box)
            return Result(motion.box, match.confidence, State.TRACKING)
        motion.coast(match.box, is_hint=match.confidence >= HINT_CONFIDENCE)
        if motion.is_lost:
            return Result(motion.box, 0.0, State.LOST)
        return Result(motion.box, match.confidence, State.COASTING)

    def _search(self, frame: Image, motion: Motion, templates: Templates) -> Result:
        if self._recovery is None or self._recovery.frame_size != image_size(frame):
            self._recovery = Recovery(motion.steady_box, image_size(frame), templates)
        recovery = self._recovery

        def look(place: Box) -> Match:
            self._install(templates, recovery.template)
            return self._checked(frame, self._look(frame, place), templates)

        match = recovery.search(frame, look)
        if match is None:
            return Result(motion.box, 0.0, State.LOST)
        motion.observe(match.box)
        return Result(motion.box, match.confidence, State.TRACKING)

    def _install(self, templates: Templates, second: Image) -> None:
        if second is not self._installed:
            self.engine.set_templates(templates.first, second)
            self._installed = second

    def _look(self, frame: Image, place: Box, deviation: float = math.inf) -> Match:
        """The best match around `place`. `deviation` is that of the prior, in target sizes."""
        window = Window.search(place, self.model.search_size)
        prior = prior_map(window.size, deviation)
        found = self.engine.locate(crop(frame, window, self._crop), prior)
        corners, confidence = found[0 if self._parts.dense_head else -1]
        if not math.isfinite(sum(corners) + confidence):
            return Match(place, 0.0)
        return Match(window.to_frame(Box.from_corners(*corners)), calibrated(confidence))

    def _checked(self, frame: Image, match: Match, templates: Templates) -> Match:
        """A match that does not simply follow on from the last must also have the right colours."""
        is_worth_it = match.confidence >= HINT_CONFIDENCE and min(match.box[2:]) >= 1
        if not (self._parts.colour_check and is_worth_it):
            return match
        known = templates.first, templates.online, templates.latest
        candidate = crop_template(frame, match.box)
        return Match(match.box, colour_checked(match.confidence, candidate, known))
