"""The messages in which the camera describes itself and its video stream."""

from __future__ import annotations

import math
from typing import Any
from urllib.parse import urlsplit

from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.errors import SettingError

NAME = b"ParallelTracker"
TRACKING_FLAGS = (
    mavlink.CAMERA_CAP_FLAGS_HAS_TRACKING_POINT
    | mavlink.CAMERA_CAP_FLAGS_HAS_TRACKING_RECTANGLE
    | mavlink.CAMERA_CAP_FLAGS_HAS_TRACKING_GEO_STATUS
)
# The schemes are QGroundControl's.
STREAM_TYPES = {
    "rtsp": mavlink.VIDEO_STREAM_TYPE_RTSP,
    "udp": mavlink.VIDEO_STREAM_TYPE_RTPUDP,
    "udp265": mavlink.VIDEO_STREAM_TYPE_RTPUDP,
    "tcp": mavlink.VIDEO_STREAM_TYPE_TCP_MPEG,
    "mpegts": mavlink.VIDEO_STREAM_TYPE_MPEG_TS,
}
ENCODINGS = {
    "udp": mavlink.VIDEO_STREAM_ENCODING_H264,
    "udp265": mavlink.VIDEO_STREAM_ENCODING_H265,
}
# The field holds 160 bytes, with the zero that ends it.
MAX_URL_BYTES = 159


class Identity:
    """Describes the camera. The video stream is the user's own, and is only announced here."""

    def __init__(self, stream_url: str, gimbal_id: int) -> None:
        self.frame_size = 0, 0
        self.has_stream = bool(stream_url)
        self._gimbal_id = gimbal_id
        self._scheme, self._uri = _scheme_and_uri(stream_url) if stream_url else ("", b"")

    def information(self, boot_ms: int) -> Any:
        flags = TRACKING_FLAGS
        if self.has_stream:
            flags |= mavlink.CAMERA_CAP_FLAGS_HAS_VIDEO_STREAM
        name, unknown_optics = NAME.ljust(32, b"\0"), [math.nan] * 3
        return mavlink.MAVLink_camera_information_message(
            boot_ms, name, name, 0, *unknown_optics, *self._size, 0, flags, 0, b"", self._gimbal_id
        )

    def settings(self, boot_ms: int) -> Any:
        mode = mavlink.CAMERA_MODE_VIDEO
        return mavlink.MAVLink_camera_settings_message(boot_ms, mode, math.nan, math.nan)

    def capture_status(self, boot_ms: int) -> Any:
        """Nothing is being recorded."""
        return mavlink.MAVLink_camera_capture_status_message(boot_ms, 0, 0, 0.0, 0, 0.0)

    def storage(self, boot_ms: int) -> Any:
        status = mavlink.STORAGE_STATUS_NOT_SUPPORTED
        return mavlink.MAVLink_storage_information_message(boot_ms, 0, 0, status, 0, 0, 0, 0, 0)

    def stream_information(self, _: int) -> Any:
        kind, encoding = STREAM_TYPES[self._scheme], ENCODINGS.get(self._scheme, 0)
        return mavlink.MAVLink_video_stream_information_message(
            1, 1, kind, *self._stream_state(), NAME, self._uri, encoding
        )

    def stream_status(self, _: int) -> Any:
        return mavlink.MAVLink_video_stream_status_message(1, *self._stream_state())

    @property
    def _size(self) -> tuple[int, ...]:
        return tuple(min(side, 2**16 - 1) for side in self.frame_size)

    def _stream_state(self) -> tuple[float, ...]:
        """Its frame rate, bit rate, rotation and field of view are not known, and are zero."""
        return mavlink.VIDEO_STREAM_STATUS_FLAGS_RUNNING, 0, *self._size, 0, 0, 0


def _scheme_and_uri(url: str) -> tuple[str, bytes]:
    """For a stream that is sent to a port of the ground station, the URI is only that port."""
    try:
        parts = urlsplit(url)
        scheme, port = parts.scheme, parts.port
    except ValueError:
        scheme, port = "", None
    is_whole = scheme == "rtsp" or (scheme in STREAM_TYPES and port)
    if not is_whole or len(url.encode()) > MAX_URL_BYTES:
        # The address is not repeated, since it may hold a password.
        raise SettingError(
            "stream_url is rtsp://HOST/PATH, tcp://HOST:PORT, udp://:PORT, udp265://:PORT or "
            f"mpegts://:PORT, of at most {MAX_URL_BYTES} bytes"
        )
    return scheme, (url if scheme in ("rtsp", "tcp") else str(port)).encode()
