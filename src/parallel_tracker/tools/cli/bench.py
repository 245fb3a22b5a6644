"""Time the tracker by interface, engine, frame size and stage, beside OpenCV's trackers."""

from __future__ import annotations

import argparse
import json
import logging
import platform
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import entry_points
from itertools import product
from pathlib import Path
from typing import Any

from parallel_tracker.errors import EngineError, SettingError
from parallel_tracker.io.writers import check_outputs
from parallel_tracker.model.engines.choice import AUTO, ENGINES
from parallel_tracker.model.folder import Model
from parallel_tracker.tools.benchmark import command_line, headline, python_api
from parallel_tracker.tools.benchmark.rows import HEADER, Row
from parallel_tracker.tools.benchmark.scenes import SIZES, STATES, TARGETS, Case, Scene
from parallel_tracker.tools.cli.running import add_overwrite_option, at_least
from parallel_tracker.tools.cli.tracker_options import (
    add_nano_option,
    add_tracker_options,
    tracker_settings,
)
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker.tools.evaluation.peers import NANO, installed_peers
from parallel_tracker.tracker import Tracker

INTERFACES = ("headline", "python", "cli", "node")
# The ROS package registers the node's benchmark under this name, so the core never imports ROS.
PLUGINS = "parallel_tracker.benchmarks"

Measure = Callable[[Scene, dict[str, Any], int], Iterator[Row]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add("--frames", type=at_least(2), metavar="N", help="timed in each case")
    add("--footage", type=Path, metavar="DATASET")
    add(
        "--parts",
        "--interfaces",
        dest="interfaces",
        nargs="+",
        choices=INTERFACES,
        help="default: all that are here",
    )
    add("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    add("--targets", nargs="+", choices=TARGETS, help="default: all in Python, else usual")
    add("--states", nargs="+", choices=STATES, help="default: both in Python, else tracking")
    add_overwrite_option(parser)
    add_nano_option(parser)
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = tracker_settings(arguments)
    model = Model.load(arguments.model)
    check_outputs([arguments.json], model.files, overwrite=arguments.overwrite)
    interfaces = _interfaces(arguments)
    engines = list(_engines(settings))
    logging.getLogger("parallel_tracker").setLevel(logging.WARNING)

    print(HEADER)
    rows = []
    if "headline" in (arguments.interfaces or INTERFACES):
        footage = find_sequences(arguments.footage) if arguments.footage else []
        nano = installed_peers(arguments.nano)[NANO]() if arguments.nano else None
        for engine in engines:
            chosen = settings | {"engine": engine}
            for row in headline.measure("720p", footage, chosen, arguments.frames, nano):
                print(row.as_text("headline"), flush=True)
                rows.append(row.as_json("headline"))
    for name, measure in interfaces.items():
        # The other interfaces start a process for each case, so by default they get fewer cases.
        targets = arguments.targets or (TARGETS if name == "python" else ["usual"])
        states = arguments.states or (STATES if name == "python" else ["tracking"])
        for case in product(arguments.sizes, targets, states):
            scene = Scene(Case(*case))
            for engine in engines:
                for row in measure(scene, settings | {"engine": engine}, arguments.frames or 100):
                    print(row.as_text(name), flush=True)
                    rows.append(row.as_json(name))
    if arguments.json:
        report = {
            "model": model.preset,
            "threads": arguments.threads,
            "machine": platform.machine(),
        }
        arguments.json.write_text(json.dumps(report | {"results": rows}, indent=2) + "\n")


def _interfaces(arguments: argparse.Namespace) -> dict[str, Measure]:
    here: dict[str, Measure] = {
        "python": partial(python_api.measure, peers=installed_peers(arguments.nano)),
        "cli": command_line.measure,
    }
    wanted = arguments.interfaces or INTERFACES
    here |= {each.name: each.load() for each in entry_points(group=PLUGINS) if each.name in wanted}
    if "node" in wanted and "node" not in here:
        cause = "the node is not here to time: run make setup and . scripts/activate"
        if arguments.interfaces:
            raise SettingError(cause)
        print(cause, file=sys.stderr)
    return {name: here[name] for name in wanted if name in here}


def _engines(settings: dict[str, Any]) -> Iterator[str]:
    """The engine that was asked for or, for `auto`, every one that works."""
    for name in ENGINES if settings["engine"] == AUTO else [settings["engine"]]:
        try:
            Tracker(model=settings["model"], engine=name, mode=settings["mode"])
        except EngineError as error:
            if settings["engine"] != AUTO:
                raise
            print(error, file=sys.stderr)
        else:
            yield name
