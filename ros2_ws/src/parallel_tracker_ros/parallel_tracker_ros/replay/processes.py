"""Running the node and the player as processes of their own, without `ros2 launch`."""

import os
import random
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ament_index_python import get_package_prefix

from parallel_tracker.errors import TrackerError
from parallel_tracker_ros.topics import NODE_NAME

PACKAGE = "parallel_tracker_ros"
# Linux's ephemeral ports begin above domain 101, and vehicles tend to use the low numbers.
PRIVATE_DOMAINS = range(60, 102)
# This is long enough for the node to load a model on a small board.
START_TIMEOUT_S = 60.0
STOP_TIMEOUT_S = 10

_claims: list[socket.socket] = []


def isolate_ros() -> None:
    """Keep this process and its children on loopback, in a domain of their own."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_SUPER_CLIENT"):
        os.environ.pop(name, None)
    os.environ["ROS_DOMAIN_ID"] = _claim_domain(besides=os.environ.get("ROS_DOMAIN_ID"))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def _claim_domain(besides: str | None) -> str:
    """A domain that no other process has claimed. The claim lasts until the next, or until exit."""
    domains = [domain for domain in map(str, PRIVATE_DOMAINS) if domain != besides]
    claim = socket.socket(socket.AF_UNIX)
    for domain in random.SystemRandom().sample(domains, len(domains)):
        with suppress(OSError):
            # Only one socket can have this name. It is not a file, so a crash leaves nothing.
            claim.bind(f"\0{PACKAGE}/domain/{domain}")
            while _claims:
                _claims.pop().close()
            _claims.append(claim)
            return domain
    claim.close()
    raise TrackerError(f"other demos or tests have all {len(domains)} private ROS domains")


def parameter_options(values: Mapping[str, object]) -> list[str]:
    """Options that set the tracker's parameters. They name the node, to win over a file's."""
    settings = (f"{NODE_NAME}:{name}:={value}" for name, value in values.items() if value != "")
    return [word for setting in settings for word in ("-p", setting)]


@contextmanager
def running(
    executable: str, arguments: Sequence[str | Path], log: IO[str] | int | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """One of this package's installed programs, stopped when the block ends."""
    path = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, executable)
    with subprocess.Popen([path, *arguments], stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(STOP_TIMEOUT_S)
            finally:
                process.kill()
