"""Environments other than the one that runs the tests, made with uv."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.recordings import ROOT

# Every extra that the core's tests use. Labelling and training have tests of their own.
CORE_EXTRAS = ("--extra=bags", "--extra=mavlink", "--extra=plots", "--extra=tensorrt")


def run(*command: str | Path, given: str | None = None) -> str:
    """What the command prints. It sees neither the source tree's packages nor ROS's."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["OMP_NUM_THREADS"] = "1"
    done = subprocess.run(
        command, input=given, cwd=ROOT, env=variables, capture_output=True, text=True
    )
    if done.returncode:
        words = " ".join(map(str, command))
        pytest.fail(f"{words}\n{done.stdout}{done.stderr}", pytrace=False)
    return done.stdout


def uv(*arguments: str | Path, given: str | None = None) -> str:
    return run(sys.executable, "-m", "uv", "--quiet", *arguments, given=given)


def install_for_core_tests(wheel: Path, *where: str | Path, resolution: str = "highest") -> None:
    """`where` holds uv's options that name the environment."""
    install = "pip", "install", "--only-binary=:all:", *where
    uv(*install, f"--resolution={resolution}", "--requirements=pyproject.toml", *CORE_EXTRAS)
    # The test tools are always the newest. uv leaves what it has just installed as it is.
    uv(*install, "--requirements=pyproject.toml", "--extra=dev")
    uv(*install, "--no-deps", wheel)
