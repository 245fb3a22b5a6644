"""Score the tracker beside OpenCV's, or score saved boxes, on labelled sequences."""

from __future__ import annotations

import argparse
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from parallel_tracker.errors import SettingError, needs_extra
from parallel_tracker.io.writers import check_outputs
from parallel_tracker.model.engines.choice import AUTO
from parallel_tracker.tools.cli.running import add_overwrite_option, at_least
from parallel_tracker.tools.cli.tracker_options import (
    add_nano_option,
    add_tracker_options,
    make_tracker,
    tracker_settings,
)
from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker.tools.evaluation.peers import NANO, installed_peers
from parallel_tracker.tools.evaluation.report import PLOT_FILES, Report, table
from parallel_tracker.tools.evaluation.runs import OURS, Entrant, run_all
from parallel_tracker.tools.evaluation.saved import result_folders, saved_boxes, saved_file
from parallel_tracker.tools.trials import report as trials_report
from parallel_tracker.tools.trials.scoring import run_trials

Passes = Iterator[tuple[str, Sequence, NDArray[np.float64]]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, metavar="DATASET", help="a folder of labelled sequences")
    add("--trials", action="store_true", help="test hard cases, such as a hidden target")
    add("--results", type=Path, action="append", metavar="DIR", help="score these saved boxes")
    add("--json", type=Path, metavar="FILE", help="also write the scores here")
    add("--plots", type=Path, metavar="DIR", help="draw success.png and precision.png here")
    add("--save", type=Path, metavar="DIR", help="write the boxes as TRACKER/NAME.txt here")
    add(
        "--peers",
        nargs="*",
        metavar="NAME",
        help="OpenCV's trackers to run; default: all; no NAME: none",
    )
    add_nano_option(parser)
    add(
        "--jobs",
        type=at_least(1),
        default=os.cpu_count(),
        metavar="N",
        help="processes to run; default: one for each core",
    )
    add_overwrite_option(parser)
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.trials:
        _trials(arguments)
        return
    if arguments.plots:
        with needs_extra("plots"):
            from parallel_tracker.tools.evaluation.plots import draw_plots
    sequences = find_sequences(arguments.dataset)
    passes = (_saved if arguments.results else _tracked)(arguments, sequences)

    reports: dict[str, Report] = defaultdict(Report)
    for name, sequence, rows in passes:
        reports[name].add(sequence, rows)
        if sequence is sequences[-1]:
            tqdm.write("\n".join([*reports[name].lines(name), ""]))
    means = {name: report.mean for name, report in reports.items()}
    if len(means) > 1:
        print(*table("tracker", sorted(means.items(), key=lambda each: -each[1].auc)), sep="\n")
    if arguments.json:
        each = {name: report.as_json() for name, report in reports.items()}
        first = next(iter(each.values()))
        arguments.json.write_text(json.dumps({**first, "trackers": each}, indent=2) + "\n")
    if arguments.plots:
        draw_plots(means, arguments.dataset.resolve().name, arguments.plots)


def _saved(arguments: argparse.Namespace, sequences: list[Sequence]) -> Passes:
    if arguments.save:
        raise SettingError("--save writes the boxes of a run, and --results runs nothing")
    folders = result_folders(arguments.results, sequences[0])
    saved = [saved_file(each, folder) for folder in folders.values() for each in sequences]
    _check_outputs(arguments, [], [*saved, *(each.labels for each in sequences)])
    for name, folder in folders.items():
        yield from ((name, each, saved_boxes(each, folder)) for each in sequences)


def _tracked(arguments: argparse.Namespace, sequences: list[Sequence]) -> Passes:
    peers = list(installed_peers(arguments.nano))
    if unknown := set(arguments.peers or ()) - set(peers):
        raise SettingError(f"there is no peer {min(unknown)}; this OpenCV has {', '.join(peers)}")
    if arguments.peers is not None:
        # Asking for TrackerNano's weights is asking for TrackerNano.
        peers = list(dict.fromkeys([*arguments.peers, *([NANO] if arguments.nano else [])]))
    saved = {
        (name, each): arguments.save / name / f"{each.name}.txt"
        for name in ([OURS, *peers] if arguments.save else [])
        for each in sequences
    }
    _check_outputs(arguments, list(saved.values()), _inputs(sequences))
    entrants = [Entrant(OURS, _settings_for_workers(arguments))]
    for name in peers:
        entrants.append(Entrant(name, {"nano_weights": arguments.nano}))

    passes = run_all(entrants, sequences, arguments.jobs)
    total = len(entrants) * len(sequences)
    for name, sequence, rows in tqdm(
        passes, total=total, unit=" passes", leave=False, disable=None
    ):
        if file := saved.get((name, sequence)):
            file.parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(file, rows[:, :4], "%.3f", delimiter=",")
        yield name, sequence, rows


def _trials(arguments: argparse.Namespace) -> None:
    for option in ("results", "plots", "save", "peers", "nano"):
        if getattr(arguments, option):
            raise SettingError(f"--trials runs this tracker alone, and takes no --{option}")
    sequences = find_sequences(arguments.dataset)
    _check_outputs(arguments, [], _inputs(sequences))
    runs = run_trials(sequences, _settings_for_workers(arguments), arguments.jobs)
    progress = tqdm(runs, total=len(sequences), unit=" sequences", leave=False, disable=None)
    report = trials_report.summary({sequence.name: figures for sequence, figures in progress})
    print(*trials_report.lines(report), sep="\n")
    if arguments.json:
        arguments.json.write_text(json.dumps(report, indent=2) + "\n")


def _settings_for_workers(arguments: argparse.Namespace) -> dict[str, Any]:
    # Making a tracker here builds its engine once, so that each process finds it in the cache.
    settings, engine = tracker_settings(arguments), make_tracker(arguments).engine
    settings["engine"] = engine.name if arguments.engine == AUTO else arguments.engine
    return settings


def _inputs(sequences: list[Sequence]) -> list[Path]:
    return [file for each in sequences for file in (each.labels, *each.footage())]


def _check_outputs(arguments: argparse.Namespace, saved: list[Path], inputs: list[Path]) -> None:
    plots = [arguments.plots / name for name in PLOT_FILES] if arguments.plots else []
    check_outputs(
        [arguments.json, *plots, *saved],
        inputs,
        overwrite=arguments.overwrite,
        folders={file.parent for file in (*plots, *saved)},
    )
