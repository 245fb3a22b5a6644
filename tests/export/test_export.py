import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx.reference import ReferenceEvaluator

from parallel_tracker import Box, State, Tracker
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import ModelError
from parallel_tracker.model.crops import NEAR_SIZE, SEARCH_SIZES, Window, crop, crop_template
from parallel_tracker.model.engines.onnx_runtime import OnnxRuntimeEngine
from parallel_tracker.model.engines.tensorrt import turing
from parallel_tracker.model.engines.tensorrt.library import Library
from parallel_tracker.model.engines.tensorrt.plans import read_plans
from parallel_tracker.model.folder import FP16, FP32, SHIPPED_MODEL, Model
from parallel_tracker.model.graphs import DENSE, FIRST, PRIOR, SEARCH, SECOND
from parallel_tracker.model.network import prior_map
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker.tools.evaluation.metrics import overlaps
from parallel_tracker_export.__main__ import main
from parallel_tracker_export.parity import Parity, answer
from parallel_tracker_training.checkpoint import SHIPPED_CHECKPOINT, Checkpoint
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.network.presets import ONBOARD, PRESETS
from tests.builders import needs_tensorrt
from tests.export.graph_rules import assert_fp16_with_sums_in_fp32, assert_tensorrt_10_3_takes
from tests.recordings import ROOT, shared_data
from tests.released import released


def assert_graphs_keep_the_rules(model: Model) -> None:
    for file in model.files:
        assert bytes(ROOT) not in file.read_bytes()
        if file.suffix == ".onnx":
            assert_tensorrt_10_3_takes(file)
    for graph in model.graphs:
        assert_fp16_with_sums_in_fp32(model.file(graph, FP16))


@needs_tensorrt
@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_exports_builds_for_tensorrt_and_tracks(
    name: str, frames: list[Frame], box: Box, tmp_path: Path, cache: Path
) -> None:
    torch.manual_seed(0)
    network = ParallelTracker(PRESETS[name])
    with torch.no_grad():
        # An untrained corner head always points at the centre, which any graph would match.
        for tower in network.corner_head.children():
            tower[-1].weight.mul_(1000)
    Checkpoint(network).save(tmp_path / "weights.safetensors")
    main([str(tmp_path / "weights.safetensors"), f"--output={tmp_path / 'model'}", "--engine"])

    tracker = Tracker(model=tmp_path / "model", engine="cpu", mode="paper")
    *_, (_, result) = tracker.follow(frames[:2], box)
    assert tracker.model.preset == name
    assert 0 < result.confidence < 1
    assert_graphs_keep_the_rules(tracker.model)
    (engine,) = cache.rglob("*.engine")
    assert tuple(read_plans(engine, tracker.model)) == tracker.model.graphs
    if Library.find().is_rtx:
        model = tracker.model
        for graph in model.graphs_for(model.heads[0], min(model.search_sizes)).values():
            assert Library.find().build(model.file(graph, FP16), turing.COMPUTE_CAPABILITY)


def test_the_shipped_model_is_the_shipped_checkpoint() -> None:
    parity = Parity(Checkpoint.load(SHIPPED_CHECKPOINT).network, (NEAR_SIZE, *SEARCH_SIZES))
    assert parity.check(Model.load(), FP32).corner_px < 0.01
    assert parity.check(Model.load(), FP16).mean_iou > 0.99
    assert_graphs_keep_the_rules(Model.load())


def test_the_graphs_share_their_weights() -> None:
    model, network = Model.load(), Checkpoint.load(SHIPPED_CHECKPOINT).network
    size = sum(file.stat().st_size for file in model.files if FP32 in file.name)
    assert size < 1.4 * 4 * sum(each.numel() for each in network.parameters())


