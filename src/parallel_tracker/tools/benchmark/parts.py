"""The parts of the benchmark, and the cases that each times unless it is given others."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import entry_points
from typing import NamedTuple, TypeAlias

from parallel_tracker.camera.pixel_formats import FORMATS
from parallel_tracker.tools.benchmark import command_line, headline, python_api
from parallel_tracker.tools.benchmark.job import Job
from parallel_tracker.tools.benchmark.rows import Row
from parallel_tracker.tools.benchmark.scenes import (
    BGR,
    GENERATED_TARGETS,
    JPEG,
    REAL,
    SIZES,
    STATES,
    Scene,
)

Measure: TypeAlias = Callable[[Scene, Job], Iterator[Row]]

# The ROS package registers its parts under this name, so the core never imports ROS.
PLUGINS = "parallel_tracker.benchmarks"
MESSAGE_FORMATS = (*FORMATS, JPEG)
# Names such as `uyvy` and `yuv422` mean one layout, which is timed under its first name.
LAYOUTS = [
    next(n for n in FORMATS if FORMATS[n] == each) for each in dict.fromkeys(FORMATS.values())
]


class Part(NamedTuple):
    """One way of driving the tracker, with its default cases."""

    description: str
    measure: Measure | None
    """None for a part of the ROS package."""
    sizes: Sequence[str] = tuple(SIZES)
    targets: Sequence[str] = ("usual",)
    footage_targets: Sequence[str] = (REAL,)
    """The targets when there is real footage."""
    states: Sequence[str] = ("tracking",)
    formats: Sequence[str] = (BGR,)
    readable_formats: Sequence[str] = MESSAGE_FORMATS
    counts: Sequence[int] = (1,)
    choices: Sequence[str] = ("targets", "states")
    """The lists, besides sizes and formats, in which the user may ask for other cases."""
    has_peers: bool = False


PARTS = {
    "headline": Part(
        "whole flights at 720p and 30 Hz, beside TrackerNano",
        headline.measure,
        sizes=["720p"],
        readable_formats=[BGR],
        choices=(),
        has_peers=True,
    ),
    "python": Part(
        "tracking and searching by target size, beside OpenCV's trackers",
        python_api.measure,
        targets=GENERATED_TARGETS,
        footage_targets=(*GENERATED_TARGETS, REAL),
        states=tuple(STATES),
        has_peers=True,
    ),
    "formats": Part("each pixel format and JPEG", python_api.measure, formats=(*LAYOUTS, JPEG)),
    "several": Part(
        "1 to 8 targets",
        python_api.measure,
        footage_targets=["usual"],
        counts=(1, 2, 4, 8),
        choices=("states", "counts"),
    ),
    "select": Part("a click and a rough box", python_api.measure_select, choices=["targets"]),
    "cli": Part(
        "track on JPEG files, an H.264 file and an H.264 stream",
        command_line.measure,
        formats=command_line.FORMATS,
        readable_formats=command_line.FORMATS,
    ),
    "node": Part("the ROS node on raw and JPEG topics", None, formats=(BGR, JPEG)),
    "operator": Part(
        "the node with a viewer on the page and the MAVLink bridge", None, sizes=("720p", "4K")
    ),
}


def measure_of(name: str) -> Measure | None:
    """None if the part needs the ROS package, and that is not here."""
    plugins = (each.load() for each in entry_points(group=PLUGINS, name=name))
    return PARTS[name].measure or next(plugins, None)
