import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

from parallel_tracker import Box, Result, State
from parallel_tracker.errors import SettingError
from parallel_tracker.operator.ground.locator import Fix, Locator
from parallel_tracker.operator.ground.poses import Mount, PoseHistory
from parallel_tracker.operator.ground.rotations import from_angles
from parallel_tracker.operator.ground.settings import GROUND_SETTINGS
from parallel_tracker.operator.ground.views import View
from tests.bridge_rig import with_defaults

DOWN, LEVEL, AHEAD = "0,0,0,0,90,0", (1, 0, 0, 0), (0.0, 0.0, 1.0)
FACING_NORTH = from_angles(0, 0, math.pi / 2)
# Of a two-dimensional normal distribution, 95 % lies within this squared distance.
ELLIPSE_95 = 5.99


class Flight:
    def __init__(self, mount: str = DOWN, **settings: Any) -> None:
        self.poses = PoseHistory("pose", Mount.parse(mount))
        self.locator = Locator(self.poses.camera_pose, with_defaults(GROUND_SETTINGS, **settings))

    def see(
        self, time: float, ray: Any = AHEAD, track_id: int = 1, state: State = State.TRACKING
    ) -> list[Fix]:
        result = Result(Box(0, 0, 30, 30), 0.9, state)
        self.locator.add(View(time, 0, track_id, result, (640, 360), ray))
        return self.fixes()

    def fixes(self) -> list[Fix]:
        return [each.fix for each in self.locator.ready() if each.fix]


@pytest.mark.parametrize(
    ("mount", "rotation", "ray", "expected"),
    [
        (DOWN, LEVEL, AHEAD, (100, 200)),
        (DOWN, LEVEL, (0.6, 0, 0.8), (100, 170)),
        (DOWN, LEVEL, (0, 0.6, 0.8), (70, 200)),
        ("0,0,0,0,45,0", FACING_NORTH, AHEAD, (100, 240)),
        ("2,0,-10,0,45,90", FACING_NORTH, AHEAD, (70, 202)),
        ("optical", (0, 1, 0, 0), (0.6, 0, 0.8), (130, 200)),
        ("optical", (0, 1, 0, 0), (0, 0.6, 0.8), (100, 170)),
    ],
)
def test_the_axes_are_those_of_ros(mount: str, rotation: Any, ray: Any, expected: Any) -> None:
    flight = Flight(mount, ground_height=10.0)
    flight.poses.add(1, (100, 200, 50), rotation)
    [fix] = flight.see(1, ray)
    assert fix.position == pytest.approx((*expected, 10))


@pytest.mark.parametrize("text", ["", "down", "0,90,0", "0,0,0,0,nan,0"])
def test_a_bad_mount_is_refused(text: str) -> None:
    with pytest.raises(SettingError, match="camera_mount is X,Y,Z"):
        Mount.parse(text)


def test_an_image_waits_for_the_pose_after_it() -> None:
    flight = Flight()
    flight.poses.add(1.0, (0, 0, 40), LEVEL)
    assert not flight.see(1.1)
    assert not flight.locator.problem
    flight.poses.add(1.2, (4, 0, 40), LEVEL)
    assert flight.fixes()[0].position == pytest.approx((2, 0, 0))


@pytest.mark.parametrize(
    ("mount", "height", "time", "ray", "words"),
    [
        ("0,0,0,0,9,0", 40, 1, AHEAD, "too near the horizon"),
        ("0,0,0,0,-30,0", 40, 1, AHEAD, "too near the horizon"),
        (DOWN, -40, 1, AHEAD, "z is not up"),
        (DOWN, 40, 2, AHEAD, "the pose is stale"),
        (DOWN, 40, 1, None, "no bearing"),
    ],
)
def test_where_there_is_no_fix_there_is_a_reason(
    mount: str, height: float, time: float, ray: Any, words: str
) -> None:
    flight = Flight(mount)
    flight.poses.add(1, (0, 0, height), LEVEL)
    assert not flight.see(time, ray)
    assert words in flight.locator.problem


def test_poses_that_stop_are_called_stale_by_their_whole_age() -> None:
    flight = Flight()
    flight.poses.add(1, (0, 0, 40), LEVEL)
    for time in (1.1, 1.4, 1.8):
        assert not flight.see(time)
    assert "the newest is 0.8 s older" in flight.locator.problem


def test_a_prediction_and_a_stamp_that_stands_still_give_nothing() -> None:
    flight = Flight()
    flight.poses.add(1, (0, 0, 40), LEVEL)
    assert not flight.see(1, state=State.COASTING)
    assert flight.see(1)
    assert not flight.see(1)
    assert "stamps do not advance" in flight.locator.problem


@pytest.mark.parametrize(("track_id", "jump"), [(2, 1.0), (1, 50.0)])
def test_a_new_target_or_a_jump_starts_afresh(track_id: int, jump: float) -> None:
    flight = Flight()
    for time in np.arange(0, 2, 0.05):
        flight.poses.add(time, (5 * time, 0, 40), LEVEL)
        [fix] = flight.see(time)
    assert fix.velocity == pytest.approx((5, 0, 0), abs=0.05)
    for time in np.arange(2, 2.4, 0.05):
        flight.poses.add(time, (10, jump, 40), LEVEL)
        [fix] = flight.see(time, track_id=track_id)
    assert (*fix.position, *fix.velocity) == pytest.approx((10, jump, 0, 0, 0, 0))


def squared_distance(error: np.ndarray, covariance: np.ndarray) -> float:
    return error[:2] @ np.linalg.solve(covariance[:2, :2], error[:2])


@pytest.mark.parametrize("pitch", [15, 45, 90])
def test_the_covariance_is_that_of_the_stated_errors(pitch: float) -> None:
    rng, distances = np.random.default_rng(0), []
    truth = np.array([40 / math.tan(math.radians(pitch)), 0, 0])
    for _ in range(300):
        flight = Flight(f"0,0,0,0,{pitch},0")
        angles = np.radians(rng.normal(0, (1, 1, 2)))
        flight.poses.add(0, rng.normal((0, 0, 40), 1), from_angles(*angles))
        [fix] = flight.see(0)
        distances.append(squared_distance(fix.position - truth, fix.position_covariance))
    assert 0.92 < np.mean(np.less(distances, ELLIPSE_95)) < 0.99


def braking(seconds: float) -> complex:
    slowing = min(max(seconds - 3, 0), 3)
    return 15 * (min(seconds, 3) + slowing) - 2.5 * slowing**2


def circling(seconds: float) -> complex:
    return 25 * np.exp(0.4j * seconds)


@pytest.mark.parametrize("path", [braking, circling])
def test_the_covariance_covers_a_target_that_brakes_or_turns(
    path: Callable[[float], complex],
) -> None:
    rng, flight, covered = np.random.default_rng(0), Flight(), []
    for time in np.arange(0, 8, 1 / 30):
        at, velocity = path(time), (path(time + 1e-3) - path(time)) / 1e-3
        flight.poses.add(time, rng.normal((at.real, at.imag, 40), 0.3), LEVEL)
        [fix] = flight.see(time)
        errors = (
            squared_distance(fix.position[:2] - (at.real, at.imag), fix.position_covariance),
            squared_distance(
                fix.velocity[:2] - (velocity.real, velocity.imag), fix.velocity_covariance
            ),
        )
        covered.append(np.less(errors, ELLIPSE_95))
    assert np.mean(covered, axis=0).min() > 0.9
