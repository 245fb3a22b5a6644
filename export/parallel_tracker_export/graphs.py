"""The network as ONNX graphs, split by how often each part has to run."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir
import torch
from onnx.utils import Extractor
from onnxscript.optimizer import optimize
from torch import Tensor, nn

from parallel_tracker.model import graphs as names
from parallel_tracker_training.network.model import ParallelTracker

# The first with LayerNormalization in torch's exporter, and within TensorRT 10.3's range.
OPSET = 18


class WholePass(nn.Module):
    """From the uint8 crops to each head's answer [5]: four corners and PSH's score."""

    def __init__(self, network: ParallelTracker) -> None:
        super().__init__()
        self.network = network

    def forward(self, first: Tensor, second: Tensor, search: Tensor, prior: Tensor) -> list[Tensor]:
        network = self.network
        # TensorRT 10.3 can do nothing with uint8 but cast it.
        first, second, search = (crop.float()[None] for crop in (first, second, search))
        cells, masks = zip(network.embed(first), network.embed(second), strict=True)
        memory = network.remember(cells[0], cells[1], torch.stack(masks, 1))
        return [each[0, 0, :5] for each in network(search, memory, prior.flatten()[None])]


def heads_of(network: ParallelTracker) -> tuple[str, ...]:
    return (names.CORNER,) if network.dense_head is None else (names.DENSE, names.CORNER)


def trace(network: ParallelTracker) -> onnx.ModelProto:
    """One FP32 graph of the whole pass. Its outputs are named after the heads."""
    *inputs, _ = names.public_tensors(network.preset.search_size, names.CORNER).items()
    example = {name: torch.from_numpy(np.zeros(*kind)) for name, kind in inputs}
    program = torch.onnx.export(
        WholePass(network).eval(),
        tuple(example.values()),
        input_names=list(example),
        output_names=heads_of(network),
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    return program.model_proto


def split(whole: onnx.ModelProto) -> dict[str, ir.Model]:
    """Each node goes to the graph of the most often changing input that it depends on."""
    first, second, frame = range(1, 4)
    # Constants are at 0, and are copied into each graph that needs them.
    level = {names.FIRST: first, names.SECOND: second, names.SEARCH: frame, names.PRIOR: frame}
    kept: dict[str, None] = {}
    for node in whole.graph.node:
        highest = max((level.get(name, 0) for name in node.input), default=0)
        level.update(dict.fromkeys(node.output, highest))
        kept.update({name: None for name in node.input if 0 < level.get(name, 0) < highest})

    extractor = Extractor(whole)

    def extract(own: int, given: list[str], outputs: list[str]) -> ir.Model:
        inputs = [*given, *(name for name in kept if level[name] < own)]
        part = ir.from_proto(extractor.extract_model(inputs, outputs))
        # Only now that no two layers share weights can batch norms be folded into them.
        optimize(part, input_size_limit=sys.maxsize, output_size_limit=sys.maxsize)
        for unused in [value for value in part.graph.inputs if not value.uses()]:
            part.graph.inputs.remove(unused)
        return part

    graphs = {
        name: extract(own, [name], [each for each in kept if level[each] == own])
        for name, own in ((names.FIRST, first), (names.SECOND, second))
    }
    for head in whole.graph.output:
        graphs[head.name] = extract(frame, [names.SEARCH, names.PRIOR], [head.name])
    return graphs


def save(model: ir.Model, path: Path) -> None:
    proto = ir.to_proto(model)
    # The exporter notes a stack trace on each node, with this machine's paths in it.
    for node in proto.graph.node:
        node.ClearField("metadata_props")
    proto.graph.ClearField("value_info")
    onnx.save(proto, path)
