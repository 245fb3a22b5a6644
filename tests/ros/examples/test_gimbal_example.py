import math

import cv2
import numpy as np
from geometry_msgs.msg import Vector3, Vector3Stamped
from parallel_tracker_msgs.msg import TrackedBox
from sensor_msgs.msg import CameraInfo, Image

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker_ros.messages import box_of
from parallel_tracker_ros.replay.processes import running
from parallel_tracker_ros.topics import LATCHED_QOS
from tests.ros.station import Station, as_message, calibration, tracker_node

FOCAL = 500.0
STEP_S = 0.04


class PanningCamera:
    """Looks at a still scene, and turns at the rates that it was last sent."""

    def __init__(self, station: Station, scene: np.ndarray) -> None:
        self.station, self.scene = station, scene
        self.pitch_and_yaw = np.zeros(2)
        self.commands = station.listen(Vector3Stamped, "/gimbal/rates")
        self._images = station.create_publisher(Image, "/image", 10)
        self._info = calibration(FOCAL)
        station.create_publisher(CameraInfo, "/camera_info", LATCHED_QOS).publish(self._info)
        self._stamp_ns = 0

    def step(self) -> TrackedBox:
        rates = self.commands[-1].vector if self.commands else Vector3()
        self.pitch_and_yaw += STEP_S * np.array([rates.y, rates.z])
        pitch, yaw = self.pitch_and_yaw
        turn = cv2.Rodrigues(np.array([0, yaw, 0]))[0] @ cv2.Rodrigues(np.array([pitch, 0, 0]))[0]
        matrix = np.reshape(self._info.k, (3, 3))
        view = cv2.warpPerspective(self.scene, matrix @ turn.T @ np.linalg.inv(matrix), (640, 360))
        self._stamp_ns += int(1e9 * STEP_S)
        return self.station.show(self._images, as_message(Frame(view, self._stamp_ns)))


def test_the_gimbal_centres_the_target_and_holds_still_without_it(
    station: Station, frames: list[Frame], box: Box
) -> None:
    scene = np.roll(frames[0].image, -100, axis=0)
    camera = PanningCamera(station, scene)
    with tracker_node(initial_bbox=box.shifted(0, -100)) as node, running("gimbal_example", []):
        station.wait(lambda: abs(camera.pitch_and_yaw[1]) > 0.03, camera.step)

        camera.scene = scene // 255
        assert camera.step().state == TrackedBox.COASTING
        station.wait(lambda: camera.commands[-1].vector == Vector3())
        held = camera.pitch_and_yaw.copy()
        for _ in range(3):
            camera.step()
        assert np.array_equal(camera.pitch_and_yaw, held)

        camera.scene = scene
        station.wait(lambda: math.dist(box_of(camera.step()).centre, (320, 180)) < 4)
        x, y = np.subtract(box.shifted(0, -100).centre, (320, 180))
        aim = math.atan2(-y, math.hypot(x, FOCAL)), math.atan2(x, FOCAL)
        assert np.abs(camera.pitch_and_yaw - aim).max() < 0.02

        station.wait(lambda: camera.commands[-1].vector != Vector3(), camera.step)
        node.kill()
        station.wait(lambda: camera.commands[-1].vector == Vector3())


def test_the_last_rates_of_an_example_that_is_stopped_are_zero(station: Station) -> None:
    commands = station.listen(Vector3Stamped, "/gimbal/rates")
    boxes = station.create_publisher(TrackedBox, "/tracker/bbox", 1)
    bearings = station.create_publisher(Vector3Stamped, "/tracker/bearing", 1)

    def sight() -> None:
        boxes.publish(TrackedBox(state=TrackedBox.TRACKING))
        bearings.publish(Vector3Stamped(vector=Vector3(x=0.6, z=0.8)))

    with running("gimbal_example", []) as example:
        station.wait(lambda: commands and commands[-1].vector.z > 0, sight)
        example.terminate()
        station.wait(lambda: example.poll() == 0, sight)
    station.wait(lambda: commands[-1].vector == Vector3())
