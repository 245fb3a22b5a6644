"""A checked model folder from a checkpoint."""

from pathlib import Path
from tempfile import TemporaryDirectory

from parallel_tracker.engines.onnx_runtime import CpuEngine
from parallel_tracker.model import Model
from parallel_tracker_export.graphs import write_graphs
from parallel_tracker_export.parity import Disagreement, check_parity
from parallel_tracker_training.checkpoint import Checkpoint


def export_model(checkpoint: Path, folder: Path) -> Disagreement:
    """A model that is already in `folder` stays as it is unless the new one passes its check."""
    network = Checkpoint.load(checkpoint).network
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as staging:
        model = Model(Path(staging), network.preset.name, precision="fp32")
        write_graphs(network, model.folder)
        model.write_manifest()
        disagreement = check_parity(network, CpuEngine(model, threads=1))
        for file in list(model.folder.iterdir()):
            file.replace(folder / file.name)
    return disagreement
