import json
from pathlib import Path

import pytest

from parallel_tracker.tools.cli.main import main


def test_each_case_is_timed_by_stage_in_the_state_that_it_names(tmp_path: Path) -> None:
    options = "--sizes 480p --targets usual --states tracking searching --interfaces python cli"
    main(["bench", *options.split(), "--engine=cpu", "--frames=10", f"--json={tmp_path / 'b'}"])
    rows = json.loads((tmp_path / "b").read_text())["results"]
    ours = [row for row in rows if row["engine"].startswith("cpu")]
    assert [(row["interface"], row["state"], row["share_in_state"]) for row in ours] == [
        (interface, state, 1)
        for interface in ("python", "cli")
        for state in ("tracking", "searching")
    ]
    assert set(ours[0]["stages"]) == {"network", "template", "rest"}
    assert "TrackerMIL" in [row["engine"] for row in rows]
    assert all(0 < row["median_ms"] <= row["p99_ms"] for row in rows)


def test_missing_peer_weights_are_named(tmp_path: Path) -> None:
    with pytest.raises(SystemExit, match=r"backbone|has no TrackerNano"):
        main(["bench", f"--nano={tmp_path}"])
