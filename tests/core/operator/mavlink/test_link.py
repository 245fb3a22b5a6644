import hashlib
import os
import socket
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.errors import SettingError
from parallel_tracker.operator.mavlink.bridge import COMMAND_IDS
from parallel_tracker.operator.mavlink.link import MAX_BYTES_PER_CALL, Link
from parallel_tracker.operator.mavlink.picks import STOP
from parallel_tracker.operator.mavlink.signing import read_key
from tests.bridge_rig import CAMERA, STATION, Rig, command
from tests.ground_station import TIMEOUT_S, GroundStation, free_port, until

KEY = bytes(range(32))
HEARTBEAT = mavlink.MAVLink_heartbeat_message(6, 8, 0, 0, 0, 3)
PACKET = bytes(command(STOP).pack(mavlink.MAVLink(None, *STATION)))


def signed(message: Any, key: bytes = KEY, ahead_s: float = 0.0) -> bytes:
    codec = mavlink.MAVLink(None, *STATION)
    codec.signing.secret_key, codec.signing.sign_outgoing = key, True
    codec.signing.timestamp = int((time.time() + ahead_s - 1_420_070_400) * 1e5)
    return bytes(message.pack(codec))


def repeating(link: Link, each_time: Callable[[], object]) -> Callable[[], list[Any]]:
    """Receives on a clock that runs fast, so that no test waits for the link's timeouts."""
    clock = count(step=0.05)

    def receive() -> list[Any]:
        each_time()
        return link.receive(next(clock))

    return receive


@pytest.fixture
def ends() -> Iterator[tuple[Link, GroundStation]]:
    with closing(GroundStation()) as station, closing(Link(station.address, *CAMERA)) as link:
        until(lambda: link.receive(0) or link.codec.send(HEARTBEAT) or station.listen())
        yield link, station


@pytest.mark.parametrize(
    "address",
    ["", "14550", "udpout:127.0.0.1", "udp:127.0.0.1:70000", "flight.tlog", "/dev/a,fast"],
)
def test_a_bad_address_is_refused(address: str) -> None:
    with pytest.raises(SettingError, match="connection is an address such as"):
        Link(address, *CAMERA)


def test_a_file_is_neither_read_nor_run(tmp_path: Path) -> None:
    (tmp_path / "flight.tlog").write_bytes(PACKET)
    link = Link(str(tmp_path / "flight.tlog"), *CAMERA)
    until(lambda: link.receive(0) or "is down" in link.problems(0)[0])
    assert not link.receive(0)


def test_a_slow_name_server_holds_nothing_up(monkeypatch: pytest.MonkeyPatch) -> None:
    is_answered = Event()

    def look_up(host: str) -> str:
        assert host == "127.0.0.1" or is_answered.wait(TIMEOUT_S)
        return "127.0.0.1"

    def beat() -> list[Any]:
        link.receive(0)
        link.codec.send(HEARTBEAT)
        return station.listen()

    monkeypatch.setattr(socket, "gethostbyname", look_up)
    station, beats = GroundStation(), count()
    link = Link(station.address.replace("127.0.0.1", "localhost"), *CAMERA)
    with closing(station), closing(link):
        until(lambda: beat() or next(beats) > 50)
        is_answered.set()
        until(beat)


def test_no_garbage_costs_the_datagram_after_it(ends: tuple[Link, GroundStation]) -> None:
    link, station = ends
    rng = np.random.default_rng(0)
    cut_off = [PACKET[:length] for length in range(1, len(PACKET))]
    for garbage in [*cut_off, b"\xfd\xff", b"", *map(rng.bytes, rng.integers(1, 2000, 200))]:
        station.write(garbage)
        station.write(PACKET)
        assert [each.command for each in until(lambda: link.receive(0))] == [STOP]


def test_a_packet_may_be_split_over_datagrams(ends: tuple[Link, GroundStation]) -> None:
    link, station = ends
    for start in range(0, len(PACKET), 7):
        station.write(PACKET[start : start + 7])
    assert until(lambda: link.receive(0))[0].command == STOP


def test_a_flood_is_taken_a_little_at_a_time(ends: tuple[Link, GroundStation]) -> None:
    link, station = ends
    for _ in range(30):
        station.write(PACKET * 25)
    assert len(until(lambda: link.receive(0))) <= MAX_BYTES_PER_CALL / len(PACKET) + 25
    assert link.receive(0)


