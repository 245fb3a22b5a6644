import math

import pytest
from pymavlink.dialects.v20 import common as mavlink
from pymavlink.dialects.v20.common import MAV_RESULT_ACCEPTED as ACCEPTED
from pymavlink.dialects.v20.common import MAV_RESULT_DENIED as DENIED
from pymavlink.dialects.v20.common import MAV_RESULT_FAILED as FAILED
from pymavlink.dialects.v20.common import MAV_RESULT_IN_PROGRESS as IN_PROGRESS
from pymavlink.dialects.v20.common import MAV_RESULT_TEMPORARILY_REJECTED as NOT_NOW

from parallel_tracker import Box
from parallel_tracker.operator.mavlink.picks import POINT, RECTANGLE, STOP
from tests.bridge_rig import CAMERA, STATION, Rig, command

CLICK = POINT, 0.25, 0.5, math.nan


@pytest.fixture
def rig() -> Rig:
    rig = Rig()
    rig.run(0.1)
    return rig


def test_a_pick_is_accepted_only_once_the_tracker_has_taken_it(rig: Rig) -> None:
    rig.hear(command(*CLICK))
    assert rig.tracker.requests == [(Box(160, 180, 0, 0), 0)]
    assert not rig.results()
    rig.tracker.answer(True, track_id=2)
    [ack] = rig.take("COMMAND_ACK")
    assert (ack.command, ack.result) == (POINT, ACCEPTED)
    assert (ack.target_system, ack.target_component) == STATION


def test_a_rectangle_may_be_drawn_from_any_corner_and_come_as_a_command_int(rig: Rig) -> None:
    corners = 0.5, 1, 0.25, 0.5
    rig.hear(mavlink.MAVLink_command_int_message(*CAMERA, 0, RECTANGLE, 0, 0, *corners, 0, 0, 0))
    assert rig.tracker.requests == [(Box(160, 180, 160, 180), 0)]


@pytest.mark.parametrize(("latency_s", "stamp_s"), [(0, 0.7), (0.15, 0.7), (0.4, 0)])
def test_a_pick_refers_to_the_frame_that_a_late_video_showed(
    latency_s: float, stamp_s: float
) -> None:
    rig = Rig(latency_s=latency_s, video_delay=0.3)
    rig.run(1)
    rig.hear(command(*CLICK))
    assert rig.tracker.requests[0][1] / 1e9 == pytest.approx(stamp_s)


@pytest.mark.parametrize("length", [0, 40, 41, 42, 91, 500])
def test_a_refusal_reaches_the_operator_with_its_cause(rig: Rig, length: int) -> None:
    rig.hear(command(*CLICK))
    rig.tracker.answer(False, "x" * length)
    assert rig.results() == [FAILED]
    pieces = [each.text for each in rig.take("STATUSTEXT")]
    assert "".join(pieces) == f"Tracker: {'x' * length}"[:149]
    assert len(pieces[-1]) < 50


@pytest.mark.parametrize("bad", [math.nan, math.inf, -0.1, 1.1, 320])
def test_coordinates_off_the_picture_are_denied(rig: Rig, bad: float) -> None:
    rig.hear(command(POINT, 0.5, bad))
    rig.hear(command(RECTANGLE, 0.1, 0.1, bad, 0.2))
    assert rig.results() == [DENIED] * 2
    assert not rig.tracker.requests


def test_without_a_node_or_an_image_a_pick_is_rejected_for_now() -> None:
    rig = Rig()
    rig.hear(command(*CLICK))
    rig.run(0.1)
    rig.tracker.is_running = False
    rig.hear(command(*CLICK))
    rig.hear(command(STOP))
    assert rig.results() == [NOT_NOW] * 3
    assert not rig.tracker.requests


def test_a_repeat_is_not_a_new_target(rig: Rig) -> None:
    rig.hear(command(*CLICK))
    rig.hear(command(*CLICK))
    rig.tracker.answer(True, track_id=2)
    rig.run(0.1)
    rig.track_id = 2
    rig.run(3)
    rig.hear(command(*CLICK))
    rig.hear(command(*CLICK, resent=1))
    assert rig.results() == [IN_PROGRESS, ACCEPTED, ACCEPTED, ACCEPTED]
    assert len(rig.tracker.requests) == 1


