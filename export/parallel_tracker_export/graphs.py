"""The network as two ONNX graphs."""

from pathlib import Path

import torch
from torch import Tensor, nn

from parallel_tracker import model
from parallel_tracker.crops import CELL_SIZE, TEMPLATE_SIZE
from parallel_tracker_training.network.model import ParallelTracker

# The first with LayerNormalization in torch's exporter, and within TensorRT 10.3's range.
OPSET = 18


class TemplateSide(nn.Module):
    """Runs only when a template changes."""

    def __init__(self, network: ParallelTracker) -> None:
        super().__init__()
        self.network = network

    def forward(self, templates: Tensor) -> list[Tensor]:
        return self.network.encode_templates(templates)


class FrameSide(nn.Module):
    """Runs on every frame, from the uint8 crop to each head's box and its confidence."""

    def __init__(self, network: ParallelTracker) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, search: Tensor, memory: list[Tensor], motion_prior: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        corners, logits = self.network(search, memory, motion_prior)
        return corners, logits.sigmoid()


def write_graphs(network: ParallelTracker, folder: Path) -> None:
    templates = torch.zeros(2, TEMPLATE_SIZE, TEMPLATE_SIZE, 4, dtype=torch.uint8)
    with torch.no_grad():
        memory = [tensor.contiguous() for tensor in network.encode_templates(templates)]
    memory_names = [f"memory_{index}" for index in range(len(memory))]
    _write(
        TemplateSide(network),
        (templates,),
        [model.TEMPLATES_INPUT],
        memory_names,
        folder / model.TEMPLATE_GRAPH,
    )

    size = network.preset.search_size
    inputs: list[object] = [torch.zeros(1, size, size, 3, dtype=torch.uint8), memory]
    names = [model.SEARCH_INPUT, *memory_names]
    if network.dense_head is not None:
        inputs.append(torch.zeros(1, (size // CELL_SIZE) ** 2))
        names.append(model.PRIOR_INPUT)
    outputs = list(model.FRAME_OUTPUTS)
    _write(FrameSide(network), tuple(inputs), names, outputs, folder / model.FRAME_GRAPH)


def _write(
    side: nn.Module, example: tuple[object, ...], inputs: list[str], outputs: list[str], path: Path
) -> None:
    program = torch.onnx.export(
        side.eval(),
        example,
        input_names=inputs,
        output_names=outputs,
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    # The exporter notes a stack trace on each node, with this machine's paths in it.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.save(path, external_data=False)
