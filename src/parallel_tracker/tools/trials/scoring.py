"""Running the trials, and the figures that each gives."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import BoxError
from parallel_tracker.result import Result, State
from parallel_tracker.tools.evaluation.box_files import has_target
from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.metrics import overlaps, score_sequence
from parallel_tracker.tools.evaluation.runs import worker_pool
from parallel_tracker.tools.evaluation.trust import WRONG_BOX_IOU
from parallel_tracker.tools.trials import staging
from parallel_tracker.tools.trials.clips import (
    RATE_HZ,
    Shot,
    clips_of,
    of_another_kind,
    other_scene,
)
from parallel_tracker.tools.trials.picking import picked
from parallel_tracker.tracker import Tracker

# A run is wrong if more frames than this say TRACKING off the target.
FORGIVEN_FRAMES = 5
ON_TARGET_IOU = 0.3
MEANINGS = {
    "plain.auc": "the AUC of the footage as it is",
    "plain.held": "frames with the target in view that are TRACKING on it",
    "plain.false": "frames that are TRACKING off the target",
    "hidden.found": "runs that have the target back after 3 s of cover",
    "hidden.wrong": "runs that claim something else during or after that cover",
    "gone.wrong": "runs that claim something else once the target is removed",
    "elsewhere.wrong": "runs that claim something in another scene",
    "pan.held": "runs that hold the target through a 300 px swing",
    "reticle.wrong": "runs that stay on a burnt-in reticle",
    "picked.exact": "the AUC of the clips from their exact first box",
    "picked.loose": "the same from a loose box, through select",
    "picked.click": "the same from one click",
}

Figures = dict[str, list[float]]
"""For each name in `MEANINGS`, a percentage for each run."""


class _Claims(NamedTuple):
    """For each frame, the box's IoU with the truth and whether it said TRACKING."""

    overlap: NDArray[np.float64]
    is_tracking: NDArray[np.bool_]

    @property
    def is_held(self) -> NDArray[np.bool_]:
        return self.is_tracking & (self.overlap > ON_TARGET_IOU)

    @property
    def is_false(self) -> NDArray[np.bool_]:
        return self.is_tracking & (self.overlap < WRONG_BOX_IOU)


def run_trials(
    sequences: list[Sequence], settings: dict[str, Any], jobs: int
) -> Iterator[tuple[Sequence, Figures]]:
    """Every trial on each sequence. `settings` are `Tracker`'s keywords."""
    with worker_pool(jobs) as pool:
        coming = [
            pool.submit(_try_sequence, sequence, of_another_kind(sequences, index), settings)
            for index, sequence in enumerate(sequences)
        ]
        yield from zip(sequences, (each.result() for each in coming), strict=True)


def staged(clip: list[Shot], other: list[Image]) -> dict[str, Iterator[Shot]]:
    """Each trial's footage, by its name."""
    return {
        "hidden": staging.hidden(clip),
        "gone": staging.gone(clip),
        "elsewhere": staging.elsewhere(clip, other),
        "pan": staging.pan(clip),
        "reticle": staging.reticle(clip),
    }


def play(tracker: Tracker, shots: Iterable[Shot]) -> Iterator[tuple[Shot, Result]]:
    for index, shot in enumerate(shots):
        if index:
            yield shot, tracker.update(shot.image, index / RATE_HZ)
        else:
            yield shot, tracker.init(shot.image, shot.box or (), 0.0)


def _try_sequence(sequence: Sequence, other: Sequence | None, settings: dict[str, Any]) -> Figures:
    tracker, scene = Tracker(**settings), other_scene(other)
    figures: Figures = defaultdict(list)
    try:
        for name, value in _plain(tracker, sequence):
            figures[f"plain.{name}"].append(float(value))
        for clip in clips_of(sequence):
            for trial, shots in staged(clip, scene).items():
                for name, is_so in outcomes(trial, play(tracker, shots)):
                    figures[f"{trial}.{name}"].append(100.0 * is_so)
            for name, auc in picked(tracker, clip):
                figures[f"picked.{name}"].append(auc)
    except BoxError as error:
        raise BoxError(f"{sequence.labels}: {error}") from None
    return figures


def _plain(tracker: Tracker, sequence: Sequence) -> Iterator[tuple[str, float]]:
    truth = sequence.boxes
    results = [result for _, result in tracker.follow(sequence.frames(), truth[0])]
    claims = _claims(results, truth)
    yield "auc", score_sequence(np.array([each.box for each in results]), truth).auc
    yield "held", 100 * (claims.is_tracking & ~claims.is_false)[has_target(truth)].mean()
    yield "false", 100 * claims.is_false.mean()


def outcomes(trial: str, played: Iterable[tuple[Shot, Result]]) -> Iterator[tuple[str, bool]]:
    """A run's figures, from each of its shots with the result. A run of no shots has none."""
    pairs = [(result, shot.box or (np.nan,) * 4) for shot, result in played]
    if not pairs:
        return
    results, truth = zip(*pairs, strict=True)
    claims = _claims(results, np.array(truth))
    if trial == "pan":
        yield "held", bool(claims.is_held[-staging.PAN_FRAMES :].any())
        return
    if trial == "hidden":
        yield "found", bool(claims.is_held[-RATE_HZ:].mean() >= 0.5)
    yield "wrong", bool(claims.is_false[staging.LEAD_FRAMES :].sum() > FORGIVEN_FRAMES)


def _claims(results: tuple[Result, ...] | list[Result], truth: NDArray[np.float64]) -> _Claims:
    is_tracking = np.array([each.state is State.TRACKING for each in results])
    return _Claims(overlaps(np.array([each.box for each in results]), truth), is_tracking)
