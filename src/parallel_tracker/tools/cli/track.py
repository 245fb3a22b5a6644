"""Track a target through a video, an image folder, a bag, a camera or a stream."""

from __future__ import annotations

import argparse
import logging
import sys
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from parallel_tracker.box import parse_target, visible_target
from parallel_tracker.camera.frames import image_size
from parallel_tracker.errors import SettingError, needs_extra
from parallel_tracker.io.sources import readable_frames, source_files
from parallel_tracker.io.sources.read_ahead import read_ahead
from parallel_tracker.io.writers import check_outputs
from parallel_tracker.io.writers.table import CSV_HEADER, csv_row
from parallel_tracker.io.writers.video import AnnotatedVideo
from parallel_tracker.tools.cli.picking import drag_box
from parallel_tracker.tools.cli.running import add_overwrite_option
from parallel_tracker.tools.cli.source_options import add_source_options, open_source
from parallel_tracker.tools.cli.tracker_options import add_tracker_options, make_tracker

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    add = parser.add_argument
    add("--box", metavar="X,Y,W,H", help="the target in the first frame; default: drag it")
    add("--output", type=Path, metavar="CSV", help="default: standard output")
    add("--video", type=Path, metavar="MP4", help="write an annotated video")
    add("--bag", type=Path, metavar="DIR", help="write a new bag of /tracker/bbox")
    add_overwrite_option(parser)
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    box = arguments.box and parse_target(arguments.box)
    if arguments.bag:
        with needs_extra("bags"):
            from parallel_tracker.io.writers.bag import BoxBag
        if arguments.bag.exists():
            raise SettingError(f"{arguments.bag} exists, and a bag needs a new folder")
    outputs = arguments.output, arguments.video, arguments.bag
    check_outputs(outputs, source_files(arguments.source), overwrite=arguments.overwrite)

    records = open_source(arguments)
    first = next(records)
    frame = first.frame()
    if not box:
        box = drag_box(frame.image[:, :])
        log.info("tracking --box %s", box)
    visible_target(box, *image_size(frame.image))
    tracker = make_tracker(arguments)
    frames = read_ahead(readable_frames(chain([first], records), report=log.warning))

    # Outputs are opened only now, so a refusal leaves earlier ones alone. Ctrl-C closes them.
    with ExitStack() as stack:
        writers: list[AnnotatedVideo | BoxBag] = []
        if arguments.video:
            writers.append(stack.enter_context(closing(AnnotatedVideo(arguments.video))))
        if arguments.bag:
            writers.append(stack.enter_context(closing(BoxBag(arguments.bag))))
        table = stack.enter_context(arguments.output.open("w")) if arguments.output else sys.stdout
        print(CSV_HEADER, file=table)
        # The bar shows only on a terminal that the rows are not going to.
        progress = tqdm(frames, total=first.total, unit=" frames", disable=table.isatty() or None)
        for index, frame in stack.enter_context(progress):
            image, stamp = frame.image, frame.stamp
            result = tracker.update(image, stamp) if index else tracker.init(image, box, stamp)
            print(csv_row(index, frame, result), file=table, flush=True)
            for writer in writers:
                writer.write(frame, result)
