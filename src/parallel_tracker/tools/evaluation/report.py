"""One tracker's scores on a data set, as text and as JSON."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.metrics import Score, mean_score, overlaps, score_sequence
from parallel_tracker.tools.evaluation.trust import measure_trust

PLOT_FILES = ("success.png", "precision.png")


class Report:
    """Collects one tracker's scores, a sequence at a time."""

    def __init__(self) -> None:
        self._sequences: dict[str, Score] = {}
        self._attributes: dict[str, list[Score]] = defaultdict(list)
        self._claims: list[NDArray[np.float64]] = []

    @property
    def mean(self) -> Score:
        return mean_score(self._sequences.values())

    def add(self, sequence: Sequence, rows: NDArray[np.float64]) -> None:
        """Each row is a box, and may go on with a confidence and 1 if the state was TRACKING."""
        hidden = sequence.hidden if sequence.is_lasot else None
        score = self._sequences[sequence.name] = score_sequence(rows[:, :4], sequence.boxes, hidden)
        for attribute in sequence.attributes:
            self._attributes[attribute].append(score)
        if rows.shape[1] > 4:
            # The first frame is left out, because its box was given to the tracker.
            self._claims.append(np.c_[overlaps(rows[:, :4], sequence.boxes), rows[:, 4:]][1:])

    def as_json(self) -> dict[str, Any]:
        return {
            **self.mean.figures(),
            **self._trust(),
            "sequences": {name: score.figures() for name, score in self._sequences.items()},
            "attributes": {name: score.figures() for name, score in self._by_attribute().items()},
        }

    def lines(self, title: str) -> Iterator[str]:
        attributes = {
            f"{name} ({len(self._attributes[name])})": score
            for name, score in self._by_attribute().items()
        }
        rows = [*self._sequences.items(), *attributes.items(), ("mean", self.mean)]
        yield from table(title, rows)
        for name, percent in self._trust().items():
            yield f"{name.replace('_', ' ')}: {percent:.1f} %"

    def _by_attribute(self) -> dict[str, Score]:
        return {name: mean_score(scores) for name, scores in sorted(self._attributes.items())}

    def _trust(self) -> dict[str, float]:
        trust = measure_trust(*np.vstack(self._claims).T)._asdict() if self._claims else {}
        return {name: percent for name, percent in trust.items() if np.isfinite(percent)}


def table(title: str, rows: list[tuple[str, Score]]) -> Iterator[str]:
    width = max(len(title), *(len(name) for name, _ in rows))
    yield f"{title:{width}}    AUC  precision  normalised"
    for name, score in rows:
        auc, precision, normalised = score.figures().values()
        yield f"{name:{width}}  {auc:5.1f}  {precision:9.1f}  {normalised:10.1f}"
