"""`parallel-tracker` and its subcommands."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

import cv2

from parallel_tracker.tools.cli import bench, engine, evaluate, track
from parallel_tracker.tools.cli.running import report_progress, reported_errors


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="parallel-tracker")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (track, evaluate, bench, engine):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    words = list(sys.argv[1:] if argv is None else argv)
    while "--box" in words[:-1]:
        # argparse would take a box that starts left of the image, -5,10,40,40, for an option.
        at = words.index("--box")
        words[at : at + 2] = [f"--box={words[at + 1]}"]
    arguments = parser.parse_args(words)
    report_progress(parser.prog)
    # OpenCV's pool spins between jobs, and gains nothing on a crop.
    cv2.setNumThreads(0)
    with reported_errors(parser.prog):
        arguments.run(arguments)
