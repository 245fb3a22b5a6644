"""One target's state, and the work that a frame takes to move it on."""

from __future__ import annotations

import math

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Picture, image_size
from parallel_tracker.model.calibration import Thresholds
from parallel_tracker.model.crops import crop_template
from parallel_tracker.model.network import Candidate, Network
from parallel_tracker.result import Result, State
from parallel_tracker.tracking.colours import colour_checked
from parallel_tracker.tracking.motion import Motion, NoMotion
from parallel_tracker.tracking.recovery import Recovery
from parallel_tracker.tracking.rules import Rules
from parallel_tracker.tracking.states import StateMachine
from parallel_tracker.tracking.templates import Template, Templates

# A target that is not where it was expected gets a second look, this much wider.
WIDE_LOOK = 1.9
# A return within this many target sizes of the last sighting is a near one.
NEAR_SIZES = 2.5


class Track:
    """All that is known about one target. The network that it looks with is lent for each call.

    A frame takes three steps, `begin_frame`, `propose` and `settle`, so that between the last two
    several tracks can agree on which of them gets an object.
    """

    def __init__(
        self, frame: Picture, box: Box, stamp: float | None, thresholds: Thresholds, rules: Rules
    ) -> None:
        self.templates = Templates(frame, box)
        self.machine = StateMachine(thresholds, stamp)
        self.result = Result(box, 1.0, State.TRACKING)
        """The latest."""
        self._thresholds = thresholds
        motion = Motion if rules.parts.motion else NoMotion
        self._motion = motion(box, image_size(frame), self.machine.clock)
        self._recovery: Recovery | None = None

    def begin_frame(self, frame: Picture, stamp: float | None) -> None:
        size = image_size(frame)
        self.machine.begin_frame(stamp, self._motion.is_new_view(size))
        self._motion.advance(size)

    def propose(self, frame: Picture, network: Network, rules: Rules) -> Candidate | None:
        """The best match for the target in this frame. None once the search is given up."""
        if self.machine.state is State.LOST:
            if 0 < rules.search_timeout < self.machine.clock.unseen_s:
                return None
            if rules.parts.recovery:
                return self._search(frame, network, rules)
        return self._pursue(frame, network, rules)

    def settle(self, frame: Picture, match: Candidate | None, rules: Rules) -> Result:
        """End the frame with the match that was proposed, or without one."""
        motion, machine = self._motion, self.machine
        confidence = match.confidence if match else 0.0
        follows_on = not machine.has_gap
        is_near = match is not None and (
            math.dist(match.box.centre, motion.box.centre) < NEAR_SIZES * motion.steady_box.scale
        )
        state = machine.judge(confidence, is_near, rules.return_confidence)
        if match and state is State.TRACKING:
            motion.observe(match.box, follows_on)
            self._recovery = None
        elif self._recovery is not None:
            self._recovery.hold(match.box if match and machine.is_confirming else None)
        else:
            motion.coast(match, self._thresholds.hint, is_lost=state is State.LOST)
        if state is State.TRACKING or (match and not rules.parts.motion and not self._recovery):
            self._renew_templates(frame, confidence, rules)
        confidence = 0.0 if state is State.LOST else confidence
        self.result = Result(motion.box, confidence, state, machine.recoveries)
        return self.result

    def _pursue(self, frame: Picture, network: Network, rules: Rules) -> Candidate:
        thresholds, has_gap = self._thresholds, self.machine.has_gap
        expected, deviation = self._motion.expected_box, self._motion.deviation
        memory = self.templates.memory(network, self.templates.recent)
        match, *_ = network.look(frame, expected, memory, deviation)
        if has_gap or match.confidence < thresholds.sure:
            match = self._checked(frame, match, rules)
        needed = thresholds.regain if has_gap else thresholds.keep
        if match.confidence < needed and rules.parts.wide_look:
            wider = Box.from_centre(*expected.centre, *expected.scaled(WIDE_LOOK)[2:])
            second, *_ = network.look(frame, wider, memory, 2 * deviation)
            second = self._checked(frame, second, rules)
            if second.confidence >= thresholds.sure:
                return second
        return match

    def _search(self, frame: Picture, network: Network, rules: Rules) -> Candidate:
        if self._recovery is None or self._recovery.frame_size != image_size(frame):
            self._recovery = Recovery(self._motion.steady_box, image_size(frame), self.templates)

        def look(place: Box, second: Template) -> Candidate:
            match, *_ = network.look(frame, place, self.templates.memory(network, second))
            return self._checked(frame, match, rules)

        return self._recovery.search(frame, look, self._thresholds.second_look)

    def _checked(self, frame: Picture, match: Candidate, rules: Rules) -> Candidate:
        """A match that does not simply follow on from the last must also have the right colours."""
        is_worth_it = match.confidence >= self._thresholds.hint and min(match.box[2:]) >= 1
        if not (rules.parts.colour_check and is_worth_it):
            return match
        crop = crop_template(frame, match.box)
        checked = colour_checked(match.confidence, crop, self.templates.images)
        return match._replace(confidence=checked)

    def _renew_templates(self, frame: Picture, confidence: float, rules: Rules) -> None:
        motion, templates = self._motion, self.templates
        templates.offer_long_term(frame, motion.box, confidence, rules)
        is_good = confidence >= self._thresholds.template and motion.is_steady
        if rules.parts.recent_template and is_good:
            templates.offer_recent(frame, motion.steady_box)
        templates.count_frame(self.machine.clock.period, rules)
