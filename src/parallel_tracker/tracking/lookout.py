"""Which place gets a look besides the expected one: to find the target, or to meet its rivals."""

from __future__ import annotations

import math
from collections.abc import Iterator

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.tracking.clock import Clock
from parallel_tracker.tracking.motion import Motion
from parallel_tracker.tracking.scene import Scene
from parallel_tracker.tracking.search import Search
from parallel_tracker.tracking.states import COAST_S

# Rivals are worth most before the first loss, so a new track scouts in each of its first frames.
# After that it does so seldom, since a look costs as much as the rest of a frame.
EARLY_SCOUTS = 15
SCOUT_INTERVAL_S = 1.5
SCOUT_PATIENCE_S = 0.2
# Early scouts come so close together that one likeness map serves several.
EARLY_SCOUTS_PER_MAP = 3
# On a fast camera, renewing the likeness map takes a frame's turn, once the map is this old.
MAP_LASTS_S = 0.15
# A lost target gets about this many looks a second, and from one to `MAX_SEARCHES` in a frame.
SEARCHES_PER_S = 30
MAX_SEARCHES = 2
# A hidden target usually comes back where it went, so it gets a look there once in this many
# frames: on a slow camera, and on a fast one, where that takes the search's turn.
FRAMES_PER_RETURN, HURRIED_FRAMES_PER_RETURN = 3, 5
# Places within this many target sizes are preferred. For an unseen target that reach grows.
REACH_SIZES = 2.5
REACH_GROWTH_PER_S = 2.0
# A match that is looked at again is taken to be at most this many times the target's size.
MAX_ZOOM = 2.0


class Lookout:
    """Chooses places for one track. They move with the camera."""

    def __init__(self, scene: Scene, motion: Motion, clock: Clock) -> None:
        self._motion, self._clock = motion, clock
        self._search = Search(scene.size, motion.box.scale)
        self.held: Box | None = None
        """A match that has earned another look, which comes before any other place."""
        self._scouts = self._frames = 0
        self._since_scout_s, self._map_age_s = 0.0, math.inf

    def advance(self, scene: Scene) -> None:
        """Move on to the next frame, once the motion model has."""
        scale, shift = self._motion.steady_box.scale, self._motion.camera_shift
        if not self._search.suits(scene.size, scale):
            self._search, self._map_age_s = Search(scene.size, scale), math.inf
        self._search.advance(shift)
        self.held = self.held and self.held.shifted(*shift.tolist())
        self._since_scout_s += self._clock.period
        self._map_age_s += self._clock.period
        self._frames += 1

    def hold(self, box: Box | None) -> None:
        self.held = None
        if box is not None:
            scale = self._motion.steady_box.scale
            scale = min(max(box.scale, scale / MAX_ZOOM), scale * MAX_ZOOM)
            self.held = Box.from_centre(*box.centre, scale, scale)

    def places_to_search(self, scene: Scene, template: Image, is_lost: bool) -> Iterator[Box]:
        """Where an unseen target may be, likeliest first. A hurried frame gets one place at most.

        A target that is not yet lost has had a look where it was expected, and gets one more.
        """
        if self.held:
            yield self.held
            return
        is_hurried = self._clock.is_hurried
        every = HURRIED_FRAMES_PER_RETURN if is_hurried else FRAMES_PER_RETURN
        returns, turn = divmod(self._frames, every)
        if is_lost and self._clock.period > COAST_S:
            # It was a gap in the frames that lost the target, so nothing has been tried yet.
            yield from reversed(self._motion.places)
        elif is_lost and turn == 0:
            yield self._motion.places[returns % 2]
            if is_hurried:
                return
        if self._has_time_after_renewal(scene, template, is_due=True):
            reach = REACH_SIZES + REACH_GROWTH_PER_S * self._clock.unseen_s
            count = min(round(SEARCHES_PER_S * self._clock.period), MAX_SEARCHES) if is_lost else 1
            for _ in range(max(count, 1)):
                yield self._search.next_place(self._motion.expected_box, reach, not is_lost)

    def is_scout_due(self, is_urgent: bool, has_time: bool = True) -> bool:
        """A scout waits a little for a frame that has time for it."""
        interval = 0.0 if is_urgent or self._scouts < EARLY_SCOUTS else SCOUT_INTERVAL_S
        patience = 0.0 if has_time else SCOUT_PATIENCE_S
        return self.held is not None or self._since_scout_s >= interval + patience

    def place_to_scout(self, scene: Scene, template: Image, target: Box) -> Box | None:
        """Where a rival of a seen target may be. None if the scout has to wait for a frame."""
        if self.held:
            return self.held
        is_due = self._scouts >= EARLY_SCOUTS or self._scouts % EARLY_SCOUTS_PER_MAP == 0
        if not self._has_time_after_renewal(scene, template, is_due):
            return None
        self._scouts, self._since_scout_s = self._scouts + 1, 0.0
        here = self._motion.steady_box.moved_to(target.centre)
        return self._search.next_place(here, REACH_SIZES, skip_expected=True)

    def _has_time_after_renewal(self, scene: Scene, template: Image, is_due: bool) -> bool:
        """Renew the likeness map if that is due. A hurried frame then has no time for a look."""
        is_hurried = self._clock.is_hurried
        is_fresh = is_hurried and self._map_age_s < MAP_LASTS_S
        if is_fresh or not (is_due or self._map_age_s == math.inf):
            return True
        self._search.renew(scene.frame, template)
        self._map_age_s = 0.0
        return not is_hurried
