"""Stopwatches for a call that is made once a frame, and for the engine's share of it."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from parallel_tracker.model.engines import Engine
from parallel_tracker.model.graphs import TEMPLATES, Tensors
from parallel_tracker.tools.benchmark.rows import PROCESSOR, TOTAL, Timing

Answer = TypeVar("Answer")

# Trackers that are compared take turns of this many frames, so that each meets the same load on
# the machine. With much shorter turns, each would start with cold caches.
TURN_FRAMES = 16


class TimedEngine:
    """Adds the time of each of an engine's runs to `spent`."""

    def __init__(self, engine: Engine) -> None:
        self.name, self.precision, self.model = engine.name, engine.precision, engine.model
        self.head, self.search_size = engine.head, engine.search_size
        self.spent = {"network": 0.0, "template": 0.0}
        self._engine = engine

    def run(self, graph: str, tensors: Tensors) -> Tensors:
        start = time.perf_counter()
        outputs = self._engine.run(graph, tensors)
        self.spent["template" if graph in TEMPLATES else "network"] += time.perf_counter() - start
        return outputs


class Stopwatch:
    """Records the elapsed and the processor time of calls, and how much went to `engine`."""

    def __init__(self, engine: TimedEngine | None = None) -> None:
        self._spent = engine.spent if engine else {}
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def time(self, call: Callable[..., Answer], *arguments: Any) -> Answer:
        self._spent.update(dict.fromkeys(self._spent, 0.0))
        start, processor_start = time.perf_counter(), time.process_time()
        answer = call(*arguments)
        processor, total = time.process_time() - processor_start, time.perf_counter() - start
        rest = {"rest": total - sum(self._spent.values())} if self._spent else {}
        for stage, seconds in {TOTAL: total, PROCESSOR: processor, **self._spent, **rest}.items():
            self.seconds[stage].append(seconds)
        return answer

    @property
    def stages(self) -> dict[str, Timing]:
        return {stage: Timing.of(seconds) for stage, seconds in self.seconds.items()}
