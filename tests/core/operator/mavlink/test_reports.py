import math

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker import State
from parallel_tracker.errors import SettingError
from parallel_tracker.operator.mavlink.reports import IMAGE_STATUS
from tests.bridge_rig import CAMERA, STATION, Rig, command
from tests.simulated_vehicle import DEGREE_M, HOME, SIZE, share_of_picture

IMAGE, GEO = "CAMERA_TRACKING_IMAGE_STATUS", "CAMERA_TRACKING_GEO_STATUS"
REQUEST, SET_INTERVAL = mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAV_CMD_SET_MESSAGE_INTERVAL


@pytest.mark.parametrize(
    "kind",
    [
        "CAMERA_INFORMATION",
        "CAMERA_SETTINGS",
        "VIDEO_STREAM_INFORMATION",
        "VIDEO_STREAM_STATUS",
        "STORAGE_INFORMATION",
        "CAMERA_CAPTURE_STATUS",
    ],
)
def test_all_that_qgroundcontrol_asks_for_is_answered_in_both_of_its_ways(kind: str) -> None:
    rig = Rig(stream_url="rtsp://127.0.0.1:8554/camera")
    rig.hear(command(REQUEST, getattr(mavlink, f"MAVLINK_MSG_ID_{kind}")))
    rig.hear(command(getattr(mavlink, f"MAV_CMD_REQUEST_{kind}"), 1))
    unasked = ["VIDEO_STREAM_INFORMATION"] if kind == "CAMERA_INFORMATION" else []
    assert [each.get_type() for each in rig.sent] == ["COMMAND_ACK", kind, *unasked] * 2
    assert rig.results() == [mavlink.MAV_RESULT_ACCEPTED] * 2


def test_the_camera_claims_tracking_and_nothing_that_it_cannot_do() -> None:
    rig = Rig()
    rig.run(3)
    beats = rig.take("HEARTBEAT")
    assert [(each.type, each.get_srcComponent()) for each in beats] == [(30, 100)] * 3
    rig.hear(command(mavlink.MAV_CMD_REQUEST_CAMERA_INFORMATION))
    rig.hear(command(mavlink.MAV_CMD_REQUEST_VIDEO_STREAM_INFORMATION))
    rig.hear(command(mavlink.MAV_CMD_IMAGE_START_CAPTURE))
    [information] = rig.take("CAMERA_INFORMATION")
    assert information.flags == 512 | 1024 | 2048
    assert (information.resolution_h, information.resolution_v) == SIZE
    assert rig.results() == [0, mavlink.MAV_RESULT_DENIED, mavlink.MAV_RESULT_UNSUPPORTED]


@pytest.mark.parametrize(
    ("url", "kind", "uri", "encoding"),
    [
        ("rtsp://127.0.0.1/a?b=c", 0, "rtsp://127.0.0.1/a?b=c", 0),
        ("udp://:5600", 1, "5600", 1),
        ("udp265://0.0.0.0:5601", 1, "5601", 2),
        ("tcp://127.0.0.1:5000", 2, "tcp://127.0.0.1:5000", 0),
        ("mpegts://:5602", 3, "5602", 0),
    ],
)
def test_the_users_stream_is_announced(url: str, kind: int, uri: str, encoding: int) -> None:
    rig = Rig(stream_url=url)
    rig.hear(command(mavlink.MAV_CMD_REQUEST_VIDEO_STREAM_INFORMATION))
    [stream] = rig.take("VIDEO_STREAM_INFORMATION")
    assert (stream.type, stream.uri, stream.encoding, stream.count) == (kind, uri, encoding, 1)
    rig.run(0.1)
    [status] = rig.take("VIDEO_STREAM_STATUS")
    assert (stream.resolution_h, status.resolution_h) == (0, SIZE[0])


@pytest.mark.parametrize(
    "url", ["http://a:secret@b", "udp://secret", "tcp://a:secret", "rtsp://" + "secret" * 30]
)
def test_a_stream_that_cannot_be_announced_is_refused_without_its_password(url: str) -> None:
    with pytest.raises(SettingError, match="stream_url is") as refusal:
        Rig(stream_url=url)
    assert "secret" not in str(refusal.value)


