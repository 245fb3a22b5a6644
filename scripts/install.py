"""Create `.venv` and install the project into it with the extras named as arguments.

A sourced ROS 2 is used as it is; without one, ROS 2 comes from pinned wheels.
Runs before anything is installed, so it uses the standard library alone.
"""

from __future__ import annotations

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
OLDEST_PYTHON = (3, 10)
WHEEL_PYTHONS = ((3, 11), (3, 12))
# The file `.extra-NAME` in the environment says that the extra NAME is installed.
EXTRA_STAMP = ".extra-"
# These wheels would hide a module that ROS 2, JetPack or the user has built for this machine.
MODULE_OF_WHEEL = {
    "opencv-python-headless": "cv2",
    "onnxruntime": "onnxruntime",
    "tensorrt-rtx-cu13-bindings": "tensorrt",
    "tensorrt-rtx-cu13-libs": "tensorrt",
}
# Prints the fields of `Survey`. It runs in the environment, which has `packaging` for the markers.
SURVEY = """
import json, sys
from importlib.metadata import distributions, metadata, requires
from importlib.util import find_spec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

extras, modules = json.loads(sys.argv[1])
print(json.dumps({
    "extras": metadata("parallel-tracker").get_all("Provides-Extra"),
    "requirements": [
        (each.name, str(each).partition(";")[0])
        for each in map(Requirement, requires("parallel-tracker"))
        if not each.marker or any(each.marker.evaluate({"extra": name}) for name in ["", *extras])
    ],
    "modules": [name for name in modules if find_spec(name)],
    "packages": [canonicalize_name(each.metadata["Name"] or "") for each in distributions()],
    "numpy": __import__("numpy").__version__ if find_spec("numpy") else "",
}))
"""


class Survey(NamedTuple):
    """What the project asks for on this machine, and what the environment already has."""

    extras: list[str]
    # Each is a package's name and the whole requirement.
    requirements: list[tuple[str, str]]
    modules: list[str]
    packages: list[str]
    numpy: str


def main() -> None:
    # The wheels set no ROS_VERSION, so this holds inside the project's own environment too.
    sourced = os.environ.get("ROS_VERSION") == "2"
    check_machine(sourced)
    if not (VENV / "bin" / "pip").exists():
        run(sys.executable, "-m", "venv", *(["--system-site-packages"] if sourced else []), VENV)
    if sourced:
        # Ubuntu 22.04's pip lets old system packages into its isolated builds.
        pip("pip>=23.2", "packaging")
        pip("colcon-core", "colcon-ros", "colcon-bash", "colcon-recursive-crawl")
    else:
        install_ros_wheels()
    if not shutil.which("cmake"):
        pip("cmake<4")
    pip("--no-deps", "--editable", ROOT)
    install_dependencies(extras=sys.argv[1:])


def check_machine(sourced: bool) -> None:
    if sys.version_info[:2] < OLDEST_PYTHON:
        sys.exit(
            f"error: Python {platform.python_version()} is too old: this needs 3.10, "
            "as in Ubuntu 22.04 and JetPack 6"
        )
    if not sourced and (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit("error: source ROS 2 first (. /opt/ros/*/setup.bash): its wheels are x86-64 Linux")
    if not sourced and sys.version_info[:2] not in WHEEL_PYTHONS:
        sys.exit(
            f"error: the ROS 2 wheels need Python 3.11 or 3.12, not {platform.python_version()}: "
            "source ROS 2, or name an interpreter, as in make demo PYTHON=python3.12"
        )
    if not shutil.which("c++") or not Path(sysconfig.get_path("include"), "Python.h").exists():
        sys.exit(
            "error: building the ROS messages needs a compiler and Python's headers: "
            "sudo apt install build-essential python3-dev python3-venv"
        )


def install_ros_wheels() -> None:
    pip("--no-deps", "--requirement", ROOT / "ros2_ws" / "jazzy-wheels.txt")
    # Some of their CMake files name an include folder of the machine that built them.
    for path in (VENV / "share").rglob("*.cmake"):
        text = path.read_text()
        if "/opt/python/" in text:
            path.write_text(re.sub(r'/opt/python/[^";\s)]*', "", text))


def install_dependencies(extras: list[str]) -> None:
    # Earlier extras are resolved again with the new ones, so that one cannot break another.
    earlier = [each.name.removeprefix(EXTRA_STAMP) for each in VENV.glob(f"{EXTRA_STAMP}*")]
    found = survey([*earlier, *extras])
    for name in extras:
        if name not in found.extras:
            sys.exit(f"error: there is no extra {name!r}; choose from {', '.join(found.extras)}")
    left_out = wheels_to_leave_out(found.modules, found.packages)
    wanted = [requirement for name, requirement in found.requirements if name not in left_out]
    pip(*wanted, *numpy_limit(found.numpy))
    for name in extras:
        (VENV / f"{EXTRA_STAMP}{name}").touch()


def survey(extras: list[str]) -> Survey:
    question = json.dumps([extras, list(MODULE_OF_WHEEL.values())])
    return Survey(**json.loads(subprocess.check_output([PYTHON, "-c", SURVEY, question])))


def wheels_to_leave_out(modules: Collection[str], packages: Collection[str]) -> set[str]:
    """Those whose module is already there from another source.

    A module that came from the wheel itself is left to pip, which replaces an unfit version.
    """
    return {
        wheel
        for wheel, module in MODULE_OF_WHEEL.items()
        if module in modules and wheel not in packages
    }


def numpy_limit(installed: str) -> list[str]:
    """Modules that were compiled against NumPy 1, as ROS 2's are, do not load under NumPy 2."""
    return ["numpy<2"] if installed.startswith("1.") else []


def pip(*arguments: str | Path) -> None:
    # pip would report conflicts among the pinned wheels, which name packages they do not need.
    options = "--quiet", "--prefer-binary", "--no-warn-conflicts"
    run(PYTHON, "-m", "pip", "install", *options, *arguments)


def run(*command: str | Path) -> None:
    if subprocess.run(command).returncode:
        sys.exit(f"error: this failed: {' '.join(map(str, command))}")


if __name__ == "__main__":
    main()
