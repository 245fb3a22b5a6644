import math

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker import State
from parallel_tracker.errors import SettingError
from parallel_tracker.operator.mavlink.picks import POINT, STOP
from tests.bridge_rig import CAMERA, STATION, Rig, command, hovering
from tests.simulated_vehicle import IN_EARTH_FRAME, IN_VEHICLE_FRAME, YAW_LOCK, SimulatedVehicle

SETPOINT = "GIMBAL_MANAGER_SET_ATTITUDE"


def passing(seconds: float) -> np.ndarray:
    return np.array([40, 20 - 8 * seconds, 0.0])


def following() -> Rig:
    rig = Rig(point_gimbal=True)
    rig.target = passing
    rig.run(1)
    assert rig.vehicle.holder == CAMERA
    assert not any(map(is_stop, rig.take(SETPOINT)))
    return rig


def is_stop(setpoint: mavlink.MAVLink_message) -> bool:
    return math.isnan(setpoint.q[0])


@pytest.mark.parametrize(
    ("latency_s", "link_delay_s", "stamp_error_s", "flags"),
    [
        (0.0, 0.0, 0.0, 0),
        (0.15, 0.0, 0.0, YAW_LOCK),
        (0.0, 0.15, 0.0, IN_EARTH_FRAME),
        (0.15, 0.15, 0.0, IN_VEHICLE_FRAME),
        (0.15, 0.15, 0.15, IN_VEHICLE_FRAME | YAW_LOCK),
    ],
)
def test_the_gimbal_holds_a_passing_target_whatever_the_delay_and_its_yaw_frame(
    latency_s: float, link_delay_s: float, stamp_error_s: float, flags: int
) -> None:
    rig = Rig(SimulatedVehicle(hovering, link_delay_s, flags, seed=1), latency_s, point_gimbal=True)
    rig.target, rig.stamp_error_s = passing, stamp_error_s
    assert rig.run(7)[50:].max() < 0.04
    assert not rig.problems


def test_a_target_that_passes_underneath_and_behind_stays_in_the_picture() -> None:
    rig = Rig(SimulatedVehicle(hovering, 0.05, seed=2), 0.15, point_gimbal=True)
    rig.target = lambda seconds: np.array([30 - 6 * seconds, 0.5, 0.0])
    off_centre = rig.run(12)
    assert off_centre[20:].max() < 0.3
    assert off_centre[-20:].max() < 0.04


def test_by_default_nothing_is_commanded() -> None:
    rig = Rig()
    rig.run(3)
    rig.bridge.close()
    assert {each.get_type() for each in rig.sent} == {
        "HEARTBEAT",
        "TIMESYNC",
        "CAMERA_TRACKING_IMAGE_STATUS",
        "CAMERA_TRACKING_GEO_STATUS",
    }


@pytest.mark.parametrize("state", [State.COASTING, State.LOST, None])
def test_any_other_state_stops_the_gimbal_at_once(state: State | None) -> None:
    rig = following()
    rig.state = state
    rig.run(2)
    assert [is_stop(each) for each in rig.take(SETPOINT)] == [True] * 3
    assert rig.vehicle.holder == (CAMERA if state else (0, 0))
    rig.state = State.TRACKING
    assert rig.run(3)[-1].max() < 0.03


def test_a_tracker_that_dies_stops_the_gimbal() -> None:
    rig = following()
    rig.is_tracker_alive = False
    rig.run(0.6)
    assert is_stop(rig.take(SETPOINT)[-1])
    rig.run(1)
    assert all(map(is_stop, rig.take(SETPOINT)))
    assert "old by its image's stamp" in rig.problems


@pytest.mark.parametrize("stamp_error_s", [-0.7, -100, 0.3, 100])
def test_boxes_that_keep_coming_with_old_or_future_stamps_move_nothing(
    stamp_error_s: float,
) -> None:
    rig = following()
    rig.stamp_error_s = stamp_error_s
    rig.run(2)
    assert all(map(is_stop, rig.take(SETPOINT)))
    assert f"{abs(stamp_error_s):.1f} s {'old' if stamp_error_s < 0 else 'ahead'}" in rig.problems
    rig.stamp_error_s = 0
    assert rig.run(3)[-1].max() < 0.03


def test_the_gimbal_rests_while_the_link_is_down_and_follows_again_after_a_restart() -> None:
    rig = following()
    rig.is_link_up = False
    rig.run(1)
    rested = rig.vehicle.pitch_and_yaw.copy()
    rig.run(1)
    assert np.allclose(rig.vehicle.pitch_and_yaw, rested, atol=1e-3)
    assert is_stop(rig.take(SETPOINT)[-1])
    assert "stale" in rig.problems
    rig.is_link_up, rig.vehicle.boot_s, rig.vehicle.holder = True, 0.0, (0, 0)
    assert rig.run(4)[-1].max() < 0.03


def test_closing_stops_the_gimbal_and_gives_it_back() -> None:
    rig = following()
    rig.bridge.close()
    assert is_stop(rig.take(SETPOINT)[-1])
    rig.vehicle.advance(rig.now + 0.05)
    assert rig.vehicle.holder == (0, 0)


def test_an_operator_who_takes_the_gimbal_keeps_it_until_the_next_pick() -> None:
    rig = following()
    rig.vehicle.holder = STATION
    rig.run(1.1)
    rig.sent.clear()
    rig.run(2)
    assert not rig.take(SETPOINT) + rig.take("COMMAND_LONG")
    assert "someone else controls it" in rig.problems
    rig.hear(command(POINT, 0.5, 0.5))
    rig.tracker.answer(True, track_id=2)
    rig.track_id = 2
    assert rig.run(3)[-1].max() < 0.03


@pytest.mark.parametrize(("number", "track_id"), [(STOP, 0), (POINT, 2)])
def test_no_command_takes_the_operators_gimbal_for_the_old_target(
    number: int, track_id: int
) -> None:
    rig = following()
    rig.vehicle.holder = STATION
    rig.run(1.1)
    rig.sent.clear()
    rig.hear(command(number, 0.5, 0.5))
    rig.tracker.answer(True, track_id=track_id)
    # The node's answer comes before its next box does.
    rig.is_tracker_alive = False
    rig.run(0.2)
    assert (rig.vehicle.holder, rig.take(SETPOINT)) == (STATION, [])


def test_a_manager_that_does_not_answer_is_asked_again_and_reported() -> None:
    rig = Rig(point_gimbal=True)
    rig.vehicle.uplink.seconds = 100
    rig.run(0.5)
    assert not rig.problems
    rig.run(2)
    assert len(rig.take("COMMAND_LONG")) == 3
    assert "no gimbal manager has granted control" in rig.problems


def test_of_two_gimbals_none_is_guessed() -> None:
    other = mavlink.MAVLink_gimbal_device_attitude_status_message(
        0, 0, 1, 0, [1, 0, 0, 0], 0, 0, 0, 0
    )
    for gimbal_id in (0, mavlink.MAV_COMP_ID_GIMBAL):
        rig = Rig(point_gimbal=True, gimbal_id=gimbal_id)
        for _ in range(3):
            rig.hear(other, (1, mavlink.MAV_COMP_ID_GIMBAL2))
            off_centre = rig.run(1)
        if gimbal_id:
            assert off_centre.max() < 0.02
        else:
            assert "set gimbal_id to 154 or 171" in rig.problems
            assert not rig.take(SETPOINT)


def test_a_fixed_camera_cannot_be_pointed() -> None:
    with pytest.raises(SettingError, match="fixed camera"):
        Rig(point_gimbal=True, camera_mount="0,0,0,0,90,0")
