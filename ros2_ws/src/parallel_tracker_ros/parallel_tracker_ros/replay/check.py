"""Replay a recording through the real node, and fail if its boxes stray from the expected."""

import argparse
import sys
from pathlib import Path

import numpy as np

from parallel_tracker.box import visible_target
from parallel_tracker.camera.frames import image_size
from parallel_tracker.errors import SettingError, SourceError
from parallel_tracker.tools.cli.running import at_least
from parallel_tracker.tools.cli.source_options import add_source_options, open_source
from parallel_tracker.tools.evaluation.box_files import read_table
from parallel_tracker.tools.evaluation.metrics import score_sequence
from parallel_tracker_ros.messages import box_of
from parallel_tracker_ros.replay.lockstep import replay
from parallel_tracker_ros.replay.processes import isolate_ros
from parallel_tracker_ros.running import ros_program


def main() -> None:
    parser = argparse.ArgumentParser(prog="replay_check", description=__doc__)
    add_source_options(parser)
    add = parser.add_argument
    add("--expected", type=Path, required=True, metavar="CSV", help="the first box is the target")
    add("--min-auc", type=at_least(0.0), required=True, metavar="N", help="at most 95.2")
    add("--params-file", type=Path, metavar="YAML", help="the node's parameters, as in flight")
    arguments = parser.parse_args()

    isolate_ros()
    auc = None
    with ros_program(parser.prog):
        auc = _score(arguments)
    if auc is None:
        sys.exit(f"{parser.prog}: stopped before the end")
    has_passed = auc >= arguments.min_auc
    print(
        f"{'PASS' if has_passed else 'FAIL'}: AUC {auc:.2f}, and the least is {arguments.min_auc:g}"
    )
    sys.exit(not has_passed)


def _score(arguments: argparse.Namespace) -> float:
    expected, is_guess = read_table(arguments.expected)
    if is_guess[0]:
        raise SourceError(
            f"the first row of {arguments.expected} is not TRACKING, so it is no target"
        )
    box = visible_target(expected[0], *image_size(next(open_source(arguments)).decode()))
    node_options = []
    if arguments.params_file:
        if not arguments.params_file.is_file():
            raise SettingError(f"{arguments.params_file} does not exist")
        node_options = ["--params-file", str(arguments.params_file)]
    span = [f"--start={arguments.start}", f"--end={arguments.end}"]
    messages = replay(arguments.source, box, arguments.topic or "", span, node_options)
    boxes = np.array([box_of(message) for message in messages])
    if len(boxes) != len(expected):
        raise SourceError(
            f"{arguments.expected} has {len(expected)} boxes but {len(boxes)} frames were tracked"
        )
    # Frames in which the expected run did not see the target are not scored.
    return score_sequence(boxes[~is_guess], expected[~is_guess]).auc