def test_a_checkpoint_of_format_1_exports_and_finds_what_its_released_folder_does(
    frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    checkpoint = released("training/parallel_tracker_training/checkpoints", tmp_path)
    main([str(checkpoint / "onboard.safetensors"), f"--output={tmp_path / 'new'}", "--no-fp16"])
    found = []
    for folder in (tmp_path / "new", released("src/parallel_tracker/models/onboard", tmp_path)):
        # The released folder gives no appearance vectors.
        tracker = Tracker(model=folder, mode="no-identity")
        *_, (_, result) = tracker.follow(frames[:2], box)
        found.append((*result.box, result.confidence))
        assert result.state is State.TRACKING
    assert found[0] == pytest.approx(found[1], abs=0.01)


def true_fp16_overlap(first: Frame, box: Box, later: Frame, place: Box) -> float:
    """With FP32's box. ONNX Runtime computes most FP16 nodes in FP32 on a CPU; NumPy does not."""
    model = Model.load()
    case = {
        **dict.fromkeys((FIRST, SECOND), crop_template(first.image, box)),
        SEARCH: crop(later.image, Window.search(place, 160)),
        PRIOR: prior_map(160, 0.5),
    }
    values = dict(case)
    for graph in (FIRST, SECOND, model.head_graph(DENSE, 160)):
        run = ReferenceEvaluator(onnx.load(model.file(graph, FP16)))
        outputs = run.run(None, {name: values[name] for name in run.input_names})
        values.update(zip(run.output_names, outputs, strict=True))
    answers = values[DENSE][0], answer(OnnxRuntimeEngine(model, DENSE), case)[0]
    assert answers[0][4] == pytest.approx(answers[1][4], abs=0.02)
    return overlaps(*(np.array([Box.from_corners(*each[:4])]) for each in answers)).item()


def test_true_fp16_arithmetic_gives_the_same_box(frames: list[Frame], box: Box) -> None:
    assert true_fp16_overlap(frames[0], box, frames[3], box) > 0.99


@pytest.mark.slow
def test_fp16_gives_the_same_boxes_on_real_crops() -> None:
    found = []
    for sequence in find_sequences(shared_data("aerial")):
        frames, boxes = list(islice(sequence.frames(), 21)), [Box(*row) for row in sequence.boxes]
        for n in (5, 20):
            if np.isfinite(boxes[n - 1]).all():
                found.append(true_fp16_overlap(frames[0], boxes[0], frames[n], boxes[n - 1]))
    print(f"mean IoU {np.mean(found):.4f}, least {min(found):.4f}, of {len(found)} crops")
    assert np.mean(found) >= 0.95


@pytest.mark.parametrize(
    ("parameter", "change"),
    [("dense_head.tower.2.bias", 0.6 / 32), ("psh.mlp.5.bias", 1.0), ("norm.bias", torch.nan)],
)
def test_the_check_fails_on_a_small_difference(parameter: str, change: float) -> None:
    network = Checkpoint.load(SHIPPED_CHECKPOINT).network
    network.get_parameter(parameter).data += change
    with pytest.raises(ModelError, match="differs from PyTorch"):
        Parity(network, [160]).check(Model.load(), FP32)


def test_an_export_that_overflows_fp16_fails_and_leaves_the_old_model(tmp_path: Path) -> None:
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    network = ParallelTracker(replace(ONBOARD, merge_blocks=1, dense_widths=(), pem="all"))
    network.get_parameter("tpkm.0.output.weight").data[0, 0] = 1e5
    Checkpoint(network).save(tmp_path / "broken.safetensors")
    with pytest.raises(SystemExit, match=r"fp16 export differs from PyTorch.*--no-fp16"):
        main([str(tmp_path / "broken.safetensors"), f"--output={folder}", "--overwrite"])
    with pytest.raises(SystemExit, match="exists; give --overwrite"):
        main([str(tmp_path / "broken.safetensors"), f"--output={folder}"])
    old, new = (
        {f.name: f.read_bytes() for f in each.iterdir()} for each in (SHIPPED_MODEL, folder)
    )
    assert old == new
