"""The keywords of `Tracker`, described once for the command line and the node's parameters."""

from __future__ import annotations

from typing import NamedTuple

from parallel_tracker.model.engines.choice import AUTO, CHOICES
from parallel_tracker.tracking.modes import DEFAULT_MODE, MODES
from parallel_tracker.tracking.templates import Gate

# One thread leaves the other cores to the flight stack.
DEFAULT_THREADS = 1


class Setting(NamedTuple):
    default: str | int | float
    description: str
    limits: tuple[float, float] | None = None
    is_live: bool = False
    """Whether the node takes a new value as it runs."""


SETTINGS = {
    "model": Setting("", "a model folder in place of the shipped model"),
    "engine": Setting(AUTO, f"what runs the network: {CHOICES}"),
    "threads": Setting(DEFAULT_THREADS, "CPU threads for the network", (1, 256)),
    "mode": Setting(DEFAULT_MODE, f"which parts of the tracker run: {', '.join(MODES)}"),
    "template_update_interval": Setting(
        Gate.interval,
        "frames between updates of the online template; 0 for none",
        (0, 10**9),
        is_live=True,
    ),
    "template_update_threshold": Setting(
        Gate.threshold,
        "the confidence that a new online template must exceed; 0 for no gate",
        (0.0, 1.0),
        is_live=True,
    ),
}
