"""RTSP sources, against GStreamer's RTSP server on loopback."""

import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources import read_source, video
from parallel_tracker.tools.cli.main import main
from tests.recordings import ROOT, write_video

SYSTEM_PYTHON = ("/usr/bin/python3", "-I")
PASSWORD = "s@e/cret"


@pytest.fixture(scope="module", autouse=True)
def _needs_the_server() -> None:
    check = [*SYSTEM_PYTHON, "-c", "import gi; gi.require_version('GstRtspServer', '1.0')"]
    if not shutil.which("gst-launch-1.0") or subprocess.call(check, stderr=subprocess.DEVNULL):
        pytest.skip("needs GStreamer's RTSP server and plugins, which .ci/run lists")


@pytest.fixture(scope="module")
def long_video(frames: list[Frame], tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Half a minute, so that the server is still sending when a test stops it."""
    path = tmp_path_factory.mktemp("rtsp") / "long.mp4"
    write_video(path, [Frame(frames[0].image[:64, :64].copy(), 0)] * 900)
    return path


@contextmanager
def serving(file: Path, password: str = "") -> Iterator[tuple["subprocess.Popen[bytes]", str]]:
    """The server's process, and its host and port."""
    command = [*SYSTEM_PYTHON, Path(__file__).with_name("rtsp_server.py"), file, password]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield server, f"127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


@pytest.mark.parametrize("password", ["", PASSWORD])
def test_a_stream_gives_the_boxes_of_its_file(
    password: str, recordings: dict[str, Path], box: Box, capsys: pytest.CaptureFixture[str]
) -> None:
    def rows_of(source: str) -> list[list[str]]:
        main(["track", source, f"--box={box}"])
        return [line.split(",") for line in capsys.readouterr().out.splitlines()[1:]]

    login = f"pilot:{quote(password, safe='')}@" if password else ""
    with serving(recordings["video"], password) as (_, host):
        streamed = rows_of(f"rtsp://{login}{host}/stream")
    for row, expected in zip(streamed, rows_of(str(recordings["video"])), strict=True):
        assert float(row[1]) == pytest.approx(float(expected[1]), abs=0.001)
        assert Box(*map(float, row[2:6])).overlap(Box(*map(float, expected[2:6]))) > 0.95
        assert row[-1] == "TRACKING"


def test_a_wrong_password_is_named_as_the_cause_and_not_shown(long_video: Path) -> None:
    with serving(long_video, PASSWORD) as (_, host), pytest.raises(SourceError) as raised:
        next(read_source(f"rtsp://pilot:hunter2@{host}/stream"))
    assert "401 Unauthorized" in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_server_that_dies_is_reported(long_video: Path, caplog: pytest.LogCaptureFixture) -> None:
    with serving(long_video) as (server, host):
        records = read_source(f"rtsp://{host}/stream")
        next(records)
        server.kill()
        assert len(list(records)) < 899
    assert f"rtsp://{host}/stream was closed by its server" in caplog.text


def test_a_server_that_falls_silent_is_an_error(
    long_video: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(video, "STREAM_TIMEOUT_S", 4)
    with serving(long_video) as (server, host):
        records = read_source(f"rtsp://{host}/stream")
        next(records)
        server.send_signal(signal.SIGSTOP)
        with pytest.raises(SourceError, match=f"cannot read rtsp://{host}/stream"):
            list(records)


def test_the_documented_gscam_pipeline_gives_rgb_images(recordings: dict[str, Path]) -> None:
    page = (ROOT / "docs" / "deployment.md").read_text().replace("\\\n", "")
    (pipeline,) = re.findall(r'GSCAM_CONFIG="(rtspsrc [^"]*)"', page)
    # gscam ends a pipeline with a sink that takes this format.
    sink = "! video/x-raw,format=RGB ! fdsink sync=false"
    with serving(recordings["video"]) as (_, host):
        words = shlex.split(f"gst-launch-1.0 --quiet {pipeline.replace('CAMERA', host)} {sink}")
        pixels = subprocess.run(words, stdout=subprocess.PIPE, timeout=120).stdout
    count, rest = divmod(len(pixels), 640 * 360 * 3)
    assert (count > 0, rest) == (True, 0)
