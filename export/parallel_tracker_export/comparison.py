"""A new model against the shipped one, on the same labelled clips."""

from pathlib import Path

import numpy as np

from parallel_tracker.model.folder import SHIPPED_MODEL
from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.metrics import mean_score, overlaps, score_sequence
from parallel_tracker.tools.evaluation.runs import OURS, Entrant, track_ours
from parallel_tracker.tools.evaluation.trust import measure_trust


def comparison(folder: Path, clips: list[Sequence]) -> list[str]:
    """The lines of a table with a row for each model."""
    frames = sum(len(clip.boxes) for clip in clips)
    lines = [
        f"on the {frames} frames that the new model was calibrated on, in percent:",
        "model      AUC  false TRACKING  missed TRACKING",
    ]
    for name, model in (("shipped", SHIPPED_MODEL), ("new", folder)):
        entrant = Entrant(OURS, {"model": model, "engine": "cpu"})
        runs = [(np.array(list(track_ours(entrant, clip)), float), clip.boxes) for clip in clips]
        auc = mean_score(score_sequence(rows[:, :4], truth) for rows, truth in runs).auc
        rows, truth = map(np.vstack, zip(*runs, strict=True))
        false, missed, _ = measure_trust(overlaps(rows[:, :4], truth), rows[:, 4], rows[:, 5])
        lines.append(f"{name:8} {auc:5.1f} {false:15.1f} {missed:16.1f}")
    return lines
