"""Which place gets a look besides the expected one: to find the target, or to meet its rivals."""

from __future__ import annotations

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.tracking.motion import Motion
from parallel_tracker.tracking.scene import Scene
from parallel_tracker.tracking.search import Search

# Rivals are worth most before the first loss, so a new track scouts in each of its first frames.
# After that it does so seldom, since a look costs as much as the rest of a frame.
EARLY_SCOUTS = 15
FRAMES_PER_SCOUT = 10
# Early scouts come so close together that one likeness map serves several.
EARLY_SCOUTS_PER_MAP = 3
# Places within this many target sizes are preferred. For an unseen target that reach grows.
REACH_SIZES = 2.5
REACH_GROWTH_PER_S = 2.0
# A match that is looked at again is taken to be at most this many times the target's size.
MAX_ZOOM = 2.0


class Lookout:
    """Chooses places for one track. They move with the camera."""

    def __init__(self, scene: Scene, motion: Motion) -> None:
        self._motion = motion
        self._search = Search(scene.size, motion.box.scale)
        self.held: Box | None = None
        """A match that has earned another look, which comes before any other place."""
        self._scouts = self._frames_since_scout = 0

    def advance(self, scene: Scene) -> None:
        """Move on to the next frame, once the motion model has."""
        scale, shift = self._motion.steady_box.scale, self._motion.camera_shift
        if not self._search.suits(scene.size, scale):
            self._search = Search(scene.size, scale)
        self._search.advance(shift)
        self.held = self.held and self.held.shifted(*shift.tolist())
        self._frames_since_scout += 1

    def hold(self, box: Box | None) -> None:
        self.held = None
        if box is not None:
            scale = self._motion.steady_box.scale
            scale = min(max(box.scale, scale / MAX_ZOOM), scale * MAX_ZOOM)
            self.held = Box.from_centre(*box.centre, scale, scale)

    def place_to_search(self, scene: Scene, template: Image, unseen_s: float, skip: bool) -> Box:
        """Where an unseen target may be. With `skip`, not where it was expected."""
        if self.held:
            return self.held
        self._search.renew(scene.frame, template)
        reach = REACH_SIZES + REACH_GROWTH_PER_S * unseen_s
        return self._search.next_place(self._motion.expected_box, reach, skip)

    def place_to_scout(
        self, scene: Scene, template: Image, target: Box, is_urgent: bool
    ) -> Box | None:
        """Where a rival of a seen target may be, if such a look is due."""
        if self.held:
            return self.held
        is_early = self._scouts < EARLY_SCOUTS
        if not (is_early or is_urgent or self._frames_since_scout >= FRAMES_PER_SCOUT):
            return None
        if not is_early or self._scouts % EARLY_SCOUTS_PER_MAP == 0:
            self._search.renew(scene.frame, template)
        self._scouts, self._frames_since_scout = self._scouts + 1, 0
        here = self._motion.steady_box.moved_to(target.centre)
        return self._search.next_place(here, REACH_SIZES, skip_expected=True)
