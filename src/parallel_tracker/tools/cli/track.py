"""Track a target through a video, an image folder, a bag, a camera or a stream."""

from __future__ import annotations

import argparse
import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from parallel_tracker.box import Box, parse_target, visible_target
from parallel_tracker.camera.frames import Frame, image_size
from parallel_tracker.errors import needs_extra
from parallel_tracker.io.sources import readable_frames, source_files
from parallel_tracker.io.sources.read_ahead import read_ahead
from parallel_tracker.io.writers import check_outputs
from parallel_tracker.io.writers.table import Table
from parallel_tracker.io.writers.video import AnnotatedVideo, check_video_name
from parallel_tracker.result import Result
from parallel_tracker.tools.cli.picking import drag_box
from parallel_tracker.tools.cli.running import add_overwrite_option
from parallel_tracker.tools.cli.source_options import add_source_options, open_source
from parallel_tracker.tools.cli.stopping import stop_signals
from parallel_tracker.tools.cli.tracker_options import add_tracker_options, make_tracker
from parallel_tracker.tracker import Tracker

Row = tuple[int, Frame, Result]

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    add = parser.add_argument
    add("--box", metavar="X,Y,W,H", help="the target in the first frame; default: drag it")
    add("--output", type=Path, metavar="CSV", help="default: standard output")
    add("--video", type=Path, metavar="MP4", help="write an annotated video")
    add("--bag", type=Path, metavar="DIR", help="write a bag of /tracker/bbox")
    add_overwrite_option(parser)
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    box = arguments.box and parse_target(arguments.box)
    _check_outputs(arguments)
    records = open_source(arguments)
    first = next(records)
    frame = first.frame()
    if not box:
        box = drag_box(frame.image[:, :])
        log.info("tracking --box %s", box)
    visible_target(box, *image_size(frame.image))
    tracker = make_tracker(arguments)
    frames = read_ahead(readable_frames(chain([first], records), report=log.warning))
    # Outputs are opened only now, so that a refusal leaves earlier ones as they were.
    _write(arguments, _follow(tracker, frames, box), first.total)


def _check_outputs(arguments: argparse.Namespace) -> None:
    files = [arguments.output, arguments.video]
    if arguments.video:
        check_video_name(arguments.video)
    if arguments.bag:
        with needs_extra("bags"):
            from parallel_tracker.io.writers.bag import files_to_replace
        files += files_to_replace(arguments.bag)
    inputs = source_files(arguments.source)
    check_outputs(files, inputs, overwrite=arguments.overwrite, folders=[arguments.bag])


def _follow(tracker: Tracker, numbered: Iterable[tuple[int, Frame]], box: Box) -> Iterator[Row]:
    """`Tracker.follow`, with the number that each frame has in its source."""
    numbers: deque[int] = deque()

    def frames() -> Iterator[Frame]:
        for number, frame in numbered:
            numbers.append(number)
            yield frame

    for frame, result in tracker.follow(frames(), box):
        yield numbers.popleft(), frame, result


def _write(arguments: argparse.Namespace, rows: Iterable[Row], total: int | None) -> None:
    """A signal ends this between two frames, and every output is then closed."""
    with stop_signals(held=True) as stopper, ExitStack() as stack:
        writers: list[AnnotatedVideo | BoxBag] = []
        if arguments.bag:
            from parallel_tracker.io.writers.bag import BoxBag

            writers.append(stack.enter_context(closing(BoxBag(arguments.bag))))
        if arguments.video:
            writers.append(stack.enter_context(closing(AnnotatedVideo(arguments.video))))
        table = stack.enter_context(closing(Table(arguments.output)))

        def when_writable() -> Iterator[Row]:
            for row in rows:
                table.wait_for_room()
                yield row

        # The bar shows only on a terminal that the rows are not going to.
        bar = tqdm(total=total, unit=" frames", disable=table.is_on_terminal or None)
        stack.enter_context(bar)
        for number, frame, result in stopper.interruptible(when_writable()):
            table.write(number, frame, {1: result})
            for writer in writers:
                writer.write(frame, {1: result})
            bar.update()
