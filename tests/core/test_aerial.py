"""The shipped model on real drone footage. `pytest -m slow -s` prints the figures."""

import json
from pathlib import Path

import pytest

from parallel_tracker.tools.cli.main import main
from tests.recordings import shared_data

pytestmark = pytest.mark.slow


def test_accuracy_and_states(tmp_path: Path) -> None:
    main(["evaluate", str(shared_data("aerial")), f"--json={tmp_path / 'scores.json'}", "--peers"])
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["auc"] >= 60
    assert scores["false_tracking"] <= 10
    assert scores["missed_tracking"] <= 10
