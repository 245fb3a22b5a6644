"""The tracking loop that the node, the command line and the evaluator all drive."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from parallel_tracker.box import Box, visible_target
from parallel_tracker.camera.frames import Frame, Picture, image_size
from parallel_tracker.errors import EngineError, TrackerError
from parallel_tracker.model.crops import crop_template
from parallel_tracker.model.engines import Engine
from parallel_tracker.model.engines.choice import AUTO, choose_engine
from parallel_tracker.model.folder import Model
from parallel_tracker.model.network import Network
from parallel_tracker.result import Match, Result, State
from parallel_tracker.settings import DEFAULT_THREADS
from parallel_tracker.tracking.colours import colour_checked
from parallel_tracker.tracking.modes import DEFAULT_MODE, parts_of
from parallel_tracker.tracking.motion import Motion, NoMotion
from parallel_tracker.tracking.recovery import Recovery
from parallel_tracker.tracking.templates import Gate, Templates

# It takes a higher score to claim a target again than to keep it, so the state does not flicker.
KEEP_CONFIDENCE = 0.3
REGAIN_CONFIDENCE = 0.55
# Below this, a match may be a neighbour that has taken a hidden target's place.
SURE_CONFIDENCE = 0.75
# A match this faint is no sighting, but it is still worth steering a coasting box by.
HINT_CONFIDENCE = 0.12
# A target that is not where it was expected gets a second look, this much wider. Strangers are
# likelier there, so its match must be stronger.
WIDE_LOOK = 1.9
WIDE_CONFIDENCE = 0.75


class Tracker:
    """Follows one target, from one thread at a time. `settings.py` describes the keywords."""

    def __init__(
        self,
        *,
        model: str | Path | Model | None = None,
        engine: str | Engine = AUTO,
        threads: int = DEFAULT_THREADS,
        mode: str = DEFAULT_MODE,
        template_update_interval: int = Gate.interval,
        template_update_threshold: float = Gate.threshold,
    ) -> None:
        self._parts = parts_of(mode)
        self.gate = Gate(template_update_interval, template_update_threshold)
        self.model = model if isinstance(model, Model) else Model.load(model)
        if isinstance(engine, str):
            engine = choose_engine(engine, self.model, self._parts.head_of(self.model), threads)
        self.network = Network(engine)
        self.templates: Templates | None = None
        self._motion: Motion | None = None
        self._recovery: Recovery | None = None

    def init(self, frame: Picture, box: Iterable[float], stamp: float | None = None) -> Result:
        """Start on the part of `box` (x, y, w, h) inside `frame`. A refusal changes nothing."""
        size = image_size(frame)
        target = visible_target(box, *size)
        self.templates = Templates(frame, target, self.gate)
        self._motion = (Motion if self._parts.motion else NoMotion)(target, size, stamp)
        self._recovery = None
        self.network.install(self.templates.first, self.templates.online)
        return Result(target, 1.0, State.TRACKING)

    def update(self, frame: Picture, stamp: float | None = None) -> Result:
        """Find the target in the next frame. `stamp` is its time in seconds."""
        motion, templates = self._motion, self.templates
        if motion is None or templates is None:
            raise TrackerError("there is no target: call init() before update()")
        motion.advance(image_size(frame), stamp)
        templates.gate = self.gate
        step = self._search if motion.is_lost and self._parts.recovery else self._pursue
        try:
            result = step(frame, motion, templates)
        except EngineError:
            # The frame counts as one without the target, for a caller that goes on.
            motion.coast(motion.expected_box, is_hint=False)
            raise
        if result.state is State.TRACKING:
            self._recovery = None
        if motion.is_measured and self._recovery is None:
            templates.offer(frame, result.box, result.confidence)
            if self._parts.recent_template and motion.is_steady:
                templates.remember(frame, motion.steady_box, result.confidence)
            templates.advance(motion.period)
        return result

    def mark_unseen(self, seconds: float) -> None:
        """Count time for which there were no frames, as if they had not shown the target."""
        if self._motion is not None:
            self._motion.unseen_s += seconds

    def follow(
        self, frames: Iterable[Frame], box: Iterable[float]
    ) -> Iterator[tuple[Frame, Result]]:
        """`init` on the first frame and `update` on the rest."""
        for index, frame in enumerate(frames):
            image, stamp = frame.image, frame.stamp
            yield frame, self.update(image, stamp) if index else self.init(image, box, stamp)

    def _pursue(self, frame: Picture, motion: Motion, templates: Templates) -> Result:
        expected, deviation = motion.expected_box, motion.deviation
        self.network.install(templates.first, templates.latest)
        match = self.network.look(frame, expected, deviation)
        if motion.has_gap or match.confidence < SURE_CONFIDENCE:
            match = self._checked(frame, match, templates)
        needed = REGAIN_CONFIDENCE if motion.has_gap else KEEP_CONFIDENCE
        if match.confidence < needed and self._parts.wide_look:
            wider = Box.from_centre(*expected.centre, *expected.scaled(WIDE_LOOK)[2:])
            second = self._checked(frame, self.network.look(frame, wider, 2 * deviation), templates)
            if second.confidence >= WIDE_CONFIDENCE:
                match = second
        if match.confidence >= needed:
            motion.observe(match.box)
            return Result(motion.box, match.confidence, State.TRACKING)
        motion.coast(match.box, is_hint=match.confidence >= HINT_CONFIDENCE)
        if motion.is_lost:
            return Result(motion.box, 0.0, State.LOST)
        return Result(motion.box, match.confidence, State.COASTING)

    def _search(self, frame: Picture, motion: Motion, templates: Templates) -> Result:
        if self._recovery is None or self._recovery.frame_size != image_size(frame):
            self._recovery = Recovery(motion.steady_box, image_size(frame), templates)
        recovery = self._recovery

        def look(place: Box) -> Match:
            self.network.install(templates.first, recovery.template)
            return self._checked(frame, self.network.look(frame, place), templates)

        match = recovery.search(frame, look)
        if match is None:
            return Result(motion.box, 0.0, State.LOST)
        motion.observe(match.box)
        return Result(motion.box, match.confidence, State.TRACKING)

    def _checked(self, frame: Picture, match: Match, templates: Templates) -> Match:
        """A match that does not simply follow on from the last must also have the right colours."""
        is_worth_it = match.confidence >= HINT_CONFIDENCE and min(match.box[2:]) >= 1
        if not (self._parts.colour_check and is_worth_it):
            return match
        known = templates.first, templates.online, templates.latest
        candidate = crop_template(frame, match.box)
        return Match(match.box, colour_checked(match.confidence, candidate, known))
