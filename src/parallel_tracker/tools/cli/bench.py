"""Time the tracker by interface, camera, target and state, beside OpenCV's trackers."""

from __future__ import annotations

import argparse
import json
import logging
import platform
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from parallel_tracker.errors import EngineError, SettingError
from parallel_tracker.io.writers import check_outputs
from parallel_tracker.model.engines import Engine
from parallel_tracker.model.engines.choice import AUTO, ENGINES
from parallel_tracker.model.folder import Model
from parallel_tracker.tools.benchmark.job import Job
from parallel_tracker.tools.benchmark.parts import PARTS, Measure, Part, measure_of
from parallel_tracker.tools.benchmark.rows import HEADER
from parallel_tracker.tools.benchmark.scenes import (
    CONVOY,
    GENERATED_TARGETS,
    REAL,
    SIZES,
    STATES,
    Case,
    Scene,
)
from parallel_tracker.tools.cli.running import add_overwrite_option, at_least
from parallel_tracker.tools.cli.tracker_options import (
    add_nano_option,
    add_tracker_options,
    tracker_settings,
)
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker.tools.evaluation.peers import installed_peers
from parallel_tracker.tracker import Tracker

NO_ROS = "the node is not here to time: run make setup and . scripts/activate"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parts = "; ".join(f"{name}: {part.description}" for name, part in PARTS.items())
    add(
        "--parts",
        "--interfaces",
        nargs="+",
        choices=PARTS,
        metavar="PART",
        help=f"default: all. {parts}",
    )
    add("--footage", type=Path, metavar="DATASET", help="labelled footage; default: generated")
    add_nano_option(parser)
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add_overwrite_option(parser)

    add = parser.add_argument_group("cases", "Each part has its own defaults.").add_argument
    formats = list(dict.fromkeys(name for part in PARTS.values() for name in part.readable_formats))
    counts = range(1, len(CONVOY) + 1)
    add("--sizes", nargs="+", choices=SIZES)
    add("--formats", nargs="+", choices=formats, metavar="FORMAT", help=", ".join(formats))
    add("--targets", nargs="+", choices=(*GENERATED_TARGETS, REAL))
    add("--states", nargs="+", choices=STATES)
    add("--counts", nargs="+", type=int, choices=counts, metavar="N", help="targets in `several`")
    add("--frames", type=at_least(2), metavar="N", help="timed in each case, or of each sequence")
    add("--rate", type=at_least(1), default=60, metavar="HZ", help="of the node's camera (60)")
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = tracker_settings(arguments)
    model = Model.load(arguments.model)
    footage = find_sequences(arguments.footage) if arguments.footage else []
    inputs = [*model.files, *(file for each in footage for file in (each.labels, each.place))]
    check_outputs([arguments.json], inputs, overwrite=arguments.overwrite)
    parts, peers = _parts(arguments), installed_peers(arguments.nano)
    engines = list(_engines(settings))
    logging.getLogger("parallel_tracker").setLevel(logging.WARNING)

    print(HEADER)
    rows = []
    for name, measure in parts.items():
        part = PARTS[name]
        for case in _cases(part, arguments):
            scene = Scene(case, footage)
            for engine_name, engine in engines:
                job = Job(
                    settings | {"engine": engine_name},
                    engine,
                    _formats(part, arguments),
                    arguments.frames,
                    arguments.rate,
                    footage,
                    peers if part.has_peers else {},
                )
                for row in measure(scene, job):
                    print(row.as_text(name), flush=True)
                    rows.append(row.as_json(name))
    if arguments.json:
        report = {
            "model": model.preset,
            "threads": arguments.threads,
            "machine": platform.machine(),
        }
        arguments.json.write_text(json.dumps(report | {"results": rows}, indent=2) + "\n")


def _parts(arguments: argparse.Namespace) -> dict[str, Measure]:
    """The parts to run. One that was asked for by name must have something to time."""
    if REAL in (arguments.targets or ()) and not arguments.footage:
        raise SettingError("a real target needs --footage")
    parts, causes = {}, []
    for name in arguments.parts or PARTS:
        part = PARTS[name]
        if not _formats(part, arguments):
            causes.append(f"{name} takes only the formats {', '.join(part.readable_formats)}")
        elif not _cases(part, arguments):
            causes.append(f"{name} cannot search for a real target: choose other --targets")
        elif measure := measure_of(name):
            parts[name] = measure
        else:
            causes.append(NO_ROS)
    if causes and (arguments.parts or not parts):
        raise SettingError(causes[0])
    if NO_ROS in causes:
        print(NO_ROS, file=sys.stderr)
    return parts


def _cases(part: Part, arguments: argparse.Namespace) -> list[Case]:
    asked = {name: getattr(arguments, name) for name in part.choices}
    lists = (
        arguments.sizes or part.sizes,
        asked.get("targets") or (part.footage_targets if arguments.footage else part.targets),
        asked.get("states") or part.states,
        asked.get("counts") or part.counts,
    )
    return [
        Case(size, target, state, targets=count)
        for size, target, state, count in product(*lists)
        # A search is timed with the target gone, which cannot be done to real footage.
        if (target, state) != (REAL, "searching")
    ]


def _formats(part: Part, arguments: argparse.Namespace) -> list[str]:
    asked = dict.fromkeys(arguments.formats or part.formats)
    return [name for name in asked if name in part.readable_formats]


def _engines(settings: dict[str, Any]) -> Iterator[tuple[str, Engine]]:
    """The engine that was asked for or, for `auto`, every one that works."""
    for name in ENGINES if settings["engine"] == AUTO else [settings["engine"]]:
        chosen: dict[str, Any] = settings | {"engine": name}
        try:
            yield name, Tracker(**chosen).engine
        except EngineError as error:
            if settings["engine"] != AUTO:
                raise
            print(error, file=sys.stderr)