def test_a_late_repeat_does_not_undo_a_stop_but_the_same_click_anew_does(rig: Rig) -> None:
    rig.hear(command(*CLICK))
    rig.tracker.answer(True, track_id=2)
    rig.hear(command(STOP))
    rig.tracker.answer(True)
    rig.hear(command(*CLICK, resent=2))
    assert len(rig.tracker.requests) == 2
    rig.hear(command(*CLICK))
    rig.tracker.answer(True, track_id=3)
    assert len(rig.tracker.requests) == 3
    assert rig.results() == [ACCEPTED] * 4


def test_a_stop_whose_first_copy_was_lost_is_not_taken_for_an_earlier_stop(rig: Rig) -> None:
    rig.hear(command(STOP))
    rig.tracker.answer(True)
    rig.hear(command(*CLICK))
    rig.tracker.answer(True, track_id=2)
    rig.hear(command(STOP, resent=1))
    assert rig.tracker.requests[2:] == ["clear"]
    assert rig.results() == [ACCEPTED] * 2


def test_a_repeat_whose_first_copy_was_lost_is_carried_out(rig: Rig) -> None:
    rig.hear(command(*CLICK, resent=1))
    assert len(rig.tracker.requests) == 1


def test_the_same_click_is_new_once_the_target_was_changed_elsewhere(rig: Rig) -> None:
    rig.hear(command(*CLICK))
    rig.tracker.answer(True, track_id=1)
    rig.state = None
    rig.run(0.1)
    rig.hear(command(*CLICK))
    assert len(rig.tracker.requests) == 2


def test_a_stop_waits_for_the_pick_before_it_and_another_pick_does_not(rig: Rig) -> None:
    rig.hear(command(*CLICK))
    rig.hear(command(POINT, 0.1, 0.1))
    rig.hear(command(STOP))
    assert len(rig.tracker.requests) == 1
    rig.tracker.answer(True, track_id=2)
    assert rig.tracker.requests[1:] == ["clear"]
    rig.tracker.answer(True)
    assert rig.results() == [NOT_NOW, ACCEPTED, ACCEPTED]


def test_a_node_that_hangs_fails_the_pick_and_its_late_target_is_dropped(rig: Rig) -> None:
    rig.hear(command(*CLICK))
    rig.run(6)
    *waiting, last = rig.results()
    assert (set(waiting), last) == ({IN_PROGRESS}, FAILED)
    rig.tracker.answer(True, track_id=2)
    assert rig.tracker.requests[1:] == ["remove 2"]
    assert not rig.results()


def test_a_stop_behind_a_pick_that_hangs_gets_its_own_time(rig: Rig) -> None:
    rig.hear(command(*CLICK))
    rig.hear(command(STOP))
    rig.run(6)
    rig.tracker.answer(False)
    rig.tracker.answer(True)
    final = [each for each in rig.take("COMMAND_ACK") if each.result != IN_PROGRESS]
    assert [(each.command, each.result) for each in final] == [(POINT, FAILED), (STOP, ACCEPTED)]


def test_commands_to_others_are_left_to_them(rig: Rig) -> None:
    for addressee in ((2, 100), (1, 101), (1, 1)):
        rig.hear(command(*CLICK, to=addressee))
    rig.hear(command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1, to=(1, 0)))
    rig.hear(command(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_ATTITUDE, to=(0, 0)))
    assert not rig.results() + rig.tracker.requests


def test_a_flood_of_commands_gets_few_answers_and_does_not_crowd_out_a_stop(rig: Rig) -> None:
    for _ in range(500):
        rig.hear(command(mavlink.MAV_CMD_REQUEST_CAMERA_INFORMATION))
    assert len(rig.take("CAMERA_INFORMATION")) == 50
    rig.hear(command(STOP))
    assert rig.tracker.requests == ["clear"]
