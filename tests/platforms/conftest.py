from pathlib import Path

import pytest

from tests.platforms.environments import uv


@pytest.fixture(autouse=True)
def cache() -> None:
    """Unlike other tests these keep the user's cache, where uv has its downloads."""


@pytest.fixture(scope="session")
def wheel(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Built by way of the source archive, so that a file missing from either one shows."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", f"--out-dir={folder}")
    return next(folder.glob("*.whl"))
