import shutil
from pathlib import Path

import numpy as np
import pytest

from parallel_tracker.errors import SourceError
from parallel_tracker.model.folder import Model
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker_export.__main__ import main as export
from parallel_tracker_training.__main__ import main as train
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.data.kept_back import keep_back
from parallel_tracker_training.data.layouts import read_sets
from parallel_tracker_training.trainer import WEIGHTS_FILE


def test_a_single_clip_keeps_back_its_end(data: Path) -> None:
    (whole,) = find_sequences(data / "sequences")
    sets = read_sets(data / "sequences", 0.25)
    assert len(sets.clips[0][0].boxes) == 18
    (ending,) = (each.load() for each in sets.kept_back)
    assert np.array_equal(ending.boxes, whole.boxes[18:])
    stamps = [[frame.stamp_ns for frame in each.frames()] for each in (ending, whole)]
    assert stamps[0] == stamps[1][18:]


def test_whole_clips_are_kept_back_with_all_their_targets(data: Path, tmp_path: Path) -> None:
    for name in "abcde":
        folder = shutil.copytree(data / "sequences" / "flight", tmp_path / name)
        shutil.copy(folder / "groundtruth.txt", folder / "groundtruth.2.txt")
    sequences = find_sequences(tmp_path)
    assert keep_back(sequences, 0.0)[1] == []
    training, kept = keep_back(sequences, 0.2)
    assert [each.place.name for each in training] == list("aabbddee")
    assert [each.load().name for each in kept] == ["c-1", "c-2"]
    shutil.rmtree(tmp_path / "c")
    with pytest.raises(SourceError, match="give --calibrate"):
        kept[0].load()


def test_a_fine_tune_is_calibrated_and_scored_on_what_it_kept_back(
    data: Path, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    options = ["--recipe=fine-tune", f"--output={tmp_path}", "--batch-size=2"]
    train([str(data / "sequences"), *options, "--localisation-steps=1"])
    assert Catalogue([data], 0.2).kept_back[0].first_frame == 19
    elsewhere = shutil.copytree(data / "sequences", tmp_path / "elsewhere")
    with pytest.raises(SystemExit, match="kept other clips back"):
        train([str(elsewhere), *options, "--localisation-steps=2"])
    export([str(tmp_path / WEIGHTS_FILE), f"--output={tmp_path / 'model'}", "--no-fp16"])
    title, _, *rows = capsys.readouterr().out.splitlines()[-4:]
    assert "the 5 frames" in title
    assert [(row.split()[0], float(row.split()[1]) > 60) for row in rows] == [
        ("shipped", True),
        ("new", True),
    ]
    assert Model.load(tmp_path / "model").calibration != Model.load().calibration