def test_the_image_status_follows_the_tracker() -> None:
    rig = Rig()
    rig.run(0.1)
    status = rig.take(IMAGE)[-1]
    assert (status.tracking_status, status.tracking_mode) == (1, 2)
    middle = (status.rec_top_x + status.rec_bottom_x, status.rec_top_y + status.rec_bottom_y)
    assert np.allclose(middle, 2 * share_of_picture(rig.vehicle.ray_to(rig.target(0))))
    for rig.state, flags in ((State.COASTING, 8), (State.LOST, 2), (None, 0), (State.TRACKING, 1)):
        rig.run(0.05)
        [status] = rig.take(IMAGE)
        assert status.tracking_status == flags
        assert math.isnan(status.rec_top_x) == (flags in (0, 2))
    rig.is_tracker_alive = False
    rig.run(2)
    assert rig.take(IMAGE)[-1].tracking_status == rig.take(GEO)[-1].tracking_status == 2


@pytest.mark.parametrize(("microseconds", "count"), [(500_000, 4), (-1, 0), (0, 10), (1, 40)])
def test_the_ground_station_sets_the_rate_of_the_status(microseconds: int, count: int) -> None:
    rig = Rig()
    rig.hear(command(SET_INTERVAL, IMAGE_STATUS, microseconds))
    rig.run(2)
    assert rig.results() == [mavlink.MAV_RESULT_ACCEPTED]
    assert len(rig.take(IMAGE)) == count


def test_the_geo_status_has_the_targets_place_and_course_or_says_that_it_has_none() -> None:
    rig = Rig(ground_height=5.0)
    rig.target = lambda seconds: np.array([30 + 3 * seconds, 20 - 4 * seconds, -5.0])
    rig.run(3)
    rig.hear(command(REQUEST, mavlink.MAVLINK_MSG_ID_CAMERA_TRACKING_GEO_STATUS))
    status = rig.take(GEO)[-1]
    north_and_east = (np.array([status.lat, status.lon]) / 1e7 - HOME[:2]) * DEGREE_M
    assert np.allclose(north_and_east, (39, 8), atol=0.1)
    assert (status.tracking_status, status.alt) == (1, pytest.approx(HOME[2] + 5))
    assert np.allclose((status.vel_n, status.vel_e), (3, -4), atol=0.1)
    assert math.degrees(status.hdg) == pytest.approx(307, abs=1)
    assert status.dist == pytest.approx(math.hypot(39, 8, 35), abs=0.1)
    rig.is_link_up = False
    rig.run(2)
    status = rig.take(GEO)[-1]
    assert (status.tracking_status, status.lat, math.isnan(status.h_acc)) == (2, 0, True)


def test_an_autopilot_of_another_system_is_pointed_out_and_not_listened_to() -> None:
    rig = Rig()
    rig.codec.srcSystem = 7
    rig.run(1.5)
    assert "the autopilot is system 1, and system_id is 7" in rig.problems
    assert not rig.located


def test_no_message_crashes_the_bridge_or_makes_it_command_the_vehicle() -> None:
    rng, rig = np.random.default_rng(0), Rig(point_gimbal=True, telemetry_rate=20.0)
    odd = [math.nan, math.inf, -math.inf, 0, 1, -1, 0.5, 3e38, 1e-40, 259, 275, 276]
    numbers = [*mavlink.enums["MAV_CMD"], *[511, 512, 2004, 2005, 2010] * 20]
    kinds = [mavlink.mavlink_map[each] for each in (0, 24, 30, 32, 33, 77, 111, 281, 285)]
    for _ in range(150):
        for kind in kinds:
            payload = rng.bytes(kind.unpacker.size)
            packet = kind.__new__(kind)
            mavlink.MAVLink_message.__init__(packet, kind.id, kind.msgname)
            packed = packet._pack(mavlink.MAVLink(None, 1, 1), kind.crc_extra, payload)
            rig.bridge.on_message(rig.codec.decode(bytearray(packed)), rig.now)
        for _ in range(5):
            number = int(rng.choice(numbers)) % 2**16
            rig.hear(command(number, *rng.choice(odd, 7), to=CAMERA), STATION)
        rig.run(0.1)
    rig.bridge.close()
    assert {each.command for each in rig.take("COMMAND_LONG")} <= {
        mavlink.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE,
        SET_INTERVAL,
    }
    harmless = ("CAMERA_", "STORAGE_", "GIMBAL_MANAGER_", "COMMAND_ACK", "HEARTBEAT", "TIMESYNC")
    assert all(each.get_type().startswith((*harmless, "STATUSTEXT")) for each in rig.sent)
