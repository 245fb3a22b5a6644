"""The demo and the check work whichever middleware the user's shell asks for."""

from pathlib import Path

import pytest

from parallel_tracker import Box
from parallel_tracker.tools.cli.main import main
from parallel_tracker_ros import transport
from parallel_tracker_ros.replay.processes import running
from tests.ros.station import TIMEOUT_S


@pytest.mark.parametrize("program", ["demo", "replay_check"])
def test_a_program_runs_under_zenoh_without_a_router(
    program: str,
    recordings: dict[str, Path],
    box: Box,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    video, boxes = recordings["video"], tmp_path / "boxes.csv"
    options = [f"--source={video}", f"--box={box}", f"--output={tmp_path}"]
    if program == "replay_check":
        main(["track", str(video), f"--box={box}", f"--output={boxes}"])
        options = [video, f"--expected={boxes}", "--min-auc=80"]
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    with running(program, options) as process:
        assert process.wait(TIMEOUT_S) == 0


def test_cyclone_is_chosen_where_fast_dds_is_not_installed(monkeypatch: pytest.MonkeyPatch) -> None:
    variables = {"RMW_IMPLEMENTATION": "rmw_zenoh_cpp", "CYCLONEDDS_URI": "vehicle.xml"}
    monkeypatch.setattr(transport.os, "environ", variables)
    monkeypatch.setattr(
        transport, "get_resources", lambda _: {"rmw_zenoh_cpp": "", "rmw_cyclonedds_cpp": ""}
    )
    transport.choose_own_middleware()
    assert variables == {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}
