"""Lets TensorRT-RTX build a network for Turing GPUs, such as the RTX 20 series.

It has no FP32 matrix product for them. The channel sums would overflow FP16, so each FP32
product is written out instead: a multiplication of all pairs, and a sum over the shared axis.
"""

from __future__ import annotations

from typing import Any

COMPUTE_CAPABILITY = (7, 5)


def replace_fp32_products(api: Any, network: Any) -> None:
    """Change a parsed network in place. `api` is TensorRT's module."""
    for layer in list(network):
        if layer.type == api.LayerType.MATRIX_MULTIPLY and layer.get_input(0).dtype == api.float32:
            # The network gives each layer as its base class, and this is TensorRT's way to cast it.
            layer.__class__ = api.IMatrixMultiplyLayer
            # A layer cannot be removed, but the builder leaves out one whose output is not read.
            _redirect(network, layer.get_output(0), written_out(api, network, layer))


def written_out(api: Any, network: Any, product: Any) -> Any:
    """Add layers that compute what `product` does, and return their output tensor."""
    # [..., M, K] and [..., K, N] become [..., M, K, 1] and [..., 1, K, N].
    left = _with_new_axis(api, network, product.get_input(0), product.op0, at=2)
    right = _with_new_axis(api, network, product.get_input(1), product.op1, at=0)
    pairs = network.add_elementwise(left, right, api.ElementWiseOperation.PROD).get_output(0)
    shared_axis = 1 << (len(pairs.shape) - 2)
    return network.add_reduce(pairs, api.ReduceOperation.SUM, shared_axis, False).get_output(0)


def _with_new_axis(api: Any, network: Any, matrices: Any, operation: Any, at: int) -> Any:
    """`at` counts from the first of the two axes of a matrix."""
    *batch, rows, columns = range(len(matrices.shape))
    is_transposed = operation == api.MatrixOperation.TRANSPOSE
    order = [*batch, columns, rows] if is_transposed else [*batch, rows, columns]
    shape = [matrices.shape[axis] for axis in order]
    shape.insert(len(batch) + at, 1)
    shuffle = network.add_shuffle(matrices)
    shuffle.first_transpose, shuffle.reshape_dims = order, shape
    return shuffle.get_output(0)


def _redirect(network: Any, old: Any, new: Any) -> None:
    """Whatever took the tensor `old` takes `new` from now on."""
    name = old.name
    for layer in list(network):
        for index in range(layer.num_inputs):
            if (given := layer.get_input(index)) is not None and given.name == name:
                layer.set_input(index, new)
    if old.is_network_output:
        network.unmark_output(old)
        old.name, new.name = f"{name} (replaced)", name
        network.mark_output(new)
