import pytest

from parallel_tracker.live import faults, health, picking, session
from tests.core.live.rig import Rig


@pytest.fixture
def rig(monkeypatch: pytest.MonkeyPatch) -> Rig:
    rig = Rig()
    for module in (faults, health, picking, session):
        monkeypatch.setattr(module, "time", rig)
    rig.start()
    return rig
