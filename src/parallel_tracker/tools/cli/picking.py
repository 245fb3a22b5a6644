"""How `track` gets its targets: from --box and --point, or on the operator's page."""

from __future__ import annotations

import argparse
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from parallel_tracker.box import Box, numbers_in, parse_target, visible_target
from parallel_tracker.camera.frames import Picture, image_size
from parallel_tracker.errors import BoxError
from parallel_tracker.io.sources.addresses import is_address
from parallel_tracker.io.sources.record import Record
from parallel_tracker.operator.console.access import LOOPBACK, Access
from parallel_tracker.operator.console.desk import Desk, Show
from parallel_tracker.operator.console.recording_desk import check_is_new
from parallel_tracker.selection.gestures import parse_gesture
from parallel_tracker.tracker import MultiTracker

_Pixel = tuple[float, float]

log = logging.getLogger(__name__)


class _Point(NamedTuple):
    """The text of a --point, which shares a list with those of --box to keep their order."""

    text: str


def add_target_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "targets",
        "Give --box or --point once for each target. Without either, you pick in a browser, on a "
        "page that this command serves. X and Y count pixels from the image's top-left corner.",
    ).add_argument
    shared: dict[str, Any] = {"action": "append", "dest": "targets", "default": []}
    add("--box", metavar="X,Y,W,H", help="left, top, width and height in the first frame", **shared)
    add("--point", metavar="X,Y", type=_Point, help="a pixel on a target in that frame", **shared)
    add("--port", type=int, default=0, help="the page's port; default: any free one")
    add("--host", default=LOOPBACK, help="the page's address; default: %(default)s")
    add("--token-file", type=Path, metavar="FILE", help="a file for the page's access token")


def given_targets(targets: Sequence[str | _Point], image: Picture) -> list[Box | _Pixel]:
    """Checked against the first frame, which takes no model."""
    size, checked = image_size(image), list[Box | _Pixel]()
    for target in targets:
        if isinstance(target, str):
            visible_target(target, *size)
            checked.append(parse_target(target))
            continue
        try:
            x, y = numbers_in(target.text)
        except ValueError:
            raise BoxError(f"--point is two numbers X,Y, not {target.text!r}") from None
        checked.append(parse_gesture((x, y), size).centre)
    return checked


def boxes_of(targets: Sequence[Box | _Pixel], tracker: MultiTracker, image: Picture) -> list[Box]:
    boxes: list[Box] = []
    for target in targets:
        box = target if isinstance(target, Box) else tracker.select(image, target)
        check_is_new(box, boxes)
        boxes.append(box)
    return boxes


def is_live(source: str, first: Record) -> bool:
    """Whether a source goes on by itself, so that it cannot wait on its first frame."""
    if is_address(source):
        return first.total is None
    return not (Path(source).is_file() or Path(source).is_dir())


@contextmanager
def page(desk: Desk, arguments: argparse.Namespace) -> Iterator[Show]:
    """Serve the operator's page for as long as the block runs."""
    # Importing the web library takes a fifth of a second, which a run with --box is spared.
    from parallel_tracker.operator.console.server import Console

    console = Console(desk, Access(arguments.host, arguments.token_file), arguments.port)
    farewell = ""
    try:
        log.info("open %s to pick the target, or give --box or --point", console.address)
        yield console.show
        farewell = "Every frame has been tracked, and the outputs are complete."
    except KeyboardInterrupt:
        farewell = "The command was stopped."
        raise
    finally:
        console.close(farewell)
