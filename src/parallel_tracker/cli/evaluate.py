"""Score the tracker, or saved boxes, on labelled sequences."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import numpy as np

from parallel_tracker.cli.tracker_options import add_tracker_options, make_tracker
from parallel_tracker.evaluation.dataset import GROUND_TRUTH, find_sequences
from parallel_tracker.evaluation.metrics import Score, mean_score, overlaps, score_sequence
from parallel_tracker.evaluation.one_pass import saved_boxes, saved_file, tracked_results
from parallel_tracker.evaluation.trust import measure_trust
from parallel_tracker.outputs import check_outputs
from parallel_tracker.result import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, metavar="DATASET", help=f"folders of a video and {GROUND_TRUTH}")
    add("--results", type=Path, metavar="DIR", help="score NAME.txt or NAME.csv; do not track")
    add("--json", type=Path, metavar="FILE", help="also write the scores here")
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    sequences = find_sequences(arguments.dataset)
    inputs = [path for sequence in sequences for path in sequence.files()]
    if arguments.results:
        inputs += [saved_file(sequence, arguments.results) for sequence in sequences]
    tracker = None if arguments.results else make_tracker(arguments)
    check_outputs([arguments.json], inputs)

    width = max(len("sequence"), *(len(sequence.name) for sequence in sequences))
    scores: dict[str, Score] = {}
    results: list[Result] = []
    overlap: list[float] = []
    for sequence in sequences:
        if tracker is None:
            boxes = saved_boxes(sequence, arguments.results)
        else:
            tracked = tracked_results(sequence, tracker)
            boxes = np.array([result.box for result in tracked])
            # The first frame's answer is given.
            results += tracked[1:]
            overlap += overlaps(boxes, sequence.boxes)[1:].tolist()
        if not scores:
            print(f"{'sequence':{width}}    AUC  precision")
        scores[sequence.name] = score_sequence(boxes, sequence.boxes)
        print(_row(sequence.name, scores[sequence.name], width), flush=True)
    mean = mean_score(scores.values())
    print(_row("mean", mean, width))
    trust = measure_trust(results, np.array(overlap))._asdict() if results else {}
    for name, percent in trust.items():
        print(f"{name.replace('_', ' ')}: {percent:.1f} %")
    if arguments.json:
        each = {name: score._asdict() for name, score in scores.items()}
        report = {**mean._asdict(), **trust, "sequences": each}
        arguments.json.write_text(json.dumps(report, indent=2) + "\n")


def _row(name: str, score: Score, width: int) -> str:
    return f"{name:{width}}  {score.auc:5.1f}  {score.precision:9.1f}"
