import json
from pathlib import Path

import numpy as np
import pytest

from parallel_tracker import Box, Result, State, Tracker
from parallel_tracker.tools.cli.main import main
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker.tools.trials.clips import Shot, clips_of, of_another_kind
from parallel_tracker.tools.trials.picking import gestures_at, picked
from parallel_tracker.tools.trials.scoring import MEANINGS, outcomes, staged
from parallel_tracker.tools.trials.staging import LEAD_FRAMES
from tests.recordings import write_recording

RED = (0, 0, 255)


def write_sequence(folder: Path, flight: GeneratedFlight, count: int) -> None:
    folder.mkdir(parents=True)
    write_recording("video", folder, list(flight.frames(count)))
    np.savetxt(folder / "groundtruth.txt", [flight.box(n) for n in range(count)], delimiter=",")


@pytest.fixture(scope="module")
def clip() -> list[Shot]:
    """A red square that crosses grey ground."""
    shots = []
    for index in range(90):
        image = np.full((120, 800, 3), 90, np.uint8)
        image[40:70, 340 + index : 370 + index] = RED
        shots.append(Shot(image, Box(340 + index, 40, 30, 30)))
    return shots


def test_each_staged_box_is_on_the_target_unless_that_is_covered_or_away(clip: list[Shot]) -> None:
    seen = {}
    for trial, shots in staged(clip, [np.zeros((9, 9, 3), np.uint8)]).items():
        seen[trial] = []
        for image, box, is_covered in shots:
            rows, columns = np.nonzero(image[..., 2].astype(int) - image[..., 0] > 127)
            seen[trial].append(len(rows) > 0)
            assert seen[trial][-1] == (box is not None and not is_covered)
            if len(rows):
                assert (columns.mean(), rows.mean()) == pytest.approx(box.centre, abs=3)
    assert seen == {
        "hidden": [True] * 20 + [False] * 30 + [True] * 30,
        "gone": [True] * 20 + [False] * 300,
        "elsewhere": [True] * 20 + [False] * 320,
        "pan": [True] * 26,
        "reticle": [True] * 60,
    }
    assert all((shot.image[50, int(shot.box.x)] == RED).all() for shot in clip)


@pytest.mark.parametrize(("false_frames", "is_wrong"), [(5, False), (6, True)])
def test_a_run_is_wrong_after_more_than_five_false_claims(
    clip: list[Shot], false_frames: int, is_wrong: bool
) -> None:
    results = [Result(shot.box, 1.0, State.TRACKING) for shot in clip]
    results[LEAD_FRAMES:50] = [Result(Box(0, 0, 9, 9), 0.0, State.LOST)] * 30
    results[30 : 30 + false_frames] = [Result(Box(0, 0, 9, 9), 1.0, State.TRACKING)] * false_frames
    found = dict(outcomes("hidden", zip(clip, results, strict=True)))
    assert found == {"found": True, "wrong": is_wrong}
    assert not dict(outcomes("hidden", zip(clip[:52], results[:52], strict=True)))["found"]


def test_a_loose_box_and_a_click_are_as_rough_as_stated() -> None:
    for row in np.random.default_rng(0).uniform(5, 200, (20, 4)):
        box = Box(*row)
        loose, click = gestures_at(box).values()
        assert loose[2:] == pytest.approx(1.3 * row[2:])
        assert np.abs(np.subtract(Box(*loose).centre, box.centre)) == pytest.approx(row[2:] / 5)
        assert (np.abs(np.subtract(click, box.centre)) <= 0.15 * row[2:]).all()


def test_a_refused_gesture_scores_nothing() -> None:
    blank = [Shot(np.full((120, 160, 3), 90, np.uint8), Box(60, 40, 30, 30))] * 3
    scores = dict(picked(Tracker(), blank))
    assert scores["loose"] == scores["click"] == 0 < scores["exact"]


def test_the_command_runs_the_trials_that_the_footage_suits(
    flight: GeneratedFlight, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    write_sequence(tmp_path / "set" / "car1", flight, 93)
    write_sequence(tmp_path / "set" / "car2", flight, 6)
    sequences = find_sequences(tmp_path / "set")
    assert [[len(clip) for clip in clips_of(each)] for each in sequences] == [[31], []]
    assert of_another_kind(sequences, 0) is None

    report = tmp_path / "trials.json"
    main(["evaluate", str(tmp_path / "set"), "--trials", f"--json={report}", "--jobs=1"])
    figures = json.loads(report.read_text())
    assert (figures["plain.held"]["runs"], figures["gone.wrong"]["runs"]) == (2, 1)
    assert figures["plain.held"]["mean"] > 95
    assert "hidden.found" not in figures
    assert min(figures[f"picked.{name}"]["mean"] for name in ("exact", "loose", "click")) > 60
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]] == list(MEANINGS)
    with pytest.raises(SystemExit, match="takes no --plots"):
        main(["evaluate", str(tmp_path / "set"), "--trials", f"--plots={tmp_path}"])
