import pytest
from parallel_tracker_msgs.msg import Target
from rclpy.serialization import serialize_message

from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.io.sources.record import Record
from parallel_tracker_ros.replay.recorded import RecordedFlight

IMAGE, INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"


@pytest.mark.parametrize(
    ("others", "chosen"),
    [
        ({"/lens": INFO}, {"/lens"}),
        ({"/cam/camera_info": "std_msgs/msg/String"}, set()),
        ({"/rear/image": IMAGE, "/rear/camera_info": INFO}, set()),
        ({"cam/camera_info": INFO, "/lens": INFO}, {"cam/camera_info"}),
    ],
)
def test_the_calibration_is_found_by_its_type(others: dict[str, str], chosen: set[str]) -> None:
    flight = RecordedFlight("/tracker", "all", "")
    assert flight.choose_topics("/cam/image", {"/cam/image": IMAGE, **others}) == chosen


def test_a_target_picked_on_an_unstamped_image_replays_on_that_image() -> None:
    flight, topic = RecordedFlight("/tracker", "later", ""), "/tracker/target_accepted"
    flight.choose_topics("/image", {"/image": IMAGE, topic: "parallel_tracker_msgs/msg/Target"})
    due = []
    for index in range(4):
        side = ((topic, serialize_message(Target())), (topic, b"")) if index == 3 else ()
        record = Record(index, 10**18 + index, list, preceded_by=side, replaced_stamp_ns=0)
        due += flight.before(record)
    assert [stamp_ns(event.target.header) for event in due] == [10**18 + 2]
