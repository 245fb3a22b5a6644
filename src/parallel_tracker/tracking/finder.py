"""The looks that one track takes in a frame, and the best match that they find."""

from __future__ import annotations

from parallel_tracker.box import Box
from parallel_tracker.model.crops import NEAR_SIZE, TARGET_PX
from parallel_tracker.model.network import Candidate, Network
from parallel_tracker.result import State
from parallel_tracker.tracking.identity import MAX_SETTLED_DOUBT, RETURN_DOUBT, Identity, Match
from parallel_tracker.tracking.lookout import Lookout
from parallel_tracker.tracking.motion import Motion
from parallel_tracker.tracking.scene import Scene
from parallel_tracker.tracking.states import StateMachine
from parallel_tracker.tracking.templates import Template, Templates

# The recent template is most like the target, unless it shows the cover that took it. So it
# takes turns with the long-term one, for this many searches each.
RECENT_SEARCHES, LONG_TERM_SEARCHES = 8, 4
# In target sizes from its middle. The network still boxes well what sticks out by a few pixels.
NEAR_REACH = (NEAR_SIZE / 2 + 6) / TARGET_PX


class Finder:
    """Spends the network on one target. It decides nothing about the target's state."""

    def __init__(
        self,
        scene: Scene,
        machine: StateMachine,
        motion: Motion,
        identity: Identity,
        templates: Templates,
    ) -> None:
        self._machine, self._motion = machine, motion
        self._identity, self._templates = identity, templates
        self.lookout = Lookout(scene, motion, machine.clock)
        self.seen: list[Candidate] = []
        """What this frame's looks found at the expected place and on a scout."""
        self.is_expected = True
        """Whether this frame's match comes from the expected place."""
        self._searches = 0
        self._is_search_next = False

    def begin_frame(self) -> None:
        self.seen, self.is_expected = [], True

    def find(
        self, scene: Scene, network: Network, can_recover: bool, is_sure: bool
    ) -> Match | None:
        """`is_sure` says that the last look left no doubt about the target."""
        machine = self._machine
        if machine.state is State.LOST and can_recover:
            return self._recover(scene, network)
        self._searches = 0
        can_search = can_recover and self._identity.gallery is not None
        is_hurried, is_coasting = machine.clock.is_hurried, machine.state is State.COASTING
        # With one look a frame, the expected place takes turns with the rest, and goes first.
        is_search_turn, self._is_search_next = self.lookout.held or self._is_search_next, False
        if can_search and is_hurried and is_coasting and is_search_turn:
            return self._search_early(scene, network)
        match = self._pursue(scene, network, is_sure)
        self._is_search_next = is_coasting and match.confidence < machine.needed
        if match.confidence >= machine.needed:
            self._scout(scene, network, match.box, has_time=not is_hurried)
        elif can_search and not is_hurried:
            return self._search_early(scene, network) or match
        return match

    @property
    def has_chores(self) -> bool:
        """Whether work is due that can wait for a frame without a look at the target."""
        return self._templates.has_news or self._is_scout_due(has_time=True)

    def do_chore(self, scene: Scene, network: Network, target: Box) -> None:
        if self._templates.has_news:
            self._templates.memory(network, self._templates.recent)
        else:
            self._scout(scene, network, target, has_time=True)

    def _pursue(self, scene: Scene, network: Network, is_sure: bool) -> Match:
        """The best match where the target is expected."""
        motion, sure = self._motion, network.model.thresholds.sure
        match = None
        if is_sure and network.can_look_near and motion.usual_reach <= NEAR_REACH:
            match = self._look_ahead(scene, network, is_near=True)
        # The near region may have cut the target off.
        enough = network.model.thresholds.regain if self._machine.clock.is_hurried else sure
        if not match or match.confidence < enough or motion.reach_to(match.box) > NEAR_REACH:
            match = self._look_ahead(scene, network, is_near=False)
        self._machine.has_leapt = motion.doubt(match.box) > MAX_SETTLED_DOUBT
        if match.confidence < sure and len(self.seen) > 1 and self._identity.gallery:
            other = self._best_of(self.seen[1:])
            return other if other.confidence >= sure else match
        return match

    def _look_ahead(self, scene: Scene, network: Network, is_near: bool) -> Match:
        motion, templates = self._motion, self._templates
        second = templates.latest_ready if self._machine.clock.is_hurried else templates.recent
        if self._machine.state is not State.TRACKING:
            second = templates.clear
        memory = templates.memory(network, second)
        place, deviation = motion.expected_box, motion.deviation
        self.seen = network.look(scene.frame, place, memory, deviation, is_near)
        return self._identity.judge(self.seen[0], motion.doubt(self.seen[0].box))

    def _recover(self, scene: Scene, network: Network) -> Match | None:
        self._searches += self.lookout.held is None
        is_recent = self._searches % (RECENT_SEARCHES + LONG_TERM_SEARCHES) < RECENT_SEARCHES
        second = self._templates.clear if is_recent else self._templates.long_term
        self.is_expected = False
        return self._search(scene, network, second, is_lost=True)

    def _search_early(self, scene: Scene, network: Network) -> Match | None:
        """A match elsewhere, for a target that is not yet lost, if it earns a second look."""
        other = self._search(scene, network, self._templates.clear, is_lost=False)
        if other and other.confidence >= network.model.thresholds.second_look:
            self.is_expected = False
            return other
        if other and not self._motion.is_close(other.box):
            # It is a poor match, in a place that the target has had no time to reach.
            self._identity.note_stranger(other)
        return None

    def _search(
        self, scene: Scene, network: Network, second: Template, is_lost: bool
    ) -> Match | None:
        """The first match that earns a second look, or else the last."""
        match = None
        for place in self.lookout.places_to_search(scene, second.image, is_lost):
            match = self._best_of(self._look(scene, network, place, second))
            if match.confidence >= network.model.thresholds.second_look:
                break
        return match

    def _is_scout_due(self, has_time: bool) -> bool:
        identity = self._identity
        has_rivals = identity.gallery is not None
        return has_rivals and self.lookout.is_scout_due(not identity.is_settled, has_time)

    def _scout(self, scene: Scene, network: Network, target: Box, has_time: bool) -> None:
        """Look away from the target now and then, to know its rivals before they are needed."""
        if self._is_scout_due(has_time):
            template = self._templates.trusted
            if place := self.lookout.place_to_scout(scene, template.image, target):
                is_near = self._machine.clock.is_hurried and not self.lookout.held
                self.seen += self._look(scene, network, place, template, is_near)

    def _best_of(self, candidates: list[Candidate]) -> Match:
        matches = (
            self._identity.judge(each, max(self._motion.doubt(each.box), RETURN_DOUBT))
            for each in candidates
        )
        return max(matches, key=lambda match: match.confidence)

    def _look(
        self, scene: Scene, network: Network, place: Box, second: Template, is_near: bool = False
    ) -> list[Candidate]:
        memory = self._templates.memory(network, second)
        return network.look(scene.frame, place, memory, is_near=is_near and network.can_look_near)
