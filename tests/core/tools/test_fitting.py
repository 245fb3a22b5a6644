from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from parallel_tracker import State, Tracker
from parallel_tracker.model.calibration import Calibration, Evidence, Thresholds, Weights
from parallel_tracker.model.folder import Model
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker.tools.fitting.fit import (
    calibrated,
    fit_calibration,
    fit_thresholds,
    stranger_peaks,
)
from parallel_tracker.tools.fitting.samples import Sample
from parallel_tracker.tools.generated.flight import DISTRACTORS, GeneratedFlight
from tests.recordings import write_recording

TRUE = Calibration(following=Weights(-2, 0.5, 4, 0, 0.3), returning=Weights(-5, 0.3, 5, 8, 0))


def samples(count: int, truth: Calibration = TRUE) -> list[Sample]:
    """Random evidence, whose boxes are good as often as `truth` says."""
    rng = np.random.default_rng(0)
    rows = rng.uniform((0, 0, -0.4, -1), (1, 1, 0.3, 2), (count, 4))
    every = [Evidence(*row[:3], doubt=min(max(row[3], 0), 1)) for row in rows.tolist()]
    return [Sample(each, float(rng.random() < truth.confidence(each))) for each in every]


def mean_gap(one: Calibration, other: Calibration) -> float:
    return np.mean([abs(one.confidence(each) - other.confidence(each)) for each, _ in samples(300)])


def test_many_frames_give_the_true_calibration_and_a_few_only_adjust_the_earlier_one() -> None:
    earlier = Calibration(following=Weights(1, 1), returning=Weights(1, 1))
    assert mean_gap(fit_calibration(earlier, [samples(10_000)]), TRUE) < 0.03
    assert mean_gap(fit_calibration(TRUE, [samples(40)]), TRUE) < 0.15


def test_better_evidence_never_lowers_a_confidence() -> None:
    perverse = Calibration(following=Weights(2, -1, -3, -5, 1), returning=Weights(0, 1, -2, 3, -4))
    for weights in fit_calibration(TRUE, [samples(2000, perverse)]):
        assert min(weights[1:]) >= 0


def test_strangers_that_kept_up_a_high_confidence_raise_the_bar_for_a_return() -> None:
    sure, faint = (Sample(Evidence(score, doubt=1), 0.0) for score in (0.9, 0.01))
    plain = Calibration(score_alone=Weights(0, 1))
    runs = [[sure] * 3, [sure, faint, faint, sure], [sure._replace(overlap=0.8)] * 3, [sure]]
    assert stranger_peaks(plain, runs) == pytest.approx([0.9, 0.92 / 3, 0])
    assert fit_thresholds(Thresholds(), [0.9] * 5).near_return == 0.9
    assert fit_thresholds(Thresholds(), [0.1] * 5) == Thresholds()


def test_a_model_that_believes_everything_is_made_safe(
    flight: GeneratedFlight, tmp_path: Path
) -> None:
    frames = [flight.frame(index) for index in range(0, 105, 3)]
    write_recording("folder", tmp_path, frames)
    (folder,) = tmp_path.iterdir()
    np.savetxt(folder / "groundtruth.txt", [flight.box(n) for n in range(0, 105, 3)], delimiter=",")
    clip = replace(find_sequences(folder)[0], rate_hz=10)
    credulous = replace(Model.load(), calibration=Calibration(*[Weights(3, 0)] * 3))

    gone = [flight.frame(index, DISTRACTORS) for index in range(30, 75, 3)]

    def false_claims(model: Model) -> int:
        played = list(Tracker(model=model).follow(frames[:10] + gone, flight.box(0)))
        return sum(result.state is State.TRACKING for _, result in played[10:])

    assert false_claims(credulous) > 0
    assert false_claims(calibrated(credulous, [clip])) == 0
