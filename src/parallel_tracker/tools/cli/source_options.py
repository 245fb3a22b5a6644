"""The command-line options that pick images out of a recording."""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator

from parallel_tracker.io.sources import read_source
from parallel_tracker.io.sources.record import Record, SideTopics
from parallel_tracker.tools.cli.running import at_least


def add_source_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        metavar="SOURCE",
        help="a video, image folder, bag, camera (0, /dev/video0) or URL",
    )
    add("--topic", help="the bag's image topic, if it has several")
    for option, default in (("start", 0.0), ("end", math.inf)):
        add(
            f"--{option}",
            type=at_least(0.0),
            default=default,
            metavar="SECONDS",
            help=f"{option} this long after the first image",
        )


def open_source(
    arguments: argparse.Namespace, side_topics: SideTopics | None = None
) -> Iterator[Record]:
    span = arguments.start, arguments.end
    return read_source(arguments.source, arguments.topic, *span, side_topics)
