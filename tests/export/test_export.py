import shutil
from pathlib import Path

import onnx
import pytest
import torch

from parallel_tracker import Box, Tracker
from parallel_tracker.engines.onnx_runtime import CpuEngine
from parallel_tracker.errors import ModelError
from parallel_tracker.frames import Frame
from parallel_tracker.model import FRAME_GRAPH, SHIPPED_MODEL, TEMPLATE_GRAPH, Model
from parallel_tracker_export.__main__ import main
from parallel_tracker_export.parity import check_parity
from parallel_tracker_training.checkpoint import SHIPPED_CHECKPOINT, Checkpoint
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.network.presets import PRESETS
from tests.recordings import ROOT


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_exports_and_tracks(
    name: str, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    torch.manual_seed(0)
    network = ParallelTracker(PRESETS[name])
    with torch.no_grad():
        # An untrained corner head always points at the centre, which any graph would match.
        for tower in network.corner_head.children():
            tower[-1].weight.mul_(3000)
    Checkpoint(network).save(tmp_path / "weights.safetensors")
    main([str(tmp_path / "weights.safetensors"), f"--output={tmp_path / 'model'}"])

    tracker = Tracker(model=tmp_path / "model")
    *_, (_, result) = tracker.follow(frames[:2], box)
    assert tracker.model.preset == name
    assert 0 < result.confidence < 1
    for file in (TEMPLATE_GRAPH, FRAME_GRAPH):
        content = (tmp_path / "model" / file).read_bytes()
        assert bytes(ROOT) not in content
        graph = onnx.load_from_string(content).graph
        pixels = graph.input[0]
        assert pixels.type.tensor_type.elem_type == onnx.TensorProto.UINT8
        assert {node.op_type for node in graph.node if pixels.name in node.input} == {"Cast"}


def test_the_shipped_model_is_the_shipped_checkpoint() -> None:
    network = Checkpoint.load(SHIPPED_CHECKPOINT).network
    assert check_parity(network, CpuEngine(Model.load(), threads=1)).corner_px < 0.01


@pytest.mark.parametrize(
    ("parameter", "change"),
    [("dense_head.tower.2.bias", 0.6 / 32), ("psh.mlp.5.bias", 1.0), ("norm.bias", torch.nan)],
)
def test_the_check_fails_on_a_small_difference(parameter: str, change: float) -> None:
    network = Checkpoint.load(SHIPPED_CHECKPOINT).network
    network.get_parameter(parameter).data += change
    with pytest.raises(ModelError, match="differs from PyTorch"):
        check_parity(network, CpuEngine(Model.load(), threads=1))


def test_a_failed_export_leaves_the_old_model(tmp_path: Path) -> None:
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    broken = Checkpoint.load(SHIPPED_CHECKPOINT)
    broken.network.norm.bias.data += torch.nan
    broken.save(tmp_path / "broken.safetensors")
    with pytest.raises(SystemExit, match="differs from PyTorch"):
        main([str(tmp_path / "broken.safetensors"), f"--output={folder}"])
    old, new = (
        {f.name: f.read_bytes() for f in each.iterdir()} for each in (SHIPPED_MODEL, folder)
    )
    assert old == new
