"""`python -m parallel_tracker_export.picker`: the picker's weights as one ONNX file."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from parallel_tracker.io.writers import check_outputs
from parallel_tracker.model.picker import CORNERS, CROP_SIZE, CROPS, RATINGS
from parallel_tracker.tools.cli.running import add_overwrite_option, reported_errors
from parallel_tracker_export.graphs import OPSET
from parallel_tracker_training.picker.network import PickerNetwork, load_picker_network

# Weights with at least this many numbers are stored as FP16, which halves the file.
HALVED_FROM = 2048


class _Rated(nn.Module):
    def __init__(self, network: PickerNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        corners, logits = self.network(crops)
        return corners, logits.sigmoid()


def export_picker(network: PickerNetwork, file: Path) -> None:
    """The graph takes any number of crops, and computes in FP32."""
    program = torch.onnx.export(
        _Rated(network).eval(),
        (torch.zeros(2, CROP_SIZE, CROP_SIZE, 3, dtype=torch.uint8),),
        input_names=[CROPS],
        output_names=[CORNERS, RATINGS],
        dynamic_shapes=[{0: "crops"}],
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    _halve_weights(program.model.graph)
    # The exporter notes each node's line of source, with the paths of this machine.
    ClearMetadataAndDocStringPass()(program.model)
    ir.save(program.model, file)


def _halve_weights(graph: ir.Graph) -> None:
    for name, weight in list(graph.initializers.items()):
        numbers = weight.const_value
        if (
            numbers is not None
            and weight.dtype == ir.DataType.FLOAT
            and numbers.size >= HALVED_FROM
        ):
            half = ir.val(f"{name}_half", const_value=ir.tensor(numbers.numpy().astype(np.float16)))
            graph.register_initializer(half)
            cast = ir.node("Cast", [half], {"to": int(ir.DataType.FLOAT)})
            graph.insert_before(graph.node(0), cast)
            weight.replace_all_uses_with(cast.outputs[0])
            del graph.initializers[name]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m parallel_tracker_export.picker")
    parser.add_argument("weights", type=Path, help="a .safetensors file from the picker's training")
    parser.add_argument("--output", type=Path, required=True, help="the .onnx file to write")
    add_overwrite_option(parser)
    arguments = parser.parse_args(argv)

    # The exporter warns of each optimisation that it passes over.
    logging.disable(logging.WARNING)
    with reported_errors(parser.prog):
        check_outputs([arguments.output], [arguments.weights], overwrite=arguments.overwrite)
        export_picker(load_picker_network(arguments.weights), arguments.output)
        print(f"wrote {arguments.output}")


if __name__ == "__main__":
    main()
