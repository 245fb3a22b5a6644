"""Times `parallel-tracker track` on files and streams, from the moments that its rows arrive."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from parallel_tracker.errors import TrackerError
from parallel_tracker.io.sources.folder import FOLDER_RATE_HZ
from parallel_tracker.tools.benchmark.job import Job
from parallel_tracker.tools.benchmark.recordings import h264_file, jpeg_folder, streamed
from parallel_tracker.tools.benchmark.rows import PROCESSOR, TOTAL, Row, Timing
from parallel_tracker.tools.benchmark.scenes import FRAME_COUNT, JPEG, STATES, Scene
from parallel_tracker.tools.benchmark.usage import processor_s

H264_FILE, H264_STREAM = "h264", "h264-stream"
FORMATS = (JPEG, H264_FILE, H264_STREAM)
# Two seconds, with two key frames.
FRAMES = 60
# These come after the timed frames, so that the program's exit is not counted among them.
LEAD_OUT_FRAMES = 4


def measure(scene: Scene, job: Job) -> Iterator[Row]:
    first = 1 + scene.lead_in_frames(FOLDER_RATE_HZ)
    timed = range(first, first + (job.frames or FRAMES))
    loop = cycle(scene.timed(range(FRAME_COUNT)))
    order = [0, *islice(loop, timed[-1] + LEAD_OUT_FRAMES)]
    with TemporaryDirectory() as folder:
        video = Path(folder, "video.ts")
        if set(job.formats) - {JPEG}:
            h264_file(scene, order, video)
        for name in job.formats:
            place = jpeg_folder(scene, order, Path(folder, JPEG)) if name == JPEG else video
            with streamed(place) if name == H264_STREAM else nullcontext(str(place)) as source:
                yield _track(scene, job, name, source, timed)


def _track(scene: Scene, job: Job, format_name: str, source: str, timed: range) -> Row:
    options = [f"--{name.replace('_', '-')}={value}" for name, value in job.settings.items()]
    command = ["-um", "parallel_tracker", "track", source, f"--box={scene.boxes[0]}", *options]
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        lines = [
            (line.strip(), time.perf_counter(), processor_s(process.pid))
            for line in process.stdout or ()
        ]
    if process.returncode:
        raise TrackerError(lines[-1][0])
    # A frame's row starts with its number, and a header or a message does not.
    rows, times, used = zip(*(each for each in lines if each[0][:1].isdigit()), strict=True)
    before, last = timed[0] - 1, timed[-1]
    stages = {
        TOTAL: Timing.of(np.diff(times[before : last + 1]).tolist()),
        PROCESSOR: Timing(mean_ms=1e3 * (used[last] - used[before]) / len(timed)),
    }
    share = sum(rows[index].endswith(STATES[scene.case.state].name) for index in timed) / len(timed)
    case = scene.case._replace(format=format_name)
    return Row("cli", job.engine_name, case, stages, share, {"ready_s": times[0] - start})
