import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from parallel_tracker import Box, State, Tracker
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import ModelError
from parallel_tracker.model.calibration import Calibration, Weights
from parallel_tracker.model.folder import SHIPPED_MODEL, Model
from parallel_tracker.tools.generated.flight import GeneratedFlight
from tests.released import released


def test_a_copied_model_opens(tmp_path: Path) -> None:
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "my model")
    assert Model.load(str(folder)) == replace(Model.load(), folder=folder)


def test_a_folder_brings_its_own_calibration_and_thresholds(
    frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    model = Model.load(shutil.copytree(SHIPPED_MODEL, tmp_path / "model"))
    timid = Calibration(score_alone=Weights(offset=0.0, score=1e-9))
    for keep, state in ((0.4, State.TRACKING), (0.6, State.COASTING)):
        thresholds = replace(model.thresholds, keep=keep)
        replace(model, calibration=timid, thresholds=thresholds).write_manifest()
        *_, (_, result) = Tracker(model=model.folder, mode="paper").follow(frames[:2], box)
        assert (result.confidence, result.state) == (pytest.approx(0.5), state)


@pytest.mark.parametrize("mode", ["full", "paper"])
def test_a_folder_of_format_2_opens_and_tracks(
    mode: str, frames: list[Frame], flight: GeneratedFlight, tmp_path: Path
) -> None:
    folder = released("src/parallel_tracker/models/onboard", tmp_path)
    tracker = Tracker(model=folder, mode=mode)
    assert (tracker.model.format_version, tracker.model.search_sizes) == (2, (160,))
    for index, (_, result) in enumerate(tracker.follow(frames, flight.box(0))):
        assert result.state is State.TRACKING
        assert result.box.overlap(flight.box(index)) > 0.6
    if mode == "full":
        last = frames[-1].image
        states = [tracker.update(image).state for image in [last // 255] * 35 + [last] * 8]
        assert (states[34], states[-1]) == (State.LOST, State.TRACKING)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.json", None, "has no model.json"),
        ("model.json", "{", "model.json is damaged"),
        ("model.json", "[]", "model.json is damaged"),
        ("model.json", '{"format_version": 99}', "upgrade parallel-tracker"),
        ("dense.160.fp32.onnx", None, "dense.160.fp32.onnx: No such file"),
        ("weights.fp32.bin", "cut short", "weights.fp32.bin is damaged"),
        ("first.fp16.onnx", "cut short", "first.fp16.onnx is damaged"),
    ],
)
def test_damage_is_named(tmp_path: Path, name: str, content: str | None, cause: str) -> None:
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(ModelError, match=cause):
        Model.load(folder)
