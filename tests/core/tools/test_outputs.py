"""What the commands leave on disk: after a signal, on a full disk, and over earlier outputs."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from rosbags.highlevel import AnyReader

from parallel_tracker import Box
from parallel_tracker.io.sources import read_source
from parallel_tracker.tools.cli.stopping import Stopped, stop_signals
from tests.core.tools.test_cli import error_line, run


@pytest.fixture
def long_track(recordings: dict[str, Path], box: Box, tmp_path: Path) -> list[object]:
    """A command that would run for minutes."""
    (tmp_path / "long").mkdir()
    for index in range(5000):
        (tmp_path / "long" / f"{index}.png").symlink_to(
            recordings["folder"] / f"frame{index % 24}.png"
        )
    # A shell starts a background job with SIGINT ignored, and its children inherit that.
    python = ["env", "--default-signal=INT,HUP", sys.executable, "-m", "parallel_tracker"]
    return [*python, "track", tmp_path / "long", f"--box={box}", "--engine=cpu"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signals_leave_every_output_complete(
    number: int, long_track: list[object], tmp_path: Path
) -> None:
    outputs = [f"--video={tmp_path / 'out.mp4'}", f"--bag={tmp_path / 'bag'}"]
    with subprocess.Popen([*long_track, *outputs], stdout=subprocess.PIPE, text=True) as process:
        rows = [process.stdout.readline() for _ in range(12)]
        # Again and again, so that some arrive while the outputs are being closed.
        while process.poll() is None:
            process.send_signal(number)
            time.sleep(0.002)
        rows = rows[1:] + process.stdout.readlines()
    assert process.returncode in (128 + number, -number)
    with AnyReader([tmp_path / "bag"]) as bag:
        boxes = [bag.deserialize(data, each.msgtype) for each, _, data in bag.messages()]
    assert boxes[5].x == pytest.approx(float(rows[5].split(",")[2]), abs=1e-3)
    assert len(boxes) == len(list(read_source(tmp_path / "out.mp4"))) == len(rows) < 5000


def test_a_held_signal_waits_for_the_next_item() -> None:
    used = []

    def use_all() -> None:
        with stop_signals(held=True) as stopper:
            for item in stopper.interruptible(range(5)):
                if item == 2:
                    signal.raise_signal(signal.SIGTERM)
                used.append(item)

    with pytest.raises(Stopped):
        use_all()
    assert used == [0, 1, 2]


@pytest.mark.parametrize(
    ("option", "name", "room"),
    [
        ("bag", "bag", 10**4),
        ("bag", "bag", 80_000),
        ("video", "a.mp4", 20),
        ("video", "a.mp4", 3 * 10**5),
        ("output", "a.csv", 999),
    ],
)
def test_a_full_disk_is_one_line_and_keeps_what_was_written(
    option: str, name: str, room: int, long_track: list[object], tmp_path: Path
) -> None:
    output = tmp_path / name
    done = subprocess.run(
        [*long_track, f"--{option}={output}"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert f"error: cannot write {output}: " in done.stderr.splitlines()[-1]
    if option == "video" and room > 20:
        assert len(list(read_source(output))) >= 30
    elif room == 80_000:
        with closing(sqlite3.connect(output / "bag.db3")) as database:
            assert database.execute("SELECT count(*) FROM messages").fetchone()[0] > 0


@pytest.mark.parametrize(
    ("option", "name"), [("output", "a.csv"), ("video", "a.mkv"), ("bag", "bag")]
)
def test_track_replaces_an_output_only_when_told_to(
    option: str, name: str, recordings: dict[str, Path], box: Box, tmp_path: Path
) -> None:
    def contents() -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    command = ["track", recordings["video"], f"--box={box}", f"--{option}={tmp_path / name}"]
    run(*command, "--end=0.1")
    before = contents()
    assert "exists; give --overwrite" in error_line(*command)
    assert contents() == before
    run(*command, "--overwrite")
    assert contents().keys() == before.keys()
    assert contents() != before


def test_overwrite_clears_no_folder_but_a_bags(
    recordings: dict[str, Path], box: Box, tmp_path: Path
) -> None:
    (tmp_path / "notes.txt").write_text("mine")
    command = ["track", recordings["sqlite3"], f"--box={box}", "--overwrite"]
    assert "holds notes.txt" in error_line(*command, f"--bag={tmp_path}")
    assert "would overwrite the input" in error_line(*command, f"--bag={recordings['sqlite3']}")


def test_a_device_or_an_empty_file_needs_no_permission(
    recordings: dict[str, Path], box: Box, tmp_path: Path
) -> None:
    (tmp_path / "made.csv").touch()
    for output in (os.devnull, tmp_path / "made.csv"):
        run("track", recordings["video"], f"--box={box}", "--end=0.01", f"--output={output}")
    assert "TRACKING" in (tmp_path / "made.csv").read_text()


@pytest.mark.parametrize(
    ("words", "earlier"),
    [
        ("bench --json=a.json", "a.json"),
        ("engine --output=a.engine", "a.engine"),
        ("evaluate set --json=a.json", "a.json"),
        ("evaluate set --plots=plots", "plots/precision.png"),
        ("evaluate set --save=boxes", "boxes/ParallelTracker/clip.txt"),
    ],
)
def test_every_command_keeps_an_earlier_output(
    words: str, earlier: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    if "plots" in words:
        pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    for file in map(Path, (earlier, "set/clip.txt", "set/clip.mp4")):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("1,2,3,4")
    assert f"output {earlier} exists; give --overwrite" in error_line(*words.split())
    assert Path(earlier).read_text() == "1,2,3,4"
