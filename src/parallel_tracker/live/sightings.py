"""What a live session says about its targets."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from parallel_tracker.box import Box
from parallel_tracker.result import Result, State

# Track ids count from 1.
NO_TRACK = 0


class Accepted(NamedTuple):
    """A target as it was taken, in the pixels of the frame that it starts on."""

    track_id: int
    box: Box
    stamp_ns: int
    frame_id: str
    frame_size: tuple[int, int]


class Action(Enum):
    """What can happen to the set of targets."""

    SET = "SET"
    """A new primary target takes the place of the one before."""
    ADD = "ADD"
    REMOVE = "REMOVE"
    CLEAR = "CLEAR"


class Event(NamedTuple):
    """One change to the set of targets."""

    action: Action
    target: Accepted | None
    """None for CLEAR."""
    is_primary: bool
    """Whether the primary target changes."""


class Sightings(NamedTuple):
    """Every target's result for one frame, oldest target first."""

    primary_id: int
    results: dict[int, Result]

    @property
    def primary(self) -> Result | None:
        """The result of the target that a vehicle steers on, if there is one."""
        return self.results.get(self.primary_id)

    @property
    def seen(self) -> dict[int, Result]:
        """The results that say TRACKING."""
        return {key: each for key, each in self.results.items() if each.state is State.TRACKING}

    def as_lost(self) -> Sightings:
        """What there is to say when no picture can be trusted."""
        lost = {
            key: each._replace(confidence=0.0, state=State.LOST)
            for key, each in self.results.items()
        }
        return self._replace(results=lost)
