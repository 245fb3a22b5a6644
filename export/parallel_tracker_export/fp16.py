"""Converts graphs to FP16. Each node states its precision, so an engine runs what was checked."""

from collections.abc import Iterable

import numpy as np
import onnx_ir as ir
from onnx_ir.passes.common import RemoveUnusedNodesPass

from parallel_tracker_training.network.layers import ChannelSums

FP32, FP16 = ir.DataType.FLOAT, ir.DataType.FLOAT16
# These take most of the time, so they are FP16. Only the channel sums, which overflow it, are not.
PRODUCTS = {"Conv", "Gemm", "MatMul"}
# These are FP16 if all their inputs are. Every other operator is FP32, which covers the norms'
# statistics, what follows the channel sums, the heads' expectations and the outputs.
FOLLOWERS = {
    *("Add", "Mul", "BatchNormalization", "Relu", "HardSwish", "HardSigmoid"),
    *("Concat", "Expand", "Reshape", "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"),
}


def convert_to_fp16(models: Iterable[ir.Model]) -> None:
    """Change FP32 graphs, given in the order that they run. Public tensors keep their types."""
    kept: dict[str | None, ir.TypeProtocol | None] = {}
    for model in models:
        for value in model.graph.inputs:
            value.type = kept.get(value.name, value.type)
        _convert(model.graph)
        RemoveUnusedNodesPass()(model)
        kept.update({value.name: value.type for value in model.graph.outputs})


def _convert(graph: ir.Graph) -> None:
    converted: dict[tuple[ir.Value, ir.DataType], ir.Value] = {}
    for node in list(graph):
        wanted = FP16 if _can_be_fp16(node) else FP32
        for index, value in enumerate(node.inputs):
            if value is not None and value.dtype in (FP32, FP16) and value.dtype != wanted:
                if (value, wanted) not in converted:
                    converted[value, wanted] = _converted(graph, value, wanted, before=node)
                node.replace_input_with(index, converted[value, wanted])
        for output in node.outputs:
            if output.dtype == FP32:
                output.type = ir.TensorType(wanted)


def _can_be_fp16(node: ir.Node) -> bool:
    if node.op_type in PRODUCTS:
        return ChannelSums.__name__ not in node.metadata_props.get(
            "pkg.torch.onnx.class_hierarchy", ""
        )
    readers = {reader.op_type for reader in node.successors()}
    # A softmax between two products is attention, which TensorRT fuses into one kernel.
    follows = node.op_type in FOLLOWERS or (node.op_type == "Softmax" and readers <= PRODUCTS)
    given = {each.dtype for each in node.inputs if each is not None and not each.is_initializer()}
    return follows and FP16 in given and FP32 not in given


def _converted(graph: ir.Graph, value: ir.Value, to: ir.DataType, before: ir.Node) -> ir.Value:
    result = ir.Value(
        name=f"{value.name}_{to.name.lower()}", shape=value.shape, type=ir.TensorType(to)
    )
    if value.is_initializer() and value.const_value is not None:
        # A weight past FP16's range becomes infinite, and fails the parity check.
        with np.errstate(over="ignore"):
            result.const_value = ir.tensor(value.const_value.numpy().astype(to.numpy()))
        graph.register_initializer(result)
    else:
        graph.insert_before(before, ir.node("Cast", [value], {"to": int(to)}, outputs=[result]))
    return result
