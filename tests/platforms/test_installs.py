"""Every install that the docs give resolves to ready-made wheels on every machine they name."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pytest
from packaging.version import Version
from scripts.install import WHEEL_PYTHONS, numpy_limit, wheels_to_leave_out

from tests.platforms.environments import uv

pytestmark = pytest.mark.platforms
CUDA_PACKAGE = "onnxruntime-gpu[cuda,cudnn]"


@dataclass(frozen=True)
class Machine:
    """A system as `make setup` finds it, with ROS 2 installed."""

    processor: str
    python: str
    glibc: str
    numpy: str
    modules: tuple[str, ...] = ()

    @property
    def uv_options(self) -> tuple[str, str]:
        platform = f"{self.processor}-manylinux_{self.glibc.replace('.', '_')}"
        return f"--python-version={self.python}", f"--python-platform={platform}"


UBUNTU_22, UBUNTU_24 = ("3.10", "2.35", "1.21.5"), ("3.12", "2.39", "1.26.4")
MACHINES = {
    "x86-64 Humble": Machine("x86_64", *UBUNTU_22),
    "x86-64 Jazzy": Machine("x86_64", *UBUNTU_24),
    "JetPack 6": Machine("aarch64", *UBUNTU_22, modules=("cv2", "tensorrt")),
    "JetPack 7": Machine("aarch64", *UBUNTU_24, modules=("cv2", "tensorrt")),
    "Arm Humble": Machine("aarch64", *UBUNTU_22),
    "Arm Jazzy": Machine("aarch64", *UBUNTU_24),
}
ALL_EXTRAS = "--all-extras"
MAKE_SETUP = ("--extra=bags", "--extra=mavlink", "--extra=plots")
MAKE_INSTALLS = {
    "make setup": MAKE_SETUP,
    "make setup EXTRAS=tensorrt": (*MAKE_SETUP, "--extra=tensorrt"),
    "make test": (ALL_EXTRAS,),
}
PIP_INSTALLS = {
    "pip install .": (),
    "pip install .[bags,mavlink,plots]": MAKE_SETUP,
    "pip install .[tensorrt]": ("--extra=tensorrt",),
    "pip install .[labelling,training]": ("--extra=labelling", "--extra=training"),
    "pip install every extra": (ALL_EXTRAS,),
}


def resolve(*arguments: str | Path, given: str | None = None) -> dict[str, Version]:
    # Without an interpreter named, uv would download one of the version that it resolves for.
    options = f"--python={sys.executable}", "--no-header", "--no-annotate"
    lines = uv("pip", "compile", *options, *arguments, given=given).split()
    return {name: Version(version) for name, version in (line.split("==") for line in lines)}


def listing(file: Path, lines: Iterable[str]) -> Path:
    file.write_text("\n".join(lines))
    return file


def resolve_make(machine: Machine, folder: Path, *options: str) -> dict[str, Version]:
    """As scripts/install.py asks pip, which there prefers wheels."""
    left_out = listing(folder / "left_out.txt", wheels_to_leave_out(machine.modules, []))
    limits = listing(folder / "limits.txt", numpy_limit(machine.numpy))
    own = f"--excludes={left_out}", f"--constraints={limits}", "--only-binary=:all:"
    return resolve("pyproject.toml", *machine.uv_options, *own, *options)


def assert_fit_for(machine: Machine, versions: dict[str, Version]) -> None:
    if machine.processor == "aarch64":
        # These abort on a board that has cores switched off, as test_arm.py shows.
        assert not Version("1.19") <= versions["onnxruntime"] < Version("1.27")
        assert not any(name.startswith("tensorrt") for name in versions)


@pytest.mark.parametrize("install", MAKE_INSTALLS)
@pytest.mark.parametrize("name", MACHINES)
def test_make_keeps_what_the_system_brings(name: str, install: str, tmp_path: Path) -> None:
    machine = MACHINES[name]
    versions = resolve_make(machine, tmp_path, *MAKE_INSTALLS[install])
    assert_fit_for(machine, versions)
    assert versions["numpy"].major == 1
    assert any(each.startswith("opencv") for each in versions) != ("cv2" in machine.modules)
    assert ("torch" in versions) == (install == "make test")
    if install != "make setup":
        assert ("tensorrt-rtx-cu13-libs" in versions) == (machine.processor == "x86_64")
        assert versions["cuda-bindings"].major == 12 or name != "JetPack 6"


@pytest.mark.parametrize("install", PIP_INSTALLS)
@pytest.mark.parametrize("name", [name for name in MACHINES if not MACHINES[name].modules])
def test_plain_pip_compiles_nothing(name: str, install: str) -> None:
    arguments = "pyproject.toml", *MACHINES[name].uv_options, *PIP_INSTALLS[install]
    versions = resolve(*arguments, "--only-binary=:all:")
    assert_fit_for(MACHINES[name], versions)
    # pip takes the newest release even where it has to be built from source.
    assert resolve(*arguments) == versions


@pytest.mark.parametrize("python", [f"{major}.{minor}" for major, minor in WHEEL_PYTHONS])
def test_make_without_ros_has_wheels_for_ros_and_the_project(python: str, tmp_path: Path) -> None:
    oldest_system = Machine("x86_64", python, glibc="2.35", numpy="")
    # empy has no wheel, but it is pure Python.
    wheels = "ros2_ws/jazzy-wheels.txt", "--no-deps", "--only-binary=:all:", "--no-binary=empy"
    pinned = resolve(*wheels, *oldest_system.uv_options)
    numpy = listing(tmp_path / "numpy.txt", [f"numpy=={pinned['numpy']}"])
    assert "torch" in resolve_make(oldest_system, tmp_path, ALL_EXTRAS, f"--constraints={numpy}")


@pytest.mark.parametrize("name", ["x86-64 Humble", "x86-64 Jazzy"])
def test_the_cuda_engine_installs_beside_ros(name: str) -> None:
    machine = MACHINES[name]
    wanted = "\n".join([CUDA_PACKAGE, *numpy_limit(machine.numpy)])
    versions = resolve("-", *machine.uv_options, "--only-binary=:all:", given=wanted)
    assert any(each.startswith("nvidia-cudnn") for each in versions)
