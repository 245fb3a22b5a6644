"""The settings that say when a live stream counts as stopped, frozen or slow."""

from __future__ import annotations

from parallel_tracker.settings import Setting

STREAM_SETTINGS = {
    "image_timeout": Setting(
        0.5,
        "seconds that an image may be overdue before the box says LOST; 0 for never",
        (0.0, 60.0),
        is_live=True,
    ),
    "frozen_timeout": Setting(
        1.0,
        "seconds of a still picture before the box says LOST; 0 for never",
        (0.0, 60.0),
        is_live=True,
    ),
    "min_rate": Setting(
        0.0, "images a second below which diagnostics warn", (0.0, 1000.0), is_live=True
    ),
}