def test_tcp_waits_for_its_server_and_comes_back_after_it_drops(
    capsys: pytest.CaptureFixture[str],
) -> None:
    port = free_port(socket.SOCK_STREAM)
    with closing(Link(f"tcp:127.0.0.1:{port}", *CAMERA)) as link:
        until(lambda: link.receive(-10) or "refused" in link.problems(-10)[0])
        peers: list[socket.socket] = []

        def serve() -> None:
            link.codec.send(HEARTBEAT)
            try:
                peers.append(server.accept()[0])
            except BlockingIOError:
                return
            peers[-1].sendall(b"\x00garbage" + PACKET)

        receive = repeating(link, serve)
        with socket.create_server(("127.0.0.1", port)) as server:
            server.setblocking(False)
            for _ in range(2):
                assert until(receive)[0].command == STOP
                while peers:
                    peers.pop().close()
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("scheme", "kind"), [("udpin", socket.SOCK_DGRAM), ("tcpin", socket.SOCK_STREAM)]
)
def test_a_link_that_listens_answers_its_caller(scheme: str, kind: int) -> None:
    port = free_port(kind)
    with closing(Link(f"{scheme}:127.0.0.1:{port}", *CAMERA)) as link:

        def exchange() -> bytes:
            with socket.socket(type=kind) as caller, suppress(OSError):
                link.receive(0)
                caller.settimeout(0.1)
                caller.connect(("127.0.0.1", port))
                caller.send(PACKET)
                if link.receive(0):
                    link.write(b"answer")
                    return caller.recv(100)
            link.write(b"to a caller that has gone")
            return b""

        assert until(exchange) == b"answer"


def test_a_serial_port_may_be_unplugged_and_never_blocks(tmp_path: Path) -> None:
    device = tmp_path / "usb-0:1:1.0"
    with closing(Link(f"{device},921600", *CAMERA)) as link:
        receive = repeating(link, lambda: os.write(far_end, PACKET))
        for _ in range(2):
            far_end, near_end = os.openpty()
            tty.setraw(near_end)
            device.symlink_to(os.ttyname(near_end))
            assert until(receive)[0].command == STOP
            for _ in range(100):
                link.write(bytes(4096))
            device.unlink()
            os.close(far_end)
            os.close(near_end)


def test_with_a_key_only_fresh_and_rightly_signed_messages_pass(
    ends: tuple[Link, GroundStation],
) -> None:
    link, station = ends
    link.codec.sign_with(KEY, COMMAND_IDS)
    first = signed(command(1))
    for packet in (
        PACKET,
        signed(command(2), ahead_s=-120),
        signed(command(3), bytes(32), ahead_s=10**6),
        first,
        first,
        signed(command(4), ahead_s=1),
    ):
        station.write(packet)
    numbers: list[int] = []
    until(lambda: numbers.extend(each.command for each in link.receive(0)) or 4 in numbers)
    assert numbers == [1, 4]
    assert "refused for their signature" in link.problems(0)[0]
    station.listen().clear()
    station.codec.signing.secret_key = KEY
    station.codec.signing.timestamp = int((time.time() - 1_420_070_400) * 1e5)
    link.codec.send(HEARTBEAT)
    assert until(station.listen)[0].get_signed()


def test_unsigned_telemetry_does_not_let_unsigned_commands_in(tmp_path: Path) -> None:
    (tmp_path / "key").write_text(KEY.hex())
    rig = Rig(signing_key_file=str(tmp_path / "key"), unsigned_telemetry=True)
    rig.run(0.5)
    assert rig.located[-1].fix
    with pytest.raises(mavlink.MAVError, match="signature"):
        rig.codec.decode(bytearray(PACKET))


@pytest.mark.parametrize("unsigned_telemetry", [False, True])
def test_only_a_message_that_would_be_used_is_refused_for_its_signature(
    tmp_path: Path, unsigned_telemetry: bool
) -> None:
    (tmp_path / "key").write_text(KEY.hex())
    rig = Rig(signing_key_file=str(tmp_path / "key"), unsigned_telemetry=unsigned_telemetry)
    rig.codec.robust_parsing = True
    radio = mavlink.MAVLink_radio_status_message(*[0] * 7)
    for message in (radio, mavlink.MAVLink_vfr_hud_message(*[0] * 6)):
        rig.codec.parse_buffer(message.pack(mavlink.MAVLink(None, 1, 1)))
    assert not rig.codec.signing.reject_count
    rig.codec.parse_buffer(HEARTBEAT.pack(mavlink.MAVLink(None, 1, 1)))
    assert rig.codec.signing.reject_count == (0 if unsigned_telemetry else 1)


def test_a_key_file_holds_hex_digits_or_a_passphrase(tmp_path: Path) -> None:
    file = tmp_path / "key"
    file.write_text(KEY.hex() + "\n")
    assert read_key(str(file)) == KEY
    file.write_text("two words\n")
    assert read_key(str(file)) == hashlib.sha256(b"two words").digest()
    file.write_text("\n")
    for name in (str(file), "/dev/zero", KEY.hex()):
        with pytest.raises(SettingError, match="signing_key_file") as refusal:
            read_key(name)
        assert name not in str(refusal.value)
