"""The bridge's parameters."""

from parallel_tracker.operator.ground.settings import GROUND_SETTINGS
from parallel_tracker.settings import Setting

MAVLINK_SETTINGS = {
    "connection": Setting("", "a pymavlink address, such as udpout:127.0.0.1:14550"),
    "system_id": Setting(1, "the vehicle's MAVLink system id", (1, 255)),
    # QGroundControl looks for cameras only among these.
    "component_id": Setting(100, "the camera's MAVLink component id", (100, 105)),
    "stream_url": Setting("", "the video stream that the ground station is told to show"),
    # The node keeps two seconds of frames.
    "video_delay": Setting(0.0, "seconds by which the operator's picture is late", (0.0, 1.5)),
    "point_gimbal": Setting(False, "keep the gimbal on the target"),
    "gimbal_id": Setting(0, "the gimbal that carries the camera; 0 for the only one", (0, 255)),
    # The default stays steady when stamps are 0.15 s later than the exposure.
    "gimbal_bandwidth": Setting(2.0, "rad/s: how briskly the gimbal follows", (0.2, 10.0)),
    "telemetry_rate": Setting(
        0.0, "Hz at which to ask the autopilot for its pose; 0 to ask nothing", (0.0, 100.0)
    ),
    "signing_key_file": Setting("", "a file with the signing key or its passphrase"),
    "unsigned_telemetry": Setting(False, "with a key, accept an autopilot that does not sign"),
}
BRIDGE_SETTINGS = MAVLINK_SETTINGS | GROUND_SETTINGS
