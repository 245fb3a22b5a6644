from pathlib import Path

import pytest
from geometry_msgs.msg import Point
from parallel_tracker_msgs.msg import Target, TrackedBox
from sensor_msgs.msg import CompressedImage, Image

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_ros.messages import box_of, header_of
from parallel_tracker_ros.topics import EVENT_QOS
from tests.ros.station import Station, as_message, as_target, tracker_node


def corners(box: Box) -> list[Point]:
    left, top, right, bottom = box.corners
    return [Point(x=right, y=top), Point(x=left, y=bottom)]


def test_each_way_of_picking_is_announced_with_a_new_id(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera = station.create_publisher(Image, "/camera/image_raw", 10)
    accepted = station.listen(Target, "/tracker/target_accepted", EVENT_QOS)
    pictures = station.listen(CompressedImage, "/tracker/debug_image/compressed")
    half_size = as_target(box.scaled(0.5), image_width=320, image_height=180)
    ways = [
        lambda: station.wait(lambda: pictures, lambda: camera.publish(as_message(frames[0]))),
        lambda: station.set_target(box),
        lambda: station.send(Target, "/tracker/target", half_size),
        lambda: station.send(Point, "/camera/image_raw_mouse_left", *corners(box)),
        lambda: station.send(
            Point, "/tracker/debug_image/compressed_mouse_left", *corners(box.scaled(0.75))
        ),
    ]
    with tracker_node("image:=/camera/image_raw", initial_bbox=box):
        for count, pick in enumerate(ways, 1):
            pick()
            station.wait(lambda count=count: len(accepted) == count)
            assert box_of(accepted[-1]) == pytest.approx(box, abs=0.01)
            assert (accepted[-1].header.frame_id, accepted[-1].image_width) == ("optical", 640)
            seen = station.show(camera, as_message(Frame(frames[0].image, count)))
            assert (seen.state, seen.track_id) == (TrackedBox.TRACKING, count)


def test_a_box_on_an_old_frame_catches_up_and_one_too_old_is_refused(
    station: Station, frames: list[Frame], flight: GeneratedFlight
) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    late = [frame._replace(stamp_ns=frame.stamp_ns + 10**10) for frame in frames]
    with tracker_node():
        for frame in late[:-1]:
            station.show(camera, as_message(frame))
        refused = station.set_target(flight.box(2), header=header_of(7 * 10**9, ""))
        assert (refused.success, "only 2 s are kept" in refused.message) == (False, True)
        assert station.set_target(flight.box(2), header=header_of(late[2].stamp_ns, "")).success
        seen = station.show(camera, as_message(late[-1]))
    assert box_of(seen) == pytest.approx(flight.box(23), abs=5)
    assert {stamp_ns(each.header) for each in station.boxes if each.track_id} == {late[-1].stamp_ns}


def test_a_respawned_node_starts_idle(
    station: Station, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    camera, marker = station.create_publisher(Image, "/image", 10), tmp_path / "first"
    marker.touch()
    for frame, state in zip(frames, (TrackedBox.TRACKING, TrackedBox.IDLE), strict=False):
        with tracker_node(initial_bbox=box, first_start_file=marker):
            assert station.show(camera, as_message(frame)).state == state
