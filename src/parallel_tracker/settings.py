"""The keywords of `Tracker`, described once for the command line and the node's parameters."""

from __future__ import annotations

from typing import NamedTuple

from parallel_tracker.engines import ENGINES
from parallel_tracker.modes import DEFAULT_MODE, MODES
from parallel_tracker.templates import Gate

# One thread leaves the other cores to the flight stack.
DEFAULT_THREADS = 1


class Setting(NamedTuple):
    default: str | int | float
    description: str


SETTINGS = {
    "model": Setting("", "a model folder in place of the shipped model"),
    "engine": Setting("auto", f"what runs the network: auto, {', '.join(ENGINES)}"),
    "threads": Setting(DEFAULT_THREADS, "CPU threads for the network"),
    "mode": Setting(DEFAULT_MODE, f"which parts of the tracker run: {', '.join(MODES)}"),
    "template_update_interval": Setting(
        Gate.interval, "frames between updates of the online template; 0 for none"
    ),
    "template_update_threshold": Setting(
        Gate.threshold, "the confidence that a new online template must exceed; 0 for no gate"
    ),
}
