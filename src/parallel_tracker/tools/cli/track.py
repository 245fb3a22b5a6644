"""Track targets through a video, an image folder, a bag, a camera or a stream."""

from __future__ import annotations

import argparse
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import needs_extra
from parallel_tracker.io.sources import readable_frames, source_files
from parallel_tracker.io.sources.read_ahead import read_ahead
from parallel_tracker.io.writers import check_outputs
from parallel_tracker.io.writers.row import Row
from parallel_tracker.io.writers.table import Table
from parallel_tracker.io.writers.video import AnnotatedVideo, check_video_name
from parallel_tracker.operator.console.recording_desk import RecordingDesk
from parallel_tracker.operator.console.stream_desk import StreamDesk
from parallel_tracker.tools.cli.picking import (
    add_target_options,
    boxes_of,
    given_targets,
    is_live,
    page,
)
from parallel_tracker.tools.cli.running import add_overwrite_option
from parallel_tracker.tools.cli.source_options import add_source_options, open_source
from parallel_tracker.tools.cli.stopping import stop_signals
from parallel_tracker.tools.cli.tracker_options import add_tracker_options, tracker_settings
from parallel_tracker.tracker import MultiTracker

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    add = parser.add_argument
    add("--output", type=Path, metavar="CSV", help="write the boxes here, not to standard output")
    add("--video", type=Path, metavar="MP4", help="write a video with the boxes drawn in")
    add("--bag", type=Path, metavar="DIR", help="write a bag of /tracker/bbox")
    add_overwrite_option(parser)
    add_target_options(parser)
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    _check_outputs(arguments)
    records = open_source(arguments)
    first = next(records)
    frame, settings = first.frame(), tracker_settings(arguments)
    frames = readable_frames(chain([first], records), report=log.warning)
    if targets := given_targets(arguments.targets, frame.image):
        tracker = MultiTracker(**settings)
        boxes = boxes_of(targets, tracker, frame.image)
        _write(arguments, _follow(tracker, frames, boxes), len(boxes) > 1, first.total)
    elif is_live(arguments.source, first):
        with closing(StreamDesk(settings)) as stream, page(stream, arguments) as show:
            has_several = stream.wait_for_start(frames, show)
            _write(arguments, stream.rows(), has_several, total=None)
    else:
        tracker = MultiTracker(**settings)
        recording = RecordingDesk(tracker, frame)
        with page(recording, arguments) as show:
            boxes = recording.wait_for_start(show)
            log.info("tracking %s", " ".join(f"--box {box}" for box in boxes))
            rows = recording.shown(_follow(tracker, frames, boxes), first.total)
            _write(arguments, rows, len(boxes) > 1, first.total)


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


def _follow(
    tracker: MultiTracker, frames: Iterator[tuple[int, Frame]], boxes: Sequence[Box]
) -> Iterator[Row]:
    for number, frame in read_ahead(frames):
        if tracker.results:
            tracker.update(frame.image, frame.stamp)
        else:
            for box in boxes:
                tracker.add(frame.image, box, frame.stamp)
        yield Row(number, frame, tracker.results)


def _write(
    arguments: argparse.Namespace, rows: Iterable[Row], has_several: bool, total: int | None
) -> None:
    """A signal ends this between two frames, and every output is then closed.

    Outputs are opened only here, so that a refusal leaves earlier ones as they were.
    """
    # Picking on the page takes minutes, in which a file may have appeared.
    if not arguments.targets:
        _check_outputs(arguments)
    with stop_signals(held=True) as stopper, ExitStack() as stack:
        writers: list[AnnotatedVideo | BoxBag] = []
        if arguments.bag:
            from parallel_tracker.io.writers.bag import BoxBag

            writers.append(stack.enter_context(closing(BoxBag(arguments.bag, has_several))))
        if arguments.video:
            writers.append(stack.enter_context(closing(AnnotatedVideo(arguments.video))))
        table = stack.enter_context(closing(Table(arguments.output, has_several)))

        def when_writable() -> Iterator[Row]:
            for row in rows:
                table.wait_for_room()
                yield row

        # The bar shows only on a terminal that the rows are not going to.
        bar = tqdm(total=total, unit=" frames", disable=table.is_on_terminal or None)
        stack.enter_context(bar)
        for number, frame, results, primary_id in stopper.interruptible(when_writable()):
            table.write(number, frame, results)
            for writer in writers:
                writer.write(frame, results, primary_id)
            bar.update()
