"""Play a flight in a loop through the real node, and serve the operator's page on it."""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path

from parallel_tracker import TrackerError
from parallel_tracker.box import parse_target, visible_target
from parallel_tracker.camera.frames import Image, image_size
from parallel_tracker.io.sources import read_source
from parallel_tracker.io.sources.addresses import is_address
from parallel_tracker.io.sources.record import Record
from parallel_tracker.operator.console.access import DEFAULT_PORT
from parallel_tracker.tools.cli.picking import is_live
from parallel_tracker.tools.generated.flight import FRAME_COUNT, RATE_HZ, GeneratedFlight
from parallel_tracker.tracking.clock import DEFAULT_PERIOD_S
from parallel_tracker_ros.replay.player import Player
from parallel_tracker_ros.replay.processes import (
    START_TIMEOUT_S,
    isolate_ros,
    parameter_options,
    running,
)
from parallel_tracker_ros.running import ros_program
from parallel_tracker_ros.transport import use_shipped_profile


def main() -> None:
    parser = argparse.ArgumentParser(prog="console_demo", description=__doc__)
    add = parser.add_argument
    add("--source", help="your own recording, camera or stream; default: a generated flight")
    add("--box", default="", help="X,Y,W,H of a target in the first frame; default: pick one")
    add("--topic", default="", help="the bag's image topic, if it has several")
    add("--port", type=int, default=DEFAULT_PORT, help="of the page; 0 for any free one")
    arguments = parser.parse_args()

    isolate_ros()
    use_shipped_profile()
    with ros_program(parser.prog), ExitStack() as stack:
        source, box = arguments.source, arguments.box and parse_target(arguments.box)
        if source:
            place = source if is_address(source) else Path(source).expanduser()
            records = _in_a_loop(partial(read_source, place, arguments.topic))
        else:
            records = _in_a_loop(partial(_records_of, GeneratedFlight()))
        first = next(records)
        size = image_size(first.decode())
        node_options = parameter_options({"initial_bbox": box and visible_target(box, *size)})
        programs = {"console": ["-p", f"port:={arguments.port}"], "tracker_node": node_options}
        processes = {
            name: stack.enter_context(running(name, ["--ros-args", *options]))
            for name, options in programs.items()
        }

        def while_all_run() -> Iterator[Record]:
            for record in chain([first], records):
                if ended := [name for name, each in processes.items() if each.poll() is not None]:
                    raise TrackerError(f"{ended[0]} has stopped")
                yield record

        player = Player(START_TIMEOUT_S, targets="none", info_topic="")
        player.wait_for_listener(tracker=True)
        speed = 0 if source and is_live(str(place), first) else 1
        player.play(while_all_run(), speed, lockstep=False)


def _in_a_loop(read: Callable[[], Iterator[Record]]) -> Iterator[Record]:
    """Times and stamps go on rising, as those of a camera that never stops would."""
    first_stamp_ns, start_ns = time.time_ns(), 0
    while True:
        for record in read():
            time_ns = start_ns + record.time_ns
            yield record._replace(time_ns=time_ns, stamp_ns=first_stamp_ns + time_ns)
        start_ns = time_ns + round(DEFAULT_PERIOD_S * 10**9)


def _records_of(flight: GeneratedFlight) -> Iterator[Record]:
    def draw(index: int) -> Image:
        return flight.frame(index).image[:, :]

    for index in range(FRAME_COUNT):
        time_ns = index * 10**9 // RATE_HZ
        yield Record(time_ns, time_ns, partial(draw, index))
