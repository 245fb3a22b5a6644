"""Building engines, and keeping them for the next start."""

from __future__ import annotations

import atexit
import logging
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from parallel_tracker.errors import EngineError
from parallel_tracker.model.engines.tensorrt.cuda import Gpu, find_gpu
from parallel_tracker.model.engines.tensorrt.library import Library
from parallel_tracker.model.engines.tensorrt.plans import (
    Plans,
    fingerprint,
    read_plans,
    write_plans,
)
from parallel_tracker.model.folder import Model
from parallel_tracker.storage import cache_folder

# A build must not take the CPU from the tracker or the flight stack.
BUILD_NICENESS = 10

Loaded = TypeVar("Loaded")
log = logging.getLogger(__name__)


class NotBuiltError(Exception):
    """TensorRT could run here, once its engine is built."""


def cache_file(model: Model, library: Library, gpu: Gpu | None) -> Path:
    """Named after all that an engine is tied to, so that a stale one is never found."""
    keys = model.preset, fingerprint(model), model.gpu_precision, library.name
    name = re.sub(r"[^\w.]+", "-", " ".join((*keys, gpu.name if gpu else "any RTX")))
    return cache_folder() / f"{name}.engine"


def build_engine_file(model: Model, file: Path | None = None) -> Path:
    """Build in this process, by default into the cache. Only TensorRT-RTX can without a GPU."""
    library = Library.find()
    gpu = find_gpu() if library.is_rtx else Gpu()
    file = file or cache_file(model, library, gpu)
    graphs = {graph: model.file(graph, model.gpu_precision) for graph in model.graphs}
    plans = {name: library.build(each, bool(gpu)) for name, each in graphs.items()}
    write_plans(file, plans, model)
    return file


def load_or_build(
    file: Path, model: Model, load: Callable[[Plans], Loaded], may_build: bool
) -> Loaded:
    """`load` of the cached plans, or of new ones if those are missing or will not load."""
    cause = "it has not been built here yet"
    if os.access(file, os.F_OK):
        try:
            return load(read_plans(file, model))
        except EngineError as error:
            cause = str(error)
    if not may_build:
        raise NotBuiltError(cause)
    log.info("building the TensorRT engine, which can take minutes: %s", cause)
    plans = _build_apart(model)
    try:
        write_plans(file, plans, model)
    except OSError as error:
        log.warning("the engine will be built at every start, as it cannot be cached: %s", error)
    return load(plans)


def _build_apart(model: Model) -> Plans:
    """In a process of its own, which gives the builder's memory back and can be stopped."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "new.engine")
        command = ["-m", "parallel_tracker", "engine", "--model", model.folder, "--output", file]
        with subprocess.Popen(
            [sys.executable, *map(str, command)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as builder:
            os.setpriority(os.PRIO_PROCESS, builder.pid, max(os.nice(0), BUILD_NICENESS))
            atexit.register(builder.kill)
            said = builder.communicate()[0].splitlines()
        if builder.returncode:
            cause = "; ".join(said[-2:]) or f"exit code {builder.returncode}"
            raise EngineError(f"the build failed: {cause}")
        return read_plans(file, model)
