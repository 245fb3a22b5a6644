import logging
from pathlib import Path

import pytest

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.tools.generated.flight import GeneratedFlight
from tests.recordings import KINDS, write_recording


@pytest.fixture(autouse=True)
def cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, request: pytest.FixtureRequest) -> Path:
    """Engines that a test builds stay out of the user's cache. GPU tests share theirs."""
    if not request.node.get_closest_marker("gpu"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def _logging() -> None:
    """The export commands silence warnings for their whole process, which here is the tests'."""
    logging.disable(logging.NOTSET)


@pytest.fixture(scope="session")
def flight() -> GeneratedFlight:
    return GeneratedFlight(640, 360)


@pytest.fixture(scope="session")
def frames(flight: GeneratedFlight) -> list[Frame]:
    return list(flight.frames(24))


@pytest.fixture(scope="session")
def box(flight: GeneratedFlight) -> Box:
    """The target in the first frame."""
    return flight.box(0)


@pytest.fixture(scope="session")
def recordings(frames: list[Frame], tmp_path_factory: pytest.TempPathFactory) -> dict[str, Path]:
    folder = tmp_path_factory.mktemp("recordings")
    return {kind: write_recording(kind, folder, frames) for kind in KINDS}
