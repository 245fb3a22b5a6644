import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from parallel_tracker import Box
from parallel_tracker.errors import SourceError
from parallel_tracker.model.picker import Picker
from parallel_tracker_export.picker import main as export
from parallel_tracker_training.picker.loss import Batch, picker_loss
from parallel_tracker_training.picker.network import PickerNetwork, cell_centres
from parallel_tracker_training.picker.photos import read_photo_sets, with_riders_mounted
from parallel_tracker_training.picker.samples import Sample, Sampler, mirrored_or_turned
from parallel_tracker_training.picker.training import RECIPE, train_picker

BLANK = np.zeros((96, 96, 3), np.uint8)


@pytest.fixture(scope="module")
def sampler(data: Path, tmp_path_factory: pytest.TempPathFactory) -> Sampler:
    root = tmp_path_factory.mktemp("balls")
    labels = Path(shutil.copytree(data / "stills/discs", root / "stills/balls"), "annotations.json")
    document = json.loads(labels.read_text())
    labels.write_text(json.dumps({**document, "categories": [{"id": 1, "name": "object"}]}))
    return Sampler(list(read_photo_sets([root]).values()))


def test_data_without_a_target_is_refused(data: Path, tmp_path: Path) -> None:
    with pytest.raises(SourceError, match="has no stills"):
        read_photo_sets([tmp_path])
    with pytest.raises(SourceError, match="no photo has a target"):
        Sampler([read_photo_sets([data])["discs"]])


def test_a_rider_and_the_bike_are_one_object() -> None:
    bike, rider, walker = Box(10, 30, 40, 30), Box(20, 5, 20, 45), Box(48, 10, 15, 50)
    named = [("person", rider), ("bicycle", bike), ("person", walker)]
    assert with_riders_mounted(named) == [Box(10, 5, 40, 55), walker]


def test_a_box_stays_on_its_object_when_a_sample_is_turned() -> None:
    image, rng = BLANK.copy(), np.random.default_rng(0)
    image[10:30, 50:90] = 255
    boxes = set()
    for _ in range(100):
        turned, (box,), _ = mirrored_or_turned(rng, Sample(image, [Box(50, 10, 40, 20)], []))
        left, top, right, bottom = box.corners
        assert turned[top:bottom, left:right].all()
        boxes.add(box)
    assert len(boxes) == 4


def test_the_loss_wants_whole_objects_rated_high_and_parts_and_background_low() -> None:
    def pull(sample: Sample, said: Box) -> float:
        """Positive if the loss would raise the rating of a middle cell."""
        logits = torch.zeros(1, len(cell_centres()), requires_grad=True)
        corners = torch.tensor(said.corners).float().expand(*logits.shape, 4)
        picker_loss(corners, logits, Batch.of([sample]))["loss"].backward()
        return -logits.grad[0, 27].item()

    box, huge = Box(30, 20, 36, 56), Box(-50, -50, 200, 200)
    assert pull(Sample(BLANK, [box], []), box) > 0
    assert pull(Sample(BLANK, [huge], []), box) < 0
    assert pull(Sample(BLANK, [], []), box) < 0
    assert pull(Sample(BLANK, [], [box]), box) == 0


def test_a_sliver_of_a_box_leaves_the_loss_finite() -> None:
    corners = torch.tensor([30.0, 20, 66, 76]).expand(1, len(cell_centres()), 4)
    batch = Batch.of([Sample(BLANK, [Box(48, 20, 1e-9, 40)], [])])
    assert picker_loss(corners, torch.zeros(corners.shape[:2]), batch)["loss"].isfinite()


def test_trained_weights_export_to_a_picker_that_agrees(sampler: Sampler, tmp_path: Path) -> None:
    torch.manual_seed(0)
    network, weights, file = PickerNetwork(), tmp_path / "w.safetensors", tmp_path / "picker.onnx"
    train_picker(network, sampler, replace(RECIPE, localisation_steps=6, batch_size=8), weights)
    assert load_file(weights)["answer.weight"].any()
    export([str(weights), f"--output={file}"])

    crops = [sampler.sample(np.random.default_rng(seed)).image for seed in range(3)]
    corners, logits = network.eval()(torch.from_numpy(np.stack(crops)))
    proposals = Picker(file).propose(crops)
    assert proposals.corners == pytest.approx(corners.detach().numpy(), abs=0.1)
    assert proposals.ratings == pytest.approx(logits.sigmoid().detach().numpy(), abs=0.005)
    assert file.stat().st_size < 2.5e6
    with pytest.raises(SystemExit, match="not a file of the picker's weights"):
        export([str(file), f"--output={tmp_path / 'other.onnx'}"])
