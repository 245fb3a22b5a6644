"""The benchmark's results, as text and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from parallel_tracker.tools.benchmark.scenes import Case

TOTAL = "total"
HEADER = (
    f"{'interface':9}  {'engine':13}  {'size':5}  {'target':6}  {'state':9}  median     p99  "
    "stages (median/p99), in ms"
)


class Timing(NamedTuple):
    """A summary of how long one stage took over the timed frames."""

    median_ms: float
    p99_ms: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> Timing:
        return cls(*(1e3 * np.percentile(seconds, (50, 99))).tolist())


class Row(NamedTuple):
    """The result of timing one case through one interface and engine."""

    interface: str
    engine: str
    case: Case
    stages: dict[str, Timing]
    share_in_state: float | None
    """The share of the timed frames that were in the case's state. A peer has no states."""
    figures: dict[str, float]

    def as_json(self) -> dict[str, Any]:
        stages = {name: timing._asdict() for name, timing in self.stages.items()}
        names = {"interface": self.interface, "engine": self.engine, **self.case._asdict()}
        share = {"share_in_state": self.share_in_state}
        return {**names, **stages.pop(TOTAL), "stages": stages, **share, **self.figures}

    def __str__(self) -> str:
        (size, target, state), (median, p99) = self.case, self.stages[TOTAL]
        notes = [
            f"{k} {v.median_ms:.2f}/{v.p99_ms:.2f}" for k, v in self.stages.items() if k != TOTAL
        ]
        notes += [f"{name} {value:.3g}" for name, value in self.figures.items()]
        if self.share_in_state is not None and self.share_in_state < 1:
            notes.append(f"{self.share_in_state:.0%} of frames {state}")
        return (
            f"{self.interface:9}  {self.engine:13}  {size:5}  {target:6}  {state:9}  "
            f"{median:6.2f}  {p99:6.2f}  {', '.join(notes)}"
        )
