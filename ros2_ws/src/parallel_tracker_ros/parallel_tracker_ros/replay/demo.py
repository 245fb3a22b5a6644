"""Replay a flight through the real node, print /tracker/bbox and write an annotated video."""

import argparse
from contextlib import closing
from pathlib import Path

import numpy as np

from parallel_tracker import Box, Result, TrackerError
from parallel_tracker.box import parse_target, visible_target
from parallel_tracker.camera.frames import image_size, stamp_ns
from parallel_tracker.io.sources import read_source, readable_frames, source_files
from parallel_tracker.io.sources.addresses import is_address
from parallel_tracker.io.writers import check_outputs
from parallel_tracker.io.writers.bag import write_bag
from parallel_tracker.io.writers.video import AnnotatedVideo
from parallel_tracker.storage import staged
from parallel_tracker.tools.cli.running import add_overwrite_option
from parallel_tracker.tools.cli.stopping import stop_signals
from parallel_tracker.tools.evaluation.metrics import score_sequence
from parallel_tracker.tools.generated.flight import FRAME_COUNT, GeneratedFlight
from parallel_tracker_ros.messages import result_of
from parallel_tracker_ros.replay.lockstep import replay
from parallel_tracker_ros.replay.processes import isolate_ros
from parallel_tracker_ros.running import ros_program


def main() -> None:
    parser = argparse.ArgumentParser(prog="demo", description=__doc__)
    add = parser.add_argument
    add("--source", help="your own video, image folder or bag; default: a generated flight")
    add("--box", help="X,Y,W,H of the target in its first frame")
    add("--topic", default="", help="the bag's image topic, if it has several")
    add("--output", type=Path, default=Path("out"), help="folder for the video and the bag")
    add_overwrite_option(parser)
    arguments = parser.parse_args()

    isolate_ros()
    with ros_program(parser.prog):
        if bool(arguments.source) != bool(arguments.box):
            raise TrackerError("your own footage needs both SOURCE=path and BOX=X,Y,W,H")
        video, bag = arguments.output / "demo.mp4", arguments.output / "generated_flight"
        if is_address(arguments.source):
            raise TrackerError("the demo reads its source twice, so that cannot be a stream")
        source = Path(arguments.source).expanduser() if arguments.source else None
        check_outputs(
            [video] if source else [video, *bag.glob("*")],
            source_files(source) if source else [],
            overwrite=arguments.overwrite,
            folders=[arguments.output],
        )
        arguments.output.mkdir(parents=True, exist_ok=True)
        if source:
            _show(source, parse_target(arguments.box), arguments.topic, video, caption="")
        else:
            _show_generated_flight(bag, video)
        print(f"Annotated video: {video}")


def _show_generated_flight(bag: Path, video: Path) -> None:
    print(f"Writing a generated flight to the bag {bag}", flush=True)
    flight = GeneratedFlight()
    with staged(bag) as draft:
        write_bag(draft, flight.frames())
    truth = [flight.box(index) for index in range(FRAME_COUNT)]
    results = _show(bag, truth[0], "", video, caption="generated flight")
    score = score_sequence(np.array([result.box for result in results]), np.array(truth))
    print(f"Against the generated flight's exact boxes: AUC {score.auc:.1f}")


def _show(source: Path, box: Box, topic: str, video: Path, caption: str) -> list[Result]:
    visible_target(box, *image_size(next(read_source(source, topic)).decode()))

    results = []
    with closing(replay(source, box, topic, ["--speed=1"])) as messages:
        for message in messages:
            if (result := result_of(message)) is None:
                raise TrackerError("the tracker node has no target")
            results.append(result)
            x, y, width, height = result.box
            print(
                f"/tracker/bbox  stamp {stamp_ns(message.header) / 1e9:6.3f}  "
                f"{result.state.name:8}  x {x:6.1f}  y {y:6.1f}  width {width:5.1f}  "
                f"height {height:5.1f}  confidence {result.confidence:.2f}",
                flush=True,
            )
    # The node and the player have already reported any frame that is passed over here.
    frames = readable_frames(read_source(source, topic), report=lambda _: None)
    with stop_signals(held=True) as stopper, closing(AnnotatedVideo(video, caption)) as writer:
        for (_, frame), result in stopper.interruptible(zip(frames, results, strict=True)):
            writer.write(frame, {1: result})
    return results
