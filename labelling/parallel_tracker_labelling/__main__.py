"""`parallel-tracker-label`: its arguments, which parse without PyTorch installed."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from parallel_tracker.errors import needs_extra
from parallel_tracker.tools.cli.running import (
    add_overwrite_option,
    at_least,
    report_progress,
    reported_errors,
)
from parallel_tracker.tools.cli.source_options import add_source_options

TEACHER = "facebook/sam2.1-hiera-tiny"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="parallel-tracker-label",
        description="Label one target from a box or a click, or many objects without either. "
        "Run the same command again to resume, or add a box at a later frame to correct it.",
    )
    add_source_options(parser)
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="DIR", help="the labelled clip's folder")
    add("--box", action="append", default=[], metavar="[FRAME:]X,Y,W,H", help="round the target")
    add("--click", action="append", default=[], metavar="[FRAME:]X,Y", help="on the target")
    add("--objects", type=at_least(1), default=12, help="the most to label without a box or click")
    add("--every", type=at_least(1), default=1, metavar="N", help="keep one frame in N")
    add("--teacher", default=TEACHER, help=f"a SAM 2.1 model's name or folder; default: {TEACHER}")
    add_overwrite_option(parser)
    arguments = parser.parse_args(argv)

    report_progress(parser.prog)
    logging.getLogger("parallel_tracker_labelling").setLevel(logging.INFO)
    with reported_errors(parser.prog):
        with needs_extra("labelling"):
            from parallel_tracker_labelling.command import label
        label(arguments)


if __name__ == "__main__":
    main()
