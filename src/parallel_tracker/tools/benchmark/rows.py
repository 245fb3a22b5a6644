"""The benchmark's results, as text and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from parallel_tracker.tools.benchmark.scenes import Case

# Elapsed time, and the processor time of all threads. Other work on the machine inflates the first.
TOTAL, PROCESSOR = "total", "processor"
_COLUMNS = "{:8}  {:12}  {:5}  {:12}  {:8}  {:9}  {:>6} {:>6}  {:>6} {:>6}  {}"
_TITLES = ("part", "engine", "size", "format", "target", "state", "mean", "p99", "median", "p99")
HEADER = f"{'processor ms':>79}{'elapsed ms':>15}\n" + _COLUMNS.format(*_TITLES, "notes")


class Timing(NamedTuple):
    """A summary of how long one stage took over the timed frames. The node reports only some."""

    median_ms: float | None = None
    p99_ms: float | None = None
    mean_ms: float | None = None

    @classmethod
    def of(cls, seconds: Sequence[float]) -> Timing:
        median, p99 = (1e3 * np.percentile(seconds, (50, 99))).tolist()
        return cls(median, p99, 1e3 * sum(seconds) / len(seconds))

    def __str__(self) -> str:
        if self.mean_ms is None:
            return f"{_shown(self.median_ms)}/{_shown(self.p99_ms)}"
        return _shown(self.mean_ms)


class Row(NamedTuple):
    """The result of timing one case through one interface and engine."""

    interface: str
    engine: str
    case: Case
    stages: dict[str, Timing]
    share_in_state: float | None
    """The share of the timed frames that were in the case's state. A peer has no states."""
    figures: dict[str, float]

    def as_json(self, part: str) -> dict[str, Any]:
        stages = {name: timing._asdict() for name, timing in self.stages.items()}
        names = {"part": part, "interface": self.interface, "engine": self.engine}
        times = {**stages.pop(TOTAL), PROCESSOR: stages.pop(PROCESSOR, None), "stages": stages}
        share = {"share_in_state": self.share_in_state}
        return {**names, **self.case._asdict(), **times, **share, **self.figures}

    def as_text(self, part: str) -> str:
        case, stages = self.case, dict(self.stages)
        total, processor = stages.pop(TOTAL), stages.pop(PROCESSOR, Timing())
        notes = [f"{name} {timing}" for name, timing in stages.items()]
        notes += [f"{name} {value:.4g}" for name, value in self.figures.items()]
        if self.share_in_state is not None and self.share_in_state < 1:
            notes.append(f"{self.share_in_state:.0%} of frames {case.state}")
        target = case.target if case.targets == 1 else f"{case.targets} {case.target}"
        times = processor.mean_ms, processor.p99_ms, total.median_ms, total.p99_ms
        names = part, self.engine, case.size, case.format, target, case.state
        return _COLUMNS.format(*names, *map(_shown, times), ", ".join(notes)).rstrip()


def times_as_long(ours: dict[str, Timing], theirs: dict[str, Timing]) -> tuple[float, float]:
    """Our processor time divided by theirs: the means, and the 99th percentiles."""
    _, p99, mean = np.divide(np.array(ours[PROCESSOR]), np.array(theirs[PROCESSOR])).tolist()
    return round(mean, 2), round(p99, 2)


def _shown(milliseconds: float | None) -> str:
    return "-" if milliseconds is None else f"{milliseconds:.2f}"
