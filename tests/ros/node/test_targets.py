from pathlib import Path

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped
from parallel_tracker_msgs.msg import Target, TargetEvent, TrackedBox, TrackedBoxes
from parallel_tracker_msgs.srv import PickTarget, RemoveTarget, SetTarget
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger

from parallel_tracker import Box, Result, State
from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.live.sightings import Sightings
from parallel_tracker.live.targets import MAX_TARGETS
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_ros.messages import box_of, byte_array, header_of
from parallel_tracker_ros.topics import EVENT_QOS
from tests.ros.station import Station, as_message, as_target, tracker_node


def pick(station: Station, box: Box, **fields: object) -> PickTarget.Response:
    gesture = {name: float(value) for name, value in box._asdict().items()}
    return station.call(PickTarget, "/tracker/pick", **gesture, **fields)


def test_each_way_of_picking_is_announced_with_a_new_id(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera = station.create_publisher(Image, "/camera/image_raw", 10)
    accepted = station.listen(Target, "/tracker/target_accepted", EVENT_QOS)
    pictures = station.listen(CompressedImage, "/tracker/debug_image/compressed")
    half_size = as_target(box.scaled(0.5), image_width=320, image_height=180)
    x, y = box.centre
    point, on_debug = Point(x=x, y=y), Point(x=0.75 * x, y=0.75 * y)
    exact_ways = [
        lambda: station.publish_until(lambda: pictures, camera, as_message(frames[0])),
        lambda: station.set_target(box),
        lambda: station.send(Target, "/tracker/target", half_size),
    ]
    gestures = [
        lambda: station.send(Point, "/camera/image_raw_mouse_left", point, point),
        lambda: station.send(Point, "/tracker/debug_image/compressed_mouse_left", on_debug),
        lambda: station.send(PointStamped, "/tracker/click", PointStamped(point=point)),
        lambda: pick(station, Box(x, y, 0, 0)),
        lambda: pick(station, Box.from_centre(x, y, *box.scaled(1.3)[2:])),
    ]
    with tracker_node("image:=/camera/image_raw", initial_bbox=box):
        for count, way in enumerate(exact_ways + gestures, 1):
            way()
            station.wait(lambda count=count: len(accepted) == count)
            assert box_of(accepted[-1]).overlap(box) > (0.999 if way in exact_ways else 0.5)
            assert (accepted[-1].header.frame_id, accepted[-1].image_width) == ("optical", 640)
            seen = station.show(camera, as_message(Frame(frames[0].image, count)))
            assert (seen.state, seen.track_id) == (TrackedBox.TRACKING, count)
            assert station.call(Trigger, "/tracker/clear_target").success


def test_a_pick_answers_with_its_box_and_one_on_nothing_keeps_the_target(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera, image = station.create_publisher(Image, "/image", 10), frames[0].image.copy()
    image[:, 380:] = 128
    jpeg = byte_array(cv2.imencode(".jpg", image)[1].tobytes())
    old = CompressedImage(header=header_of(10**10 - 22 * 10**8, ""), format="jpeg", data=jpeg)
    with tracker_node():
        station.show(camera, as_message(Frame(image, 10**10)))
        answer = pick(station, Box(*box.centre, 0, 0), pictures=[old])
        assert (answer.track_id, answer.target.header.stamp) == (1, old.header.stamp)
        assert box_of(answer.target).overlap(box) > 0.5
        for refused in (
            pick(station, Box(520, 80, 0, 0)),
            pick(station, box, pictures=[CompressedImage(data=jpeg[:50])]),
        ):
            assert (refused.success, bool(refused.message)) == (False, True)
        for index in range(1, 6):
            seen = station.show(camera, as_message(Frame(image, 10**10 + index * 10**7)))
    assert (seen.state, seen.track_id) == (TrackedBox.TRACKING, 1)


def test_a_click_in_a_detectors_box_takes_that_box(
    station: Station, frames: list[Frame], box: Box
) -> None:
    pytest.importorskip("vision_msgs", reason="needs vision_msgs")
    from parallel_tracker_ros.node import detections

    camera, loose = station.create_publisher(Image, "/image", 10), box.scaled(1.02)
    found = Sightings(0, {1: Result(loose, 0.9, State.TRACKING)})
    message = detections.detections_message(as_message(frames[1]).header, found)
    with tracker_node():
        station.show(camera, as_message(frames[1]))
        station.send(type(message), "/detections", message)
        station.show(camera, as_message(frames[2]))
        answer = pick(station, Box(*loose.centre, 0, 0))
    assert (box_of(answer.target), answer.target.header) == (pytest.approx(loose), message.header)


def test_several_targets_up_to_the_limit(station: Station, frames: list[Frame], box: Box) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    arrays = station.listen(TrackedBoxes, "/tracker/boxes")
    events = station.listen(TargetEvent, "/tracker/target_events", EVENT_QOS)
    others = [Box(20 + 65 * index, 20, 50, 50) for index in range(MAX_TARGETS)]

    def show(index: int) -> tuple[TrackedBox, TrackedBoxes]:
        primary = station.show(camera, as_message(frames[index]))
        station.wait(lambda: arrays and arrays[-1].header == primary.header)
        return primary, arrays[-1]

    def remove(track_id: int) -> RemoveTarget.Response:
        return station.call(RemoveTarget, "/tracker/remove_target", track_id=track_id)

    with tracker_node(initial_bbox=box):
        station.meet()
        show(0)
        added = [
            station.call(SetTarget, "/tracker/add_target", target=as_target(b)) for b in others
        ]
        assert [each.track_id for each in added] == [*range(2, MAX_TARGETS + 1), 0]
        assert f"the limit is {MAX_TARGETS} targets" in added[-1].message
        primary, array = show(1)
        assert (array.primary_id, array.boxes[0]) == (1, primary)
        assert list(array.recoveries) == [0] * MAX_TARGETS
        for seen, given in zip(array.boxes, [box, *others], strict=False):
            assert box_of(seen).overlap(given) > 0.5
        assert "1 TRACKING, 2 " in str(station.health("").values)

        assert [remove(track_id).success for track_id in (3, 3, 1)] == [True, False, True]
        primary, array = show(2)
        assert (primary.state, array.primary_id) == (TrackedBox.IDLE, 0)
        assert [each.track_id for each in array.boxes] == [2, *range(4, MAX_TARGETS + 1)]
        station.call(Trigger, "/tracker/clear_target")
        assert not show(3)[1].boxes
        station.wait(lambda: events[-1].action == TargetEvent.CLEAR)
    assert [(each.action, each.track_id) for each in events] == [
        (TargetEvent.SET, 1),
        *((TargetEvent.ADD, track_id) for track_id in range(2, MAX_TARGETS + 1)),
        (TargetEvent.REMOVE, 3),
        (TargetEvent.REMOVE, 1),
        (TargetEvent.CLEAR, 0),
    ]


def test_a_stamped_pick_at_4k_starts_on_its_own_frame(station: Station, box: Box) -> None:
    camera = station.create_publisher(Image, "/image", 1)
    scene = cv2.resize(GeneratedFlight(640, 360).frame(0).image, (3840, 2160))
    with tracker_node():
        for index in range(8):
            image = np.roll(scene, 40 * index, axis=1)
            station.show(camera, message := as_message(Frame(image, (5 + index) * 10**8)))
        drawn_on = header_of(6 * 10**8, "optical")
        answer = pick(station, Box(*box.scaled(6).shifted(40, 0).centre, 0, 0), header=drawn_on)
        assert answer.target.header == drawn_on, answer.message
        message.header = header_of(13 * 10**8, "optical")
        seen = station.show(camera, message)
    assert seen.state == TrackedBox.TRACKING
    assert box_of(seen).overlap(box.scaled(6).shifted(280, 0)) > 0.5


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


def test_a_respawned_node_starts_idle_and_repeats_no_track_id(
    station: Station, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    camera, marker = station.create_publisher(Image, "/image", 10), tmp_path / "first"
    marker.touch()
    for frame, first_id, next_id in zip(frames, (1, 0, 0), (2, 3, 4), strict=False):
        with tracker_node(
            f"__node:=life{next_id}", initial_bbox=box, first_start_file=marker
        ) as node:
            station.boxes = station.listen(TrackedBox, f"/life{next_id}/bbox")
            assert station.show(camera, as_message(frame)).track_id == first_id
            answer = station.call(SetTarget, f"/life{next_id}/set_target", target=as_target(box))
            assert answer.track_id == next_id
            node.kill()
