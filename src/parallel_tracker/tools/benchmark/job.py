"""What the user has asked of one part of the benchmark."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from parallel_tracker.model.engines import Engine
from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.peers import Peer


class Job(NamedTuple):
    """All that a part needs besides the scene to time."""

    settings: dict[str, Any]
    """`Tracker`'s keywords, with the engine by its name."""
    engine: Engine
    """That engine, open, for the trackers of this process to share."""
    formats: list[str]
    frames: int | None
    """How many to time in each case. None leaves it to the part."""
    rate_hz: float
    """At which the node's camera sends."""
    footage: list[Sequence]
    peers: dict[str, Callable[[], Peer]]

    @property
    def engine_name(self) -> str:
        return f"{self.engine.name} {self.engine.precision}"

    def settings_with(self, engine: Engine) -> dict[str, Any]:
        return self.settings | {"engine": engine}
