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

from parallel_tracker.errors import EngineError, SettingError
from parallel_tracker.model.engines.tensorrt import turing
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
    """The name holds everything that an engine depends on, so a stale one is never loaded."""
    keys = model.preset, fingerprint(model), model.gpu_precision, library.name
    name = re.sub(r"[^\w.]+", "-", " ".join((*keys, gpu.name if gpu else "any RTX")))
    return cache_folder() / f"{name}.engine"


def build_engine_file(model: Model, file: Path | None = None, for_turing: bool = False) -> Path:
    """Build in this process, by default into the cache and for the GPU that is here.

    Only TensorRT-RTX builds without a GPU, or `for_turing` whichever GPU is here.
    """
    library = Library.find()
    if for_turing and not (file and library.is_rtx):
        raise SettingError("--turing needs --output, and TensorRT-RTX rather than the full one")
    gpu = find_gpu() if library.is_rtx else Gpu()
    own = gpu.compute_capability if gpu else None
    capability = turing.COMPUTE_CAPABILITY if for_turing else own
    file = file or cache_file(model, library, gpu)
    graphs = {graph: model.file(graph, model.gpu_precision) for graph in model.graphs}
    plans = {name: library.build(each, capability) for name, each in graphs.items()}
    write_plans(file, plans, model)
    return file


def load_or_build(
    file: Path, model: Model, load: Callable[[Plans], Loaded], may_build: bool
) -> Loaded:
    """Load the cached plans. If they are missing or will not load, build and load new ones."""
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
    """Build in another process, which can be stopped and frees its memory when it ends."""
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
