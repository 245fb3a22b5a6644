"""One click, and the real node and bridge keep a simulated gimbal on a car.

Everything runs in lockstep on simulated time, so a busy machine changes nothing but the wait.
"""

import math
from contextlib import closing
from itertools import count
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from parallel_tracker_msgs.msg import TrackedBox
from pymavlink.dialects.v20 import common as mavlink
from pymavlink.quaternion import QuaternionBase
from rcl_interfaces.srv import GetParameters
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.tools.generated.flight import TARGET
from parallel_tracker_ros.messages import header_of
from parallel_tracker_ros.topics import LATCHED_QOS
from tests.bridge_rig import CAMERA, command
from tests.ground_station import GroundStation, until
from tests.ros.bridges.programs import health, program
from tests.ros.station import TIMEOUT_S, Station, as_message, calibration, tracker_node
from tests.simulated_vehicle import FOCAL, Delay, Road, SimulatedVehicle, share_of_picture

STEP_S = 0.05
# The camera's images come this late, and MAVLink takes a further 50 ms each way.
IMAGE_DELAY_S, LINK_DELAY_S = 0.15, 0.05
START_NS = 1000 * 10**9
CLICK_S, SETTLED_S, END_S = 0.3, 2.5, 11.0
# It drives east at 8 m/s, and is under the bridge at 6 s.
CAR = TARGET._replace(start_x=1060, speed=115)
# Of a two-dimensional normal distribution, 99 % lies within this squared distance.
ELLIPSE_99 = 9.21


def drone(seconds: float) -> tuple[float, float, float]:
    """40 m up and south of the road. It speeds up from a hover to 7 m/s, and slows down again."""
    return -90.0, 70 + 3.5 * (seconds - 2 * math.sin(seconds / 2)), -40.0


class Moment(NamedTuple):
    seconds: float
    in_picture: np.ndarray
    """Where the car truly is, as shares of the picture."""
    state: int


class Simulation:
    """Steps the vehicle, its camera and the ROS clock, and waits for the two programs each time."""

    def __init__(self, station: Station, link: GroundStation) -> None:
        self.vehicle, self.road = SimulatedVehicle(drone, LINK_DELAY_S, seed=0), Road(CAR)
        self.vehicle.pitch_and_yaw = self.vehicle.setpoint = np.radians([-42.0, -15.0])
        self.moments: list[Moment] = []
        self.fixes = station.listen(Odometry, "/tracker/ground")
        self.camera_poses = station.listen(PoseStamped, "/tracker/camera_pose")
        self._link, self._station, self._images = link, station, Delay(IMAGE_DELAY_S)
        self._clock = station.create_publisher(Clock, "/clock", 10)
        self._camera = station.create_publisher(Image, "/image", 10)
        station.create_publisher(CameraInfo, "/camera_info", LATCHED_QOS).publish(
            calibration(FOCAL)
        )
        self._steps, self._shown = 0, Image()
        station.wait(lambda: self._clock.get_subscription_count() == 2)
        # The bridge speaks first, with a heartbeat for each simulated second.
        seconds = count(1)
        station.wait(link.listen, lambda: self._set_clock(next(seconds) * 10**9))

    def run_until(self, seconds: float) -> None:
        while self._steps * STEP_S <= seconds:
            self._step(self._steps * STEP_S)
            self._steps += 1

    def click_on_car(self) -> int:
        """The result in the bridge's acknowledgement."""
        # The bridge may meet the node later than this test does. A pose shows that it has.
        self._station.publish_until(lambda: self.camera_poses, self._camera, self._shown)
        health(self._station, "mavlink", "connected")
        point = mavlink.MAV_CMD_CAMERA_TRACK_POINT
        self._link.codec.send(command(point, *self.moments[-1].in_picture, 0.02))
        while (ack := until(lambda: self._link.take("COMMAND_ACK"))).command != point:
            pass
        return ack.result

    def _step(self, now: float) -> None:
        stamp = START_NS + round(now * 1e9)
        self.vehicle.advance(now)
        self._set_clock(stamp)
        for packet in self.vehicle.downlink.due():
            self._link.write(packet)
        self._wait_for_bridge()
        self._images.now = now
        in_picture = share_of_picture(self.vehicle.ray_to(self.road.target_at(now)))
        self._images.write((now, in_picture, Frame(self.road.picture(self.vehicle), stamp)))
        for seconds, in_picture, frame in self._images.due():
            self.moments.append(Moment(seconds, in_picture, self._show(frame)))
        self.pass_on_to_vehicle()

    def pass_on_to_vehicle(self) -> None:
        for message in self._link.listen():
            self.vehicle.uplink.write(message.get_msgbuf())
        self._link.heard = []

    def _show(self, frame: Frame) -> int:
        self._shown = as_message(frame)
        box = self._station.show(self._camera, self._shown)
        if box.state == TrackedBox.TRACKING:
            self._station.wait(
                lambda: self.fixes and self.fixes[-1].header.stamp == box.header.stamp
            )
        return box.state

    def _set_clock(self, stamp: int) -> None:
        """The bridge has taken the time when it answers a request that was sent after it."""
        self._clock.publish(Clock(clock=header_of(stamp, "").stamp))
        self._station.call(GetParameters, "/mavlink_bridge/get_parameters")

    def _wait_for_bridge(self) -> None:
        """When it answers, it has read all that was sent before."""
        self._link.codec.send(command(mavlink.MAV_CMD_REQUEST_CAMERA_SETTINGS))
        until(lambda: self._link.take("CAMERA_SETTINGS"))


