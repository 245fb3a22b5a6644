"""A checked model folder from a checkpoint."""

from pathlib import Path

from parallel_tracker.model.engines.onnx_runtime import OnnxRuntimeEngine
from parallel_tracker.model.folder import FP16, Model
from parallel_tracker.storage import staged
from parallel_tracker_export.fp16 import convert_to_fp16
from parallel_tracker_export.graphs import heads_of, save, split, trace
from parallel_tracker_export.parity import Disagreement, Parity
from parallel_tracker_training.checkpoint import Checkpoint


def export_model(
    checkpoint: Path, folder: Path, precisions: tuple[str, ...]
) -> dict[str, Disagreement]:
    """A model that is already in `folder` stays as it is unless the new one passes its check."""
    network = Checkpoint.load(checkpoint).network
    parity, graphs, preset = Parity(network), split(trace(network)), network.preset
    checked = {}
    with staged(folder) as draft:
        draft.mkdir()
        model = Model(draft, preset.name, preset.search_size, heads_of(network), precisions)
        for precision in precisions:
            if precision == FP16:
                convert_to_fp16(graphs.values())
            for name, graph in graphs.items():
                save(graph, model.file(name, precision))
            checked[precision] = parity.check(
                [OnnxRuntimeEngine(model, head, precision=precision) for head in model.heads]
            )
        model.write_manifest()
    return checked
