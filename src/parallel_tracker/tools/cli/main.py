"""`parallel-tracker` and its subcommands."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Sequence

import cv2
from PIL.Image import DecompressionBombWarning

from parallel_tracker.camera.memory import reuse_image_memory
from parallel_tracker.io.sources.addresses import without_secrets
from parallel_tracker.tools.cli import bench, engine, evaluate, track
from parallel_tracker.tools.cli.running import report_progress, reported_errors
from parallel_tracker.tools.cli.stopping import stop_signals


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="parallel-tracker")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (track, evaluate, bench, engine):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    words = list(sys.argv[1:] if argv is None else argv)
    for option in ("--box", "--point"):
        while option in words[:-1]:
            # argparse would take a box that starts left of the image, -5,10,40,40, for an option.
            at = words.index(option)
            words[at : at + 2] = [f"{option}={words[at + 1]}"]
    arguments, unknown = parser.parse_known_args(words)
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(map(without_secrets, unknown))}")
    # Such an image is refused with an error of the project's own.
    warnings.simplefilter("ignore", DecompressionBombWarning)
    report_progress(parser.prog)
    # OpenCV's threads keep a core busy between jobs, and a crop is too small to gain from them.
    cv2.setNumThreads(0)
    reuse_image_memory()
    with reported_errors(parser.prog), stop_signals(held=False):
        arguments.run(arguments)