def errors_of(fix: Odometry, road: Road) -> tuple[float, ...]:
    """Its time, its errors in place and speed, and its two squared distances in covariances."""
    seconds = (stamp_ns(fix.header) - START_NS) / 1e9
    north, east, _ = road.target_at(seconds)
    to_north, to_east, _ = (road.target_at(seconds + 1e-3) - road.target_at(seconds)) / 1e-3
    at, moving = fix.pose.pose.position, fix.twist.twist.linear
    misses = np.array([(at.x - east, at.y - north), (moving.x - to_east, moving.y - to_north)])
    covariances = [each.covariance.reshape(6, 6)[:2, :2] for each in (fix.pose, fix.twist)]
    return (
        seconds,
        math.hypot(*misses[0]),
        abs(math.hypot(moving.x, moving.y) - math.hypot(to_east, to_north)),
        *(
            miss @ np.linalg.solve(each, miss)
            for miss, each in zip(misses, covariances, strict=True)
        ),
    )


def test_one_click_keeps_the_car_centred_through_an_occlusion_and_places_it(
    station: Station,
) -> None:
    with (
        closing(GroundStation()) as link,
        tracker_node(use_sim_time=True),
        program(
            "mavlink_bridge", connection=link.address, point_gimbal=True, use_sim_time=True
        ) as bridge,
    ):
        simulation = Simulation(station, link)
        simulation.run_until(CLICK_S)
        assert np.abs(simulation.moments[-1].in_picture - 0.5).max() > 0.2
        assert simulation.click_on_car() == mavlink.MAV_RESULT_ACCEPTED
        simulation.run_until(END_S)
        vehicle, road = simulation.vehicle, simulation.road
        assert vehicle.holder == CAMERA
        bridge.terminate()
        assert bridge.wait(TIMEOUT_S) == 0
        simulation.pass_on_to_vehicle()
        vehicle.advance(END_S + 1)

    assert vehicle.holder == (0, 0)
    setpoints = [each for each in vehicle.heard if each.get_type() == "GIMBAL_MANAGER_SET_ATTITUDE"]
    assert math.isnan(setpoints[-1].q[0])
    commands = {each.command for each in vehicle.heard if each.get_type() == "COMMAND_LONG"}
    assert commands == {mavlink.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE}

    # A replay of the recorded camera pose would find the car straight ahead of it.
    last_pose = simulation.camera_poses[-1].pose
    at, turn = last_pose.position, last_pose.orientation
    ahead = QuaternionBase([turn.w, turn.x, turn.y, turn.z]).dcm[:, 0]
    east, north, _ = (at.x, at.y, at.z) - ahead * at.z / ahead[2]
    assert math.dist((north, east), road.target_at(END_S - IMAGE_DELAY_S)[:2]) < 5

    settled = [each for each in simulation.moments if each.seconds >= SETTLED_S]
    hidden = [each.state for each in settled if road.is_target_hidden(each.seconds)]
    assert len(hidden) >= 10
    assert TrackedBox.TRACKING not in hidden
    assert {each.state for each in settled if each.seconds > END_S - 3} == {TrackedBox.TRACKING}
    off_centre = max(np.abs(each.in_picture - 0.5).max() for each in settled)

    assert {(fix.header.frame_id, fix.child_frame_id) for fix in simulation.fixes} == {
        ("map", "target_1")
    }
    seconds, place, speed, *distances = np.array(
        [errors_of(fix, road) for fix in simulation.fixes]
    ).T
    print(
        f"at worst {off_centre:.3f} of the picture off centre, {place.max():.2f} m, "
        f"{speed[seconds >= SETTLED_S].max():.2f} m/s, and "
        f"{np.max(distances, axis=1) ** 0.5} sigmas"
    )
    assert off_centre < 0.1
    assert place.max() < 2
    assert speed[seconds >= SETTLED_S].max() < 1
    assert np.max(distances) < ELLIPSE_99
