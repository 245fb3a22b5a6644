"""Score the tracker, or saved boxes, on labelled sequences."""

from __future__ import annotations

import argparse
import json
from functools import partial
from pathlib import Path

from parallel_tracker.cli.tracker_options import add_tracker_options, make_tracker
from parallel_tracker.evaluation.dataset import GROUND_TRUTH, find_sequences
from parallel_tracker.evaluation.metrics import Score, mean_score, score_sequence
from parallel_tracker.evaluation.one_pass import saved_boxes, saved_file, tracked_boxes
from parallel_tracker.outputs import check_outputs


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
        boxes_of = partial(saved_boxes, results=arguments.results)
    else:
        boxes_of = partial(tracked_boxes, tracker=make_tracker(arguments))
    check_outputs([arguments.json], inputs)

    width = max(len("sequence"), *(len(sequence.name) for sequence in sequences))
    scores: dict[str, Score] = {}
    for sequence in sequences:
        score = score_sequence(boxes_of(sequence), sequence.boxes)
        if not scores:
            print(f"{'sequence':{width}}    AUC  precision")
        scores[sequence.name] = score
        print(_row(sequence.name, score, width), flush=True)
    mean = mean_score(scores.values())
    print(_row("mean", mean, width))
    if arguments.json:
        report = {**mean._asdict(), "sequences": {n: each._asdict() for n, each in scores.items()}}
        arguments.json.write_text(json.dumps(report, indent=2) + "\n")


def _row(name: str, score: Score, width: int) -> str:
    return f"{name:{width}}  {score.auc:5.1f}  {score.precision:9.1f}"
