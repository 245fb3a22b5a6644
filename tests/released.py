"""Files as the first release wrote them, taken from the project's history."""

import subprocess
from pathlib import Path

import pytest

from tests.recordings import ROOT

RELEASE = "0f93c13"


def released(path: str, folder: Path) -> Path:
    """A copy, under `folder`, of the file or folder that the release had at `path`."""
    try:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE, path])
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"needs git, and a clone whose history holds {RELEASE}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder / path
