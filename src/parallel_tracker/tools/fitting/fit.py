"""The calibration and the thresholds that some runs on labelled footage call for."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from tqdm import tqdm

from parallel_tracker.errors import SourceError
from parallel_tracker.model.calibration import Calibration, Evidence, Thresholds, Weights
from parallel_tracker.model.folder import Model
from parallel_tracker.model.network import Network
from parallel_tracker.result import GOOD_BOX_IOU
from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.trust import WRONG_BOX_IOU
from parallel_tracker.tools.fitting.samples import Sample, collect
from parallel_tracker.tracker import Tracker
from parallel_tracker.tracking.identity import RETURN_DOUBT
from parallel_tracker.tracking.states import CONFIRMATIONS

# Each weight is pulled towards its earlier value this strongly, so that it stays where a few
# short clips say nothing about it.
PULL = 0.2
NEWTON_STEPS = 25
# The share of searches in which a stranger may pass for the target.
STRANGERS_LET_IN = 0.05
# What the tracker meets depends on its calibration, so the second round starts from the first's.
ROUNDS = 2
# While samples are taken, a target is kept down to this confidence. Otherwise the fit would never
# see what lies below the threshold.
DARING_KEEP = 0.02

Array = NDArray[np.float64]


def calibrated(model: Model, sequences: list[Sequence]) -> Model:
    """`model` with its calibration and thresholds fitted. Its folder is not changed."""
    for _ in range(ROUNDS):
        daring = replace(model, thresholds=replace(model.thresholds, keep=DARING_KEEP))
        network = Network(Tracker(model=daring, engine="cpu").engine)
        runs = list(tqdm(collect(network, sequences), unit=" runs", leave=False, disable=None))
        if not any(runs):
            raise SourceError("there is nothing to calibrate on: no clip has a second frame")
        calibration = fit_calibration(model.calibration, runs)
        thresholds = fit_thresholds(model.thresholds, stranger_peaks(calibration, runs))
        model = replace(model, calibration=calibration, thresholds=thresholds)
    return model


def fit_thresholds(earlier: Thresholds, peaks: list[float]) -> Thresholds:
    """A return must be surer than nearly every search's best stranger was.

    The other thresholds are probabilities, which mean the same under any good calibration.
    """
    needed = round(float(np.quantile(peaks, 1 - STRANGERS_LET_IN)), 2) if peaks else 0.0
    return replace(
        earlier,
        near_return=max(earlier.near_return, needed),
        far_return=max(earlier.far_return, needed),
    )


def fit_calibration(earlier: Calibration, runs: list[list[Sample]]) -> Calibration:
    """Logistic regression of whether each match's box was a good one."""
    samples = [sample for run in runs for sample in run]
    terms = np.array([sample.evidence.terms for sample in samples])
    doubt = np.array([[sample.evidence.doubt] for sample in samples])
    is_good = np.array([sample.overlap > GOOD_BOX_IOU for sample in samples], float)

    def fitted(columns: Array, before: tuple[float, ...]) -> list[float]:
        return _regress(columns, is_good, np.array(before[: columns.shape[1]])).round(2).tolist()

    # A target that follows on from its last sighting is not judged by its margin. A bird's new
    # pose is often more like some rival than like its gallery, and would be dropped in plain view.
    following = (1 - doubt) * terms * Weights(1, 1, 1, margin=0, low_score=1)
    before = earlier.following._replace(margin=0) + earlier.returning
    both = fitted(np.c_[following, doubt * terms], before)
    count = len(Weights._fields)
    scores = np.array([Evidence(sample.evidence.score).terms for sample in samples])
    alone = fitted(scores, earlier.score_alone)
    return Calibration(Weights(*alone), Weights(*both[:count]), Weights(*both[count:]))


def stranger_peaks(calibration: Calibration, runs: list[list[Sample]]) -> list[float]:
    """For each run with a search in it, the confidence that its best stranger kept up."""
    peaks = []
    for run in runs:
        wrong = [
            calibration.confidence(evidence) * (overlap < WRONG_BOX_IOU)
            for evidence, overlap in run
            if evidence.doubt >= RETURN_DOUBT
        ]
        if len(wrong) >= CONFIRMATIONS:
            peaks.append(float(sliding_window_view(wrong, CONFIRMATIONS).mean(1).max()))
    return peaks


def _regress(columns: Array, wanted: Array, earlier: Array) -> Array:
    """Weights for one or two sets of terms, side by side. Only an offset may be negative.

    In a few clips, better evidence can go with worse boxes by chance. It must not lower a
    confidence, so such a term is left out.
    """
    weights = np.zeros(columns.shape[1])
    is_offset = np.arange(len(weights)) % len(Weights._fields) == 0
    is_used = np.ones(len(weights), bool)
    while True:
        weights[is_used] = _newton(columns[:, is_used], wanted, earlier[is_used])
        worst = np.where(is_offset, 0, weights).argmin()
        if is_offset[worst] or weights[worst] >= 0:
            return weights
        weights[worst], is_used[worst] = 0, False


def _newton(columns: Array, wanted: Array, earlier: Array) -> Array:
    weights = np.zeros(len(earlier))
    for _ in range(NEWTON_STEPS):
        given = _sigmoid(columns @ weights)
        curvature = (columns.T * given * (1 - given)) @ columns + PULL * np.eye(len(weights))
        slope = columns.T @ (wanted - given) + PULL * (earlier - weights)
        weights += np.linalg.solve(curvature, slope)
    return weights


def _sigmoid(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
