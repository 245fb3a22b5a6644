"""An emulated Arm board: conda-forge's Python for aarch64, run by QEMU on Debian's libraries."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.platforms.environments import run

# Debian's and Ubuntu's libstdc++6-arm64-cross puts the C and C++ libraries here.
ARM_LIBRARIES = Path("/usr/aarch64-linux-gnu/lib")
# QEMU's nearest to an Orin's Cortex-A78AE and a Raspberry Pi 5's Cortex-A76.
PROCESSOR = "neoverse-n1"
CORES_PER_CLUSTER = 4
ORIN_CORE = """processor\t: {}
Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd42
CPU revision\t: 1

"""


class ArmBoard:
    """`python` is a script that runs the emulated interpreter, with `packages` on its path."""

    def __init__(self, folder: Path, version: str) -> None:
        if not (all(map(shutil.which, ("qemu-aarch64", "micromamba"))) and ARM_LIBRARIES.exists()):
            pytest.skip("needs micromamba, qemu-user and libstdc++6-arm64-cross")
        prefix, self._root = folder / "python", folder / "root"
        options = "--yes", "--quiet", "--platform=linux-aarch64", "--channel=conda-forge"
        run("micromamba", "create", *options, f"--prefix={prefix}", f"python={version}")
        self.version, self.packages = version, folder / "packages"
        self._root.mkdir()
        (self._root / "lib").symlink_to(ARM_LIBRARIES)
        self.python = prefix / "bin" / "emulated-python"
        # With -0, `sys.executable` is the script too, so that child processes are emulated.
        qemu = ["qemu-aarch64", "-cpu", PROCESSOR, "-L", self._root, "-0", self.python]
        command = shlex.join(map(str, [*qemu, prefix / "bin" / f"python{version}"]))
        self.python.write_text(f'#!/bin/sh\nulimit -c 0\nexec {command} "$@"\n')
        self.python.chmod(0o755)
        site = prefix / "lib" / f"python{version}" / "site-packages"
        (site / "packages.pth").write_text(str(self.packages))

    def uv_options(self, target: Path | None = None) -> tuple[str, ...]:
        platform = "--python-platform=aarch64-manylinux_2_35"
        versions = f"--python={sys.executable}", f"--python-version={self.version}"
        return f"--target={target or self.packages}", *versions, platform

    def switch_on(self, online: int, of: int) -> None:
        """Describe the cores as Linux does. QEMU shows these files in place of the host's."""
        files = {"kernel_max": 255, "possible": f"0-{of - 1}", "present": f"0-{of - 1}"}
        files["online"] = f"0-{online - 1}"
        for core in range(of):
            files[f"cpu{core}/online"] = int(core < online)
        # A core that is switched off has no topology.
        for core in range(online):
            first = core - core % CORES_PER_CLUSTER
            last = min(first + CORES_PER_CLUSTER, online) - 1
            files[f"cpu{core}/topology/core_id"] = core - first
            files[f"cpu{core}/topology/physical_package_id"] = core // CORES_PER_CLUSTER
            files[f"cpu{core}/topology/thread_siblings_list"] = core
            files[f"cpu{core}/topology/core_siblings_list"] = f"{first}-{last}"
        texts = {f"sys/devices/system/cpu/{name}": f"{value}\n" for name, value in files.items()}
        texts["proc/cpuinfo"] = "".join(map(ORIN_CORE.format, range(online)))
        shutil.rmtree(self._root / "sys", ignore_errors=True)
        for name, text in texts.items():
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
            (self._root / name).write_text(text)
