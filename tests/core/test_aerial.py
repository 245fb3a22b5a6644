"""The shipped model on real drone footage. `pytest -m slow -s` prints the figures."""

import json
import math
from itertools import islice
from pathlib import Path

import pytest

from parallel_tracker import Tracker
from parallel_tracker.tools.cli.main import main
from parallel_tracker.tools.evaluation.box_files import has_target
from parallel_tracker.tools.evaluation.layouts import find_sequences
from tests.cut_in import RETURN_FRAMES, cut_in
from tests.recordings import shared_data

pytestmark = pytest.mark.slow

LEAD_FRAMES, CUT_FRAMES = 40, 40


def test_accuracy_and_states(tmp_path: Path) -> None:
    main(["evaluate", str(shared_data("aerial")), f"--json={tmp_path / 'scores.json'}", "--peers"])
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["auc"] >= 60
    assert scores["false_tracking"] <= 10
    assert scores["missed_tracking"] <= 10


@pytest.mark.parametrize(("skipped", "least_found"), [(0, 5 / 6), (CUT_FRAMES, 1 / 2)])
def test_another_scene_is_cut_in(skipped: int, least_found: float) -> None:
    """The footage goes on from where it stopped, or `skipped` frames later."""
    sequences, tracker, outcomes = find_sequences(shared_data("aerial")), Tracker(), {}
    for index, sequence in enumerate(sequences):
        end = LEAD_FRAMES + skipped + RETURN_FRAMES
        if (
            len(sequence.boxes) < end
            or not has_target(sequence.boxes[end - RETURN_FRAMES : end]).all()
        ):
            continue
        frames = list(islice(sequence.frames(), end))
        kept = [*range(LEAD_FRAMES), *range(end - RETURN_FRAMES, end)]
        # Far enough along the list to be another place with other people.
        other = sequences[(index + 7) % len(sequences)]
        outcomes[sequence.name] = cut_in(
            tracker,
            [frames[each].image for each in kept],
            sequence.boxes[kept],
            [frame.image for frame in islice(other.frames(), CUT_FRAMES)],
            rate_hz=1 / (frames[1].stamp - frames[0].stamp),
        )
    print(*outcomes.items(), sep="\n")
    false_frames = sum(each.false_frames for each in outcomes.values())
    assert false_frames <= 0.05 * CUT_FRAMES * len(outcomes)
    found = [math.isfinite(each.found_after) for each in outcomes.values() if each.was_held]
    assert len(found) >= 12
    assert sum(found) >= least_found * len(found)
