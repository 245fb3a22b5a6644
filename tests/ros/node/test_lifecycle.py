import pytest
from diagnostic_msgs.msg import KeyValue
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from parallel_tracker_msgs.msg import TrackedBox
from rcl_interfaces.srv import DescribeParameters
from sensor_msgs.msg import Image

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker_ros.messages import box_of
from parallel_tracker_ros.node.parameters import PARAMETERS
from tests.ros.station import Station, as_message, tracker_node


def change(station: Station, label: str) -> bool:
    transition = Transition(label=label)
    return station.call(ChangeState, "/tracker/change_state", transition=transition).success


def state(station: Station) -> str:
    return station.call(GetState, "/tracker/get_state").current_state.label


def test_a_manager_takes_the_node_through_its_life(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    with tracker_node(autostart=False, model="/nowhere", initial_bbox=box) as node:
        assert not change(station, "configure")
        assert state(station) == "unconfigured"
        assert station.set_parameter("model", "").successful
        assert change(station, "configure")
        assert "not active" in station.set_target(box).message
        assert change(station, "activate")
        assert station.show(camera, as_message(frames[0])).track_id == 1

        assert change(station, "deactivate")
        station.wait(lambda: not camera.get_subscription_count())
        station.health("the node is not active")
        client = station.create_client(ChangeState, "/tracker/change_state")
        station.wait(client.service_is_ready)
        closed = Transition(id=Transition.TRANSITION_DEACTIVATE)
        client.call_async(ChangeState.Request(transition=closed))
        for label in ("cleanup", "configure", "activate"):
            assert change(station, label)
        assert station.show(camera, as_message(frames[1])).state == TrackedBox.IDLE
        assert station.set_target(box).track_id == 2
        assert [change(station, label) for label in ("deactivate", "cleanup")] == [True] * 2
        assert station.set_parameter("initial_bbox", str(box)).successful
        assert station.set_parameter("search_size", 320).successful
        for label in ("configure", "activate", "deactivate", "activate"):
            assert change(station, label)
        assert station.show(camera, as_message(frames[2])).track_id == 3
        assert KeyValue(key="search_size", value="320") in station.health("no images").values
        assert change(station, "shutdown")
        assert (state(station), node.poll()) == ("finalized", None)


def test_parameters_are_described_checked_and_for_tuning_live(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    pictures = station.listen(Image, "/tracker/debug_image")
    with tracker_node(initial_bbox=box):
        assert state(station) == "active"
        names = list(PARAMETERS)
        described = station.call(DescribeParameters, "/tracker/describe_parameters", names=names)
        assert all(each.description for each in described.descriptors)
        for name, value in [
            ("template_update_threshold", 1.5),
            ("template_update_threshold", 2),
            ("template_update_threshold", float("nan")),
            ("template_update_interval", "often"),
            ("engine", "cpu"),
            ("search_size", 320),
            ("return_confidence", 1.5),
        ]:
            refused = station.set_parameter(name, value)
            assert not refused.successful
            assert name in refused.reason
        assert station.set_parameter("template_update_interval", 1).successful
        assert station.set_parameter("search_timeout", 5).successful
        assert station.set_parameter("debug_width", 200).successful
        station.wait(lambda: pictures, lambda: camera.publish(as_message(frames[0])))
    assert pictures[0].width == 200


def test_two_cameras_run_two_nodes(station: Station, frames: list[Frame], box: Box) -> None:
    other = Box(40, 40, 50, 50)
    with (
        tracker_node("__ns:=/front", initial_bbox=box),
        tracker_node("__ns:=/down", initial_bbox=other),
    ):
        for namespace, expected in (("front", box), ("down", other)):
            station.boxes = station.listen(TrackedBox, f"/{namespace}/tracker/bbox")
            camera = station.create_publisher(Image, f"/{namespace}/image", 10)
            seen = station.show(camera, as_message(frames[0]))
            assert box_of(seen).centre == pytest.approx(expected.centre, abs=10)
