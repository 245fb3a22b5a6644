"""The trials' figures over a data set, as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from parallel_tracker.tools.trials.scoring import MEANINGS, Figures


def summary(by_sequence: dict[str, Figures]) -> dict[str, Any]:
    """Each figure's mean over all runs, and every run's own under `sequences`."""
    means = {}
    for name in MEANINGS:
        if runs := [run for figures in by_sequence.values() for run in figures.get(name, [])]:
            means[name] = {"mean": fmean(runs), "runs": len(runs)}
    return {**means, "sequences": by_sequence}


def lines(report: dict[str, Any]) -> Iterator[str]:
    yield "figure               %  runs"
    for name, meaning in MEANINGS.items():
        if name in report:
            yield f"{name:15}  {report[name]['mean']:5.1f}  {report[name]['runs']:4}  {meaning}"
        else:
            yield f"{name:15}      -     0  no sequence suits this trial"
