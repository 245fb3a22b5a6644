"""A checked model folder from a checkpoint."""

from pathlib import Path

from parallel_tracker.engines.onnx_runtime import CpuEngine
from parallel_tracker.model import Model
from parallel_tracker.outputs.staging import staged
from parallel_tracker_export.graphs import write_graphs
from parallel_tracker_export.parity import Disagreement, check_parity
from parallel_tracker_training.checkpoint import Checkpoint


def export_model(checkpoint: Path, folder: Path) -> Disagreement:
    """A model that is already in `folder` stays as it is unless the new one passes its check."""
    network = Checkpoint.load(checkpoint).network
    with staged(folder) as draft:
        draft.mkdir()
        model = Model(draft, network.preset.name, "fp32", network.preset.search_size)
        write_graphs(network, model.folder)
        model.write_manifest()
        return check_parity(network, CpuEngine(model, threads=1))
