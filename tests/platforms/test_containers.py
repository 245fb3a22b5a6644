"""A container shares the host's network, so it must have the host's ROS 2 distribution."""

import re
import subprocess

import pytest
import yaml

from tests.recordings import ROOT

DOCKERFILE = (ROOT / "docker" / "Dockerfile").read_text()


def test_every_service_is_built_and_tagged_for_the_hosts_distribution() -> None:
    services = yaml.safe_load((ROOT / "docker" / "compose.yaml").read_text())["services"]
    for name, service in services.items():
        assert service["build"]["args"]["PLATFORM"] == name
        assert service["build"]["args"]["HOST_DISTRO"].startswith("${ROS_DISTRO:?")
        assert "${ROS_DISTRO" in service["image"]
    assert re.findall(r"FROM (ros:\S+)", DOCKERFILE) == ["ros:${HOST_DISTRO}-ros-base"]


@pytest.mark.parametrize(("host", "code"), [("humble", 0), ("jazzy", 1)])
def test_a_humble_image_builds_only_for_a_humble_host(host: str, code: int) -> None:
    (check,) = re.findall(r"ARG HOST_DISTRO\nRUN (.*\\\n.*)", DOCKERFILE)
    variables = {"ROS_DISTRO": "humble", "HOST_DISTRO": host}
    assert subprocess.call(["/bin/bash", "-c", check], env=variables) == code
