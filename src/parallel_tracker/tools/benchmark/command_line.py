"""Times `parallel-tracker track` on JPEG files, from the moments at which its rows arrive."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from parallel_tracker.errors import TrackerError
from parallel_tracker.io.sources.folder import FOLDER_RATE_HZ, read_image
from parallel_tracker.tools.benchmark.rows import TOTAL, Row, Timing
from parallel_tracker.tools.benchmark.scenes import STATES, Scene


def measure(scene: Scene, settings: dict[str, Any], frames: int) -> Iterator[Row]:
    lead_in = scene.lead_in_frames(FOLDER_RATE_HZ)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    with TemporaryDirectory() as folder:
        # The files are hidden, so that only the links made below are played.
        files = [Path(folder, f".{index}.jpg") for index in range(len(scene.images))]
        decoding = []
        for file, image in zip(files, scene.images, strict=True):
            cv2.imwrite(str(file), image)
            start = time.perf_counter()
            read_image(file)
            decoding.append(time.perf_counter() - start)
        played = [files[0], *islice(cycle(scene.timed(files)), lead_in + frames)]
        for index, file in enumerate(played):
            Path(folder, f"{index}.jpg").symlink_to(file)

        command = ["-um", "parallel_tracker", "track", folder, f"--box={scene.box}", *options]
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            lines = [(time.perf_counter(), line.strip()) for line in process.stdout or ()]
    if process.returncode:
        raise TrackerError(lines[-1][1])
    times, rows = zip(*lines[-len(played) :], strict=True)
    stages = {TOTAL: Timing.of(np.diff(times[lead_in:]).tolist()), "decode": Timing.of(decoding)}
    share = sum(row.endswith(STATES[scene.case.state].name) for row in rows[-frames:]) / frames
    yield Row("cli", settings["engine"], scene.case, stages, share, {"ready_s": times[0] - start})
