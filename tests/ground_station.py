"""A plain MAVLink peer on loopback, and the waiting that real sockets need."""

import socket
import time
from collections.abc import Callable
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

TIMEOUT_S = 40


def free_port(kind: int = socket.SOCK_DGRAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(is_over: Callable[[], Any]) -> Any:
    """The first true value that `is_over` gives."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (value := is_over()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.002)
    return value


class GroundStation:
    """Listens on a UDP port, and answers whoever spoke last."""

    def __init__(self) -> None:
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self._peer = None
        self.address = f"udpout:127.0.0.1:{self._socket.getsockname()[1]}"
        self.codec = mavlink.MAVLink(self, 255, 190)
        self.heard: list[Any] = []

    def write(self, packet: bytes) -> None:
        self._socket.sendto(packet, self._peer)

    def listen(self) -> list[Any]:
        """All that has been heard so far."""
        while True:
            try:
                data, self._peer = self._socket.recvfrom(2**16)
            except BlockingIOError:
                return self.heard
            self.heard += self.codec.parse_buffer(data)

    def take(self, kind: str) -> Any:
        """The oldest message of a kind that has not been taken, if there is one."""
        for index, message in enumerate(self.listen()):
            if message.get_type() == kind:
                return self.heard.pop(index)
        return None

    def close(self) -> None:
        self._socket.close()
