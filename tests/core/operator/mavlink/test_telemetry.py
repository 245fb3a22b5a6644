import math

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink
from pymavlink.quaternion import QuaternionBase

from parallel_tracker.operator.mavlink.geodesy import FlatMap
from parallel_tracker.operator.mavlink.reports import GEO_STATUS
from parallel_tracker.operator.mavlink.telemetry import MAX_MAP_RADIUS_M
from tests.bridge_rig import Rig, command
from tests.simulated_vehicle import (
    DEGREE_M,
    IN_EARTH_FRAME,
    IN_VEHICLE_FRAME,
    YAW_LOCK,
    SimulatedVehicle,
)


def flying(seconds: float) -> tuple[float, float, float]:
    return 100 + 5 * seconds, -50 + 12 * seconds, -40.0


def last_error(rig: Rig) -> float:
    view, _, fix = rig.located[-1]
    east, north, _ = fix.position - rig.bridge.telemetry.local_origin
    return math.dist((north, east), rig.target(view.time)[:2])


@pytest.mark.parametrize("flags", [0, YAW_LOCK, IN_EARTH_FRAME, IN_VEHICLE_FRAME | YAW_LOCK])
def test_a_fast_vehicle_on_a_slow_link_places_the_target_in_the_autopilots_frame(
    flags: int,
) -> None:
    rig = Rig(SimulatedVehicle(flying, 0.15, flags), latency_s=0.1)
    rig.target = lambda _: np.array([160.0, 0.0, 0.0])
    rig.run(5)
    assert last_error(rig) < 0.1
    rig.vehicle.boot_s = -rig.now
    rig.run(2)
    assert rig.now - rig.located[-1].view.time < 0.2
    assert last_error(rig) < 0.1


def test_a_fixed_camera_turns_with_the_vehicle() -> None:
    class LooksDown(SimulatedVehicle):
        @property
        def camera_axes(self) -> np.ndarray:
            forward, right, down = QuaternionBase(self.attitude).dcm.T
            return np.array([right, -forward, down])

    rig = Rig(LooksDown(flying, 0.05), camera_mount="0,0,0,0,90,0")
    rig.target = lambda _: np.array([115.0, -20.0, 0.0])
    rig.run(2)
    assert last_error(rig) < 0.1


def test_the_targets_latitude_does_not_jump_when_a_long_flight_gets_a_new_map() -> None:
    def far_from_home(seconds: float) -> tuple[float, float, float]:
        return 0.0 if seconds < 0.2 else MAX_MAP_RADIUS_M - 40 + 20 * seconds, 0.0, -40.0

    rig = Rig(SimulatedVehicle(far_from_home), latency_s=0.1)
    rig.target = lambda _: np.array([MAX_MAP_RADIUS_M + 20, 10.0, 0.0])
    rig.run(1)
    first_map = rig.bridge.telemetry.map
    rig.hear(command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, GEO_STATUS, 20_000))
    rig.sent.clear()
    rig.run(2)
    latitudes = [each.lat / 1e7 for each in rig.take("CAMERA_TRACKING_GEO_STATUS") if each.lat]
    assert rig.bridge.telemetry.map is not first_map
    assert np.ptp(latitudes) * DEGREE_M[0] < 1


def test_another_vehicle_on_the_link_is_not_taken_for_a_wrong_system_id() -> None:
    rig = Rig()
    rig.hear(mavlink.MAVLink_heartbeat_message(2, mavlink.MAV_AUTOPILOT_PX4, 0, 0, 0, 3), (2, 1))
    assert "system_id" in rig.problems
    rig.run(1)
    rig.is_link_up = False
    rig.run(6)
    assert not rig.problems


def test_a_poor_gnss_fix_widens_the_covariance() -> None:
    rig = Rig()
    rig.hear(mavlink.MAVLink_gps_raw_int_message(*[0] * 10, h_acc=20_000), (1, 1))
    rig.run(1)
    assert rig.located[-1].fix.position_covariance[0, 0] > 20**2


def test_the_autopilot_is_asked_for_each_part_of_the_pose_if_the_user_says_so() -> None:
    rig = Rig(telemetry_rate=20.0)
    rig.run(6)
    asked = {(each.command, each.param1, each.param2) for each in rig.take("COMMAND_LONG")}
    assert asked == {(511, message_id, 50_000) for message_id in (30, 32, 33, 285)}


def test_the_flat_map_has_the_lengths_of_wgs_84_and_crosses_the_date_line() -> None:
    assert FlatMap(0, 0).east_and_north(1, 1) == pytest.approx((111_319.5, 110_574.3))
    fiji = FlatMap(-17, 179.999)
    east, north = fiji.east_and_north(-17.001, -179.999)
    assert (east, north) == pytest.approx((213, -110.7), abs=0.1)
    assert fiji.latitude_and_longitude(east, north) == pytest.approx((-17.001, -179.999))
