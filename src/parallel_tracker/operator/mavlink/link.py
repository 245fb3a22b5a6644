"""A MAVLink connection that never blocks, and that comes back by itself after it drops."""

from __future__ import annotations

import math
import os
import re
import socket
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any

from pymavlink import mavutil
from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.errors import SettingError
from parallel_tracker.operator.mavlink.signing import Codec

# pymavlink would also open a log file, or run a program, that was given as an address.
NETWORK_ADDRESS = re.compile(r"(udpin|udpout|udpbcast|udp|tcpin|tcp):[\w.-]+:(?P<port>\d{1,5})")
SERIAL_ADDRESS = re.compile(r"/[^,]+(,[1-9]\d{2,7})?")
# A peer that is silent for this long has missed several heartbeats, and counts as gone.
SILENT_S = 5.0
REOPEN_S = 1.0
# One call takes no more than this off the link, so that a flood leaves time for the gimbal. At 50
# calls a second it is still four times what a serial port at 921,600 baud can carry.
MAX_BYTES_PER_CALL, MAX_READS_PER_CALL = 8192, 256


class Link:
    """Receives and sends the messages of one component. Send with `codec`."""

    def __init__(self, address: str, system_id: int, component_id: int) -> None:
        network = NETWORK_ADDRESS.fullmatch(address)
        if not (0 < int(network["port"]) < 2**16 if network else SERIAL_ADDRESS.fullmatch(address)):
            raise SettingError(
                "connection is an address such as udpout:127.0.0.1:14550, udpin:127.0.0.1:14540, "
                f"tcp:127.0.0.1:5760 or /dev/ttyUSB0,921600; not {address!r}"
            )
        self.address = address
        self.codec = Codec(self, system_id, component_id)
        self.codec.robust_parsing = True
        self._port: Any = None
        self._opening: Future[Any] | None = None
        self._failure = ""
        self._tried_at = self._heard_at = self._refused_at = -math.inf

    def receive(self, now: float) -> list[Any]:
        """The intact messages that have arrived. `now` is in seconds, on a steady clock."""
        self._keep_open(now)
        self.codec.keep_time()
        refused, messages, size = self.codec.signing.reject_count, [], 0
        for _ in range(MAX_READS_PER_CALL):
            if size >= MAX_BYTES_PER_CALL or not (data := self._read()):
                break
            size += len(data)
            messages += self._parse(data)
        if messages:
            self._heard_at = now
        if self.codec.signing.reject_count > refused:
            self._refused_at = now
        return messages

    def write(self, packet: bytes) -> None:
        """For the codec. While the link is down or full, a packet is dropped."""
        if self._port is None:
            return
        if self.address.startswith("/"):
            # pyserial would wait, or spin, for as long as the port's buffer is full.
            with suppress(OSError):
                os.write(self._port.fd, packet)
        else:
            self._port.write(packet)

    def problems(self, now: float) -> list[str]:
        if now - self._refused_at < SILENT_S:
            return [
                "messages are refused for their signature: the sender has no key or another, "
                "or its clock is over a minute behind"
            ]
        if self._failure:
            return [f"{self.address} is down: {self._failure}"]
        return [f"nothing is heard on {self.address}"] if now - self._heard_at > SILENT_S else []

    def close(self) -> None:
        port, self._port = self._port, None
        if port is not None:
            with suppress(OSError):
                port.close()

    def _keep_open(self, now: float) -> None:
        # A TCP peer that loses power or its radio never says that it has gone.
        if self.address.startswith("tcp") and now - max(self._heard_at, self._tried_at) > SILENT_S:
            self.close()
        if self._opening is not None and self._opening.done():
            opening, self._opening, self._tried_at = self._opening, None, now
            try:
                self._port, self._failure = opening.result(), ""
            except (OSError, ValueError) as error:
                self._failure = str(error)
        if self._port is None and self._opening is None and now - self._tried_at >= REOPEN_S:
            self._opening = Future()
            # Connecting can take minutes, and must hold up neither the bridge nor its exit.
            Thread(target=_open, args=(self.address, self._opening), daemon=True).start()

    def _read(self) -> bytes:
        try:
            return b"" if self._port is None else self._port.recv(MAX_BYTES_PER_CALL)
        except OSError as error:
            self._failure = str(error)
            self.close()
            return b""

    def _parse(self, data: bytes) -> list[Any]:
        is_rest_of_packet = self.codec.buf_len() > 0
        messages = _intact(self.codec.parse_buffer(data))
        # A radio may split a packet over two datagrams, so a datagram's unfinished end is kept.
        # But if that end was garbage, it has swallowed this datagram, which gets a second try.
        if is_rest_of_packet and not messages and self.address.startswith("udp"):
            unfinished = self.codec.buf, self.codec.buf_index
            self.codec.buf, self.codec.buf_index = bytearray(), 0
            if not (messages := _intact(self.codec.parse_buffer(data))):
                self.codec.buf, self.codec.buf_index = unfinished
        return messages


def _intact(parsed: list[Any] | None) -> list[Any]:
    useless = (mavlink.MAVLink_bad_data, mavlink.MAVLink_unknown)
    return [message for message in parsed or [] if not isinstance(message, useless)]


def _open(address: str, opening: Future[Any]) -> None:
    try:
        if address.startswith("/"):
            port = mavutil.mavserial(address)
        else:
            # pymavlink would look a name up when it sends, and every packet would wait for that.
            scheme, host, number = address.split(":")
            address = f"{scheme}:{socket.gethostbyname(host)}:{number}"
            port = mavutil.mavlink_connection(address, retries=0, udp_timeout=SILENT_S)
            # pymavlink would print a line for every read of a TCP connection that has ended.
            port.handle_eof = port.handle_disconnect = lambda: None
        opening.set_result(port)
    except Exception as error:
        opening.set_exception(error)
