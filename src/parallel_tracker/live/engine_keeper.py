"""Keeps a live tracker on a working engine without ever making it wait."""

from __future__ import annotations

import logging
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Thread
from typing import Any

from parallel_tracker.model.engines import Engine
from parallel_tracker.model.engines.choice import AUTO, choose_engine
from parallel_tracker.model.engines.onnx_runtime import CPU, OnnxRuntimeEngine
from parallel_tracker.model.engines.tensorrt.cache import NotBuiltError
from parallel_tracker.model.folder import Model
from parallel_tracker.tracker import MultiTracker
from parallel_tracker.tracking.modes import parts_of

# An engine that fails on this many frames in a row, a second's worth, will not recover.
MAX_FAILURES = 30

log = logging.getLogger(__name__)


class EngineKeeper:
    """Owns the tracker, and changes its engine when a better one is ready or the present one fails.

    Each engine brings its own search size, unless `search_size` fixes one. Only the thread that
    tracks may call the methods.
    """

    def __init__(self, settings: dict[str, Any]) -> None:
        """`settings` holds the keywords of `MultiTracker`."""
        self._name = settings["engine"]
        model = Model.load(settings["model"])
        head = parts_of(settings["mode"]).head_of(model)
        wanted = self._name, model, head, settings["search_size"], settings["threads"]
        self._open_cpu = partial(OnnxRuntimeEngine, *wanted[1:])
        self._failures = 0
        self._coming: Future[Engine] | None = None
        try:
            engine = choose_engine(*wanted, may_build=False)
        except NotBuiltError as error:
            log.warning("tracking on the CPU until the TensorRT engine is ready: %s", error)
            engine = self._open_cpu()
            self.prepare(lambda: choose_engine(*wanted))
        settings = {**settings, "model": model, "engine": engine}
        self.tracker = MultiTracker(**settings)

    @property
    def description(self) -> str:
        engine = self.tracker.engine
        return f"{engine.name} {engine.precision}{', building tensorrt' if self._coming else ''}"

    def prepare(self, open_engine: Callable[[], Engine]) -> None:
        """Open an engine in the background, for `hand_over`."""
        coming = self._coming = Future()

        def work() -> None:
            try:
                coming.set_result(open_engine())
            except Exception as error:
                coming.set_exception(error)

        # The thread is a daemon, so that Ctrl-C need not wait for a build.
        Thread(target=work, daemon=True).start()

    def hand_over(self) -> None:
        """Change to a prepared engine if it is ready. Raises if one asked for by name failed."""
        if self._coming is not None and self._coming.done():
            ready, self._coming = self._coming, None
            self.tracker.use_engine(ready.result())

    def note_outcome(self, has_failed: bool) -> None:
        """Call this after each frame. CUDA does not recover in a process, so it is given up."""
        self._failures = self._failures + 1 if has_failed else 0
        engine = self.tracker.engine
        if not has_failed or engine.name == CPU:
            return
        if self._name == AUTO:
            log.warning("the %s engine failed, so tracking goes on with the CPU", engine.name)
            self.tracker.use_engine(self._open_cpu())
        elif self._failures >= MAX_FAILURES:
            raise RuntimeError(f"the {engine.name} engine keeps failing, and needs a new process")
