"""One target's state, and the work that a frame takes to move it on."""

from __future__ import annotations

import math

from parallel_tracker.box import Box
from parallel_tracker.model.network import Candidate, Network
from parallel_tracker.result import Result, State
from parallel_tracker.tracking.blank import is_blank
from parallel_tracker.tracking.identity import MAX_SETTLED_DOUBT, Identity, Match
from parallel_tracker.tracking.lookout import Lookout
from parallel_tracker.tracking.motion import Motion, NoMotion
from parallel_tracker.tracking.rules import Rules
from parallel_tracker.tracking.scene import Scene
from parallel_tracker.tracking.states import StateMachine
from parallel_tracker.tracking.templates import Template, Templates

# The first look knows where the target is, to within this many of its sizes.
FIRST_DEVIATION = 0.1
# A return within this many target sizes of where it should be is a near one.
NEAR_SIZES = 2.5
# The recent template is most like the target, unless it shows the cover that took it. So it
# takes turns with the long-term one, for this many searches each.
RECENT_SEARCHES, LONG_TERM_SEARCHES = 8, 4


class Track:
    """All that is known about one target. The network that it looks with is lent for each call.

    A frame takes three steps, `begin_frame`, `propose` and `settle`, so that between the last two
    several tracks can agree on which of them gets an object.
    """

    def __init__(
        self, scene: Scene, box: Box, stamp: float | None, network: Network, rules: Rules
    ) -> None:
        model, parts = network.model, rules.parts
        self.templates = Templates(scene.frame, box)
        self.machine = StateMachine(model.thresholds, stamp)
        self._thresholds = model.thresholds
        self._motion = (Motion if parts.motion else NoMotion)(box, scene.size, self.machine.clock)
        self._outline = scene.outline if parts.camera_motion else None
        self._lookout = Lookout(scene, self._motion, self.machine.clock)
        self._is_blank = is_blank(scene.frame, box)
        if self._is_blank:
            self.machine.lose()
        self.result = Result(box, float(not self._is_blank), self.machine.state)
        """The latest frame's."""
        self.match: Match | None = None
        """The latest frame's best, whether or not it was taken for the target."""

        # What this frame's looks found, and whether the match came from the expected place.
        self._seen = self._look(scene, network, box, self.templates.first, FIRST_DEVIATION)
        self._is_expected = True
        self._searches = 0
        has_identity = parts.identity and model.appearance_size
        self._identity = Identity(
            model.calibration, self._seen[0].appearance if has_identity else None
        )
        self._identity.note_others(self._seen[1:], box)

    def begin_frame(self, scene: Scene, stamp: float | None) -> None:
        motion, shift = self._motion, None
        self.machine.begin_frame(stamp, motion.is_new_view(scene.size))
        if self._outline is not None:
            shift, self._outline = scene.shift_since(self._outline), scene.outline
        motion.advance(scene.size, shift)
        self._identity.advance(motion.camera_shift, self.machine.clock.period)
        self._lookout.advance(scene)
        self._seen, self._is_expected = [], True

    def propose(self, scene: Scene, network: Network, rules: Rules) -> Match | None:
        """The best match for the target in this frame. None if it is not searched for."""
        machine, can_recover = self.machine, rules.parts.recovery
        if machine.state is State.LOST:
            if self._is_blank or 0 < rules.search_timeout < machine.clock.unseen_s:
                return None
            if can_recover:
                return self._recover(scene, network)
        match = self._pursue(scene, network)
        if self._identity.gallery is None:
            return match
        if match.confidence >= machine.needed:
            self._scout(scene, network, match)
        elif can_recover:
            other = self._search(scene, network, self.templates.recent, is_lost=False)
            if other.confidence >= self._thresholds.second_look:
                self._is_expected = False
                return other
            if self._motion.distance_to(other.box) > NEAR_SIZES:
                # It is a poor match, in a place that the target has had no time to reach.
                self._identity.note_stranger(other)
        return match

    def settle(self, scene: Scene, match: Match | None, rules: Rules) -> Result:
        """End the frame with the match that was proposed, or without one."""
        motion, machine, self.match = self._motion, self.machine, match
        confidence = match.confidence if match else 0.0
        follows_on = not machine.has_gap
        is_near = match is not None and motion.distance_to(match.box) < NEAR_SIZES
        machine.judge(confidence, self._is_expected, is_near, rules.return_confidence)
        if match and machine.state is State.TRACKING:
            motion.observe(match.box, follows_on)
            self._searches = 0
            self._learn(scene, match, rules)
        else:
            self._lookout.hold(match.box if match and machine.is_confirming else None)
            # A match that awaits confirmation says nothing about the box that is reported.
            match, confidence = (match, confidence) if self._is_expected else (None, 0.0)
            is_lost = machine.state is State.LOST
            if match and confidence >= self._thresholds.hint:
                self._identity.suspect(match)
            motion.coast(match, self._thresholds.hint, is_lost)
            if match and not rules.parts.motion:
                # In the paper every frame has a box, and the gate weighs them all.
                self._renew_templates(scene, match, rules)
        confidence = 0.0 if machine.state is State.LOST else confidence
        self.result = Result(motion.box, confidence, machine.state, machine.recoveries)
        return self.result

    def _pursue(self, scene: Scene, network: Network) -> Match:
        """The best match where the target is expected."""
        motion, identity, sure = self._motion, self._identity, self._thresholds.sure
        self._seen = self._look(
            scene, network, motion.expected_box, self.templates.recent, motion.deviation
        )
        nearest, *others = self._seen
        doubt = motion.doubt(nearest.box)
        self.machine.has_leapt = doubt > MAX_SETTLED_DOUBT
        match = identity.judge(nearest, doubt)
        if match.confidence < sure and others and identity.gallery:
            other = self._best_of(others)
            return other if other.confidence >= sure else match
        return match

    def _recover(self, scene: Scene, network: Network) -> Match:
        self._searches += self._lookout.held is None
        is_recent = self._searches % (RECENT_SEARCHES + LONG_TERM_SEARCHES) < RECENT_SEARCHES
        second = self.templates.recent if is_recent else self.templates.long_term
        self._is_expected = False
        return self._search(scene, network, second, is_lost=True)

    def _search(self, scene: Scene, network: Network, second: Template, is_lost: bool) -> Match:
        """The first match that earns a second look, or else the last."""
        for place in self._lookout.places_to_search(scene, second.image, is_lost):
            match = self._best_of(self._look(scene, network, place, second))
            if match.confidence >= self._thresholds.second_look:
                break
        return match

    def _scout(self, scene: Scene, network: Network, match: Match) -> None:
        """Look away from the target now and then, to know its rivals before they are needed."""
        template, is_urgent = self.templates.trusted, not self._identity.is_settled
        if place := self._lookout.place_to_scout(scene, template.image, match.box, is_urgent):
            self._seen += self._look(scene, network, place, template)

    def _learn(self, scene: Scene, match: Match, rules: Rules) -> None:
        identity, thresholds = self._identity, self._thresholds
        identity.accept(match, self.machine.clock.period)
        challenger = None
        if match.confidence >= thresholds.regain or identity.is_under_review:
            challenger = identity.note_others(self._seen, match.box)
        was_challenged = self._lookout.held is not None and self._is_expected
        self._lookout.hold(challenger and challenger.box)
        if was_challenged and challenger and challenger.confidence >= thresholds.near_return:
            # A look of its own has borne the challenger out, so the track is on the wrong object.
            identity.disown(match)
            self.templates.recent = self.templates.trusted
            self.machine.lose()
            return
        self._renew_templates(scene, match, rules)
        if not identity.is_under_review:
            self.templates.trusted = self.templates.recent

    def _renew_templates(self, scene: Scene, match: Match, rules: Rules) -> None:
        """The PSH gate's two settings govern all that is remembered of the target's looks."""
        if not rules.template_update_interval:
            return
        motion, templates, gallery = self._motion, self.templates, self._identity.gallery
        period = self.machine.clock.period
        is_good = match.confidence >= self._thresholds.template and motion.is_steady
        if self._identity.is_settled:
            templates.offer_long_term(scene.frame, motion.box, match, rules)
            if gallery and is_good:
                gallery.offer_recent(match.appearance, period)
        if rules.parts.recent_template and is_good:
            templates.offer_recent(scene.frame, motion.steady_box)
        if (installed := templates.count_frame(period, rules)) and gallery:
            gallery.add_long_term(installed.appearance)

    def _best_of(self, candidates: list[Candidate]) -> Match:
        return max(map(self._identity.judge, candidates), key=lambda match: match.confidence)

    def _look(
        self,
        scene: Scene,
        network: Network,
        place: Box,
        second: Template,
        deviation: float = math.inf,
    ) -> list[Candidate]:
        return network.look(scene.frame, place, self.templates.memory(network, second), deviation)
