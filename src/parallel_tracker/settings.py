"""The keywords of `Tracker`, described once for the command line and the node's parameters."""

from __future__ import annotations

from typing import NamedTuple

from parallel_tracker.model.engines.choice import AUTO, CHOICES
from parallel_tracker.tracking.modes import MODES
from parallel_tracker.tracking.rules import Rules

# One thread leaves the other cores to the flight stack.
DEFAULT_THREADS = 1


class Setting(NamedTuple):
    """One keyword's default, help text and limits."""

    default: str | int | float
    description: str
    limits: tuple[float, float] | None = None
    is_live: bool = False
    """Whether it can take a new value between frames."""


SETTINGS = {
    "model": Setting("", "a model folder in place of the shipped model"),
    "engine": Setting(AUTO, f"what runs the network: {CHOICES}"),
    "threads": Setting(DEFAULT_THREADS, "CPU threads for the network", (1, 256)),
    "search_size": Setting(
        0, "the search region in pixels, 160 or 320; 0 for the model's choice", (0, 4096)
    ),
    "mode": Setting(Rules.mode, f"which parts of the tracker run: {', '.join(MODES)}"),
    "template_update_interval": Setting(
        Rules.template_update_interval,
        "frames between updates of the long-term template; 0 for no update of any template",
        (0, 10**9),
        is_live=True,
    ),
    "template_update_threshold": Setting(
        Rules.template_update_threshold,
        "the confidence that a new long-term template must exceed; 0 for no gate",
        (0.0, 1.0),
        is_live=True,
    ),
    "return_confidence": Setting(
        Rules.return_confidence,
        "the least confidence with which a LOST target is taken back; 0 for the model's own",
        (0.0, 1.0),
        is_live=True,
    ),
    "search_timeout": Setting(
        Rules.search_timeout,
        "seconds unseen after which the search for a LOST target ends; 0 for never",
        (0.0, 1e6),
        is_live=True,
    ),
}
LIVE_SETTINGS = tuple(name for name, setting in SETTINGS.items() if setting.is_live)
