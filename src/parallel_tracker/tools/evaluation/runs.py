"""One pass of each tracker over each sequence, on all cores. Finished passes are remembered."""

from __future__ import annotations

import hashlib
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import active_children, get_context
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import visible_target
from parallel_tracker.camera.frames import image_size
from parallel_tracker.errors import BoxError, TrackerError
from parallel_tracker.model.folder import Model
from parallel_tracker.result import State
from parallel_tracker.storage import cache_folder, staged
from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.peers import installed_peers
from parallel_tracker.tracker import Tracker

OURS = "ParallelTracker"
PACKAGE = Path(__file__).parents[2]


class Entrant(NamedTuple):
    """A tracker that takes part in an evaluation."""

    name: str
    settings: dict[str, Any]
    """`Tracker`'s keywords for ours, and `installed_peers`' for the rest."""


def run_all(
    entrants: list[Entrant], sequences: list[Sequence], jobs: int
) -> Iterator[tuple[str, Sequence, NDArray[np.float64]]]:
    """Rows of x, y, w, h, the confidence and 1 if TRACKING. A peer's confidence is NaN."""
    passes = [(entrant, sequence) for entrant in entrants for sequence in sequences]
    # This also finds missing footage before any work is done.
    files = [_remembered_at(*each) for each in passes]
    with worker_pool(jobs) as pool:
        known = list(map(_recall, files))
        coming = {
            n: pool.submit(_run, *passes[n], files[n])
            for n, rows in enumerate(known)
            if rows is None
        }
        for index, ((entrant, sequence), rows) in enumerate(zip(passes, known, strict=True)):
            yield entrant.name, sequence, coming[index].result() if rows is None else rows


@contextmanager
def worker_pool(jobs: int) -> Iterator[ProcessPoolExecutor]:
    """Processes that end with the block, whatever they are doing."""
    others = set(active_children())
    # A forked process would inherit CUDA's and OpenCV's threads in a state that they cannot use.
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), initializer=_start_worker)
    try:
        yield pool
    except BrokenProcessPool:
        raise TrackerError("a process died, perhaps for lack of memory: lower --jobs") from None
    finally:
        # After an error or Ctrl-C, a slow peer's pass is not worth waiting for.
        for worker in set(active_children()) - others:
            worker.terminate()
        pool.shutdown(cancel_futures=True)


def _remembered_at(entrant: Entrant, sequence: Sequence) -> Path:
    """The cache file of a pass. Its name hashes all that affects the boxes."""
    inputs = sequence.footage()
    if entrant.name == OURS:
        inputs += _model_files(entrant.settings["model"])
    elif folder := entrant.settings["nano_weights"]:
        inputs += sorted(folder.glob("*.onnx"))
    stats = [(str(file), (stat := file.stat()).st_size, stat.st_mtime_ns) for file in inputs]
    start = sequence.boxes[0].tolist(), len(sequence.boxes), sequence.rate_hz
    key = repr((_code(), cv2.__version__, entrant, start, stats)).encode()
    return cache_folder() / "passes" / f"{hashlib.sha256(key).hexdigest()[:32]}.npy"


@cache
def _model_files(folder: str) -> list[Path]:
    return Model.load(folder).files


@cache
def _code() -> str:
    source = b"".join(file.read_bytes() for file in sorted(PACKAGE.rglob("*.py")))
    return hashlib.sha256(source).hexdigest()


def _recall(file: Path) -> NDArray[np.float64] | None:
    with suppress(OSError, ValueError, EOFError):
        return np.load(file)
    return None


def _start_worker() -> None:
    # Ctrl-C ends a worker without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    cv2.setNumThreads(0)


def _run(entrant: Entrant, sequence: Sequence, file: Path) -> NDArray[np.float64]:
    try:
        rows = np.array(
            list((track_ours if entrant.name == OURS else _peers)(entrant, sequence)), float
        )
    except BoxError as error:
        raise BoxError(f"{sequence.labels}: the first {error}") from None
    # If the cache cannot be written, the run still works. It just cannot be resumed.
    with suppress(OSError), staged(file.parent) as draft:
        draft.mkdir()
        np.save(draft / file.name, rows)
    return rows


def track_ours(entrant: Entrant, sequence: Sequence) -> Iterator[tuple[float, ...]]:
    for _, result in Tracker(**entrant.settings).follow(sequence.frames(), sequence.boxes[0]):
        yield *result.box, result.confidence, result.state is State.TRACKING


def _peers(entrant: Entrant, sequence: Sequence) -> Iterator[tuple[float, ...]]:
    peer, images = installed_peers(**entrant.settings)[entrant.name](), sequence.frames()
    first = next(images).image[:, :]
    box = visible_target(sequence.boxes[0], *image_size(first))
    peer.init(first, box)
    yield *box, np.nan, True
    yield from ((*peer.update(frame.image[:, :]), np.nan, peer.is_found) for frame in images)
