"""The network as ONNX graphs, split by how often each part has to run."""

import sys
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import onnx
import onnx_ir as ir
import torch
from onnx.external_data_helper import set_external_data
from onnx.utils import Extractor
from onnxscript.optimizer import optimize
from torch import Tensor, nn

from parallel_tracker.model.crops import CELL_SIZE, NEAR_SIZE, TEMPLATE_SIZE
from parallel_tracker.model.graphs import CORNER, DENSE, FIRST, NEAR, PRIOR, SEARCH, SECOND
from parallel_tracker_training.network.model import ParallelTracker

# This is the first opset in which torch exports LayerNormalization, and TensorRT 10.3 reads it.
OPSET = 18
# Smaller constants, such as shapes, stay in their graph, where shape inference can read them.
MIN_SHARED_BYTES = 1024
# Each shared weight starts on a multiple of this, as vector instructions prefer.
ALIGNMENT_BYTES = 64


class WholePass(nn.Module):
    """From two templates, and a crop and a prior for each search size, to the candidates."""

    def __init__(self, network: ParallelTracker) -> None:
        super().__init__()
        self.network = network

    def forward(self, first: Tensor, second: Tensor, *looks: Tensor) -> list[Tensor]:
        """For each search size and then each head, [K, 5 + D]."""
        network = self.network
        # TensorRT 10.3 can do nothing with uint8 but cast it.
        cells, masks = zip(*(network.embed(t.float()[None]) for t in (first, second)), strict=True)
        memory = network.remember(cells[0], cells[1], torch.stack(masks, 1))
        return [
            candidates[0]
            for search, prior in zip(looks[::2], looks[1::2], strict=True)
            for candidates in network(search.float()[None], memory, prior.flatten()[None])
        ]


def heads_of(network: ParallelTracker) -> tuple[str, ...]:
    return (CORNER,) if network.dense_head is None else (DENSE, CORNER)


def trace(network: ParallelTracker, search_sizes: Sequence[int]) -> onnx.ModelProto:
    """One FP32 graph of the whole pass. A tensor that belongs to a size is named `NAME.SIZE`."""
    template = TEMPLATE_SIZE, TEMPLATE_SIZE, 4
    example = {name: torch.zeros(template, dtype=torch.uint8) for name in (FIRST, SECOND)}
    for size in search_sizes:
        example[f"{SEARCH}.{size}"] = torch.zeros(size, size, 3, dtype=torch.uint8)
        example[f"{PRIOR}.{size}"] = torch.zeros(size // CELL_SIZE, size // CELL_SIZE)
    program = torch.onnx.export(
        WholePass(network).eval(),
        tuple(example.values()),
        input_names=list(example),
        output_names=[f"{head}.{size}" for size, head in product(search_sizes, heads_of(network))],
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    return program.model_proto


def split(whole: onnx.ModelProto) -> dict[str, ir.Model]:
    """Each node goes to the graph of the most often changing input that it depends on."""
    first, second, frame = range(1, 4)
    # Constants are at level 0, and are copied into each graph that needs them.
    level = {each.name: frame for each in whole.graph.input} | {FIRST: first, SECOND: second}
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
        for name, own in ((FIRST, first), (SECOND, second))
    }
    for output in whole.graph.output:
        head, size = output.name.split(".")
        plain_names = {f"{name}.{size}": name for name in (SEARCH, PRIOR, head)}
        is_near = int(size) == NEAR_SIZE
        if is_near and head != DENSE:
            continue
        part = extract(frame, list(plain_names)[:2], [output.name])
        graphs[NEAR if is_near else output.name] = part
        for value in (*part.graph.inputs, *part.graph.outputs):
            value.name = plain_names.get(value.name or "", value.name)
    return graphs


def save(graphs: Iterable[tuple[Path, ir.Model]], weights_file: Path) -> None:
    """Write each graph to its file. A weight goes to `weights_file` once, however many use it."""
    offsets: dict[bytes, int] = {}
    with weights_file.open("wb") as weights:
        for path, graph in graphs:
            proto = ir.to_proto(graph)
            # The exporter notes a stack trace on each node, with this machine's paths in it.
            for node in proto.graph.node:
                node.ClearField("metadata_props")
            proto.graph.ClearField("value_info")
            for tensor in proto.graph.initializer:
                if len(data := tensor.raw_data) >= MIN_SHARED_BYTES:
                    if data not in offsets:
                        offsets[data] = weights.tell()
                        weights.write(data + bytes(-len(data) % ALIGNMENT_BYTES))
                    set_external_data(tensor, weights_file.name, offsets[data], len(data))
                    tensor.ClearField("raw_data")
            onnx.save(proto, path)
