"""What the page shows, and what it asks of the tracker behind it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, Protocol, TypeAlias

from parallel_tracker.camera.frames import Frame, Picture
from parallel_tracker.result import Result


class View(NamedTuple):
    """A frame and the targets in it. `decode` is called only if someone is to see the frame."""

    decode: Callable[[], Picture]
    stamp_ns: int
    results: Mapping[int, Result]
    primary_id: int

    @classmethod
    def of(cls, frame: Frame, results: Mapping[int, Result], primary_id: int) -> View:
        return cls(lambda: frame.image, frame.stamp_ns, results, primary_id)


Show: TypeAlias = Callable[[View | None], None]
"""Puts a view on the page, in place of the one before."""


class Still(NamedTuple):
    """A frame as a JPEG file, which may be smaller than the camera's image."""

    jpeg: bytes
    stamp_ns: int


class Seen(NamedTuple):
    """The frame that a gesture was made on, and enough later ones to catch up from it."""

    image: Picture
    stamp_ns: int
    later: Sequence[Still]


class Action(str, Enum):
    """Something that an operator can ask for."""

    PICK = "pick"
    ADD = "add"
    REMOVE = "remove"
    CLEAR = "clear"
    START = "start"


TARGET_ACTIONS = Action.PICK, Action.ADD, Action.REMOVE, Action.CLEAR


class Alarm(NamedTuple):
    """Something has stopped, so that nothing on the page can be taken as current."""

    title: str
    detail: str


@dataclass(frozen=True)
class Status:
    """How things stand now, whichever picture is on the screen."""

    results: Mapping[int, Result] = field(default_factory=dict)
    primary_id: int = 0
    actions: Sequence[Action] = TARGET_ACTIONS
    """Those that are allowed at the moment."""
    activity: str = "Live"
    """A word or two for the page's header."""
    alarm: Alarm | None = None
    warnings: Sequence[str] = ()
    figures: Mapping[str, str] = field(default_factory=dict)


class Desk(Protocol):
    """The tracker behind the page. Any thread may call it. A refusal is a `TrackerError`."""

    def status(self) -> Status:
        """Must not wait, because it is called for every picture."""

    def pick(self, gesture: Sequence[float], seen: Seen, add: bool) -> int:
        """Follow the object at a click (x, y) or in a rough box (x, y, w, h). Returns its id."""

    def remove(self, track_id: int) -> None: ...

    def clear(self) -> None: ...

    def start(self) -> None:
        """Only for a desk whose status allows `Action.START`."""
