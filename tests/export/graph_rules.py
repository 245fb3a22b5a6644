"""What TensorRT 10.3 takes, from its ONNX parser's operator table, and what must stay FP32."""

from pathlib import Path

import onnx
from onnx import TensorProto

FLOATS = {TensorProto.FLOAT, TensorProto.FLOAT16}
FLOAT_ONLY = {"AveragePool", "Clip", "Conv", "Gemm", "HardSigmoid", "HardSwish", "MatMul"}
FLOAT_ONLY |= {"BatchNormalization", "LayerNormalization", "Sigmoid", "Softmax", "MaxPool"}
# The inputs that must be constants, by position.
CONSTANT_INPUTS = {
    **dict.fromkeys(("ReduceL2", "ReduceMax", "ReduceMean", "ReduceSum"), (1,)),
    **dict.fromkeys(("Expand", "Reshape", "Split", "Squeeze", "Unsqueeze"), (1,)),
    "Slice": (1, 2, 3, 4),
    "Conv": (1, 2),
    "TopK": (1,),
}
OTHERS = {"Abs", "Add", "ArgMax", "Cast", "Concat", "Div", "Gather", "GatherND", "Greater"}
OTHERS |= {"Mul", "Relu", "Sub", "Transpose", "Where", "And", "Not"}


def typed_graph(file: Path) -> tuple[onnx.ModelProto, dict[str, int]]:
    """Strict inference fails where a node mixes types, as a strongly typed network does."""
    model = onnx.shape_inference.infer_shapes(onnx.load(file), check_type=True, strict_mode=True)
    values = [*model.graph.input, *model.graph.value_info, *model.graph.output]
    for value in values:
        assert all(side.dim_value for side in value.type.tensor_type.shape.dim), value.name
        assert len(value.type.tensor_type.shape.dim) <= 8
    types = {value.name: value.type.tensor_type.elem_type for value in values}
    return model, types | {each.name: each.data_type for each in model.graph.initializer}


def assert_tensorrt_10_3_takes(file: Path) -> None:
    model, types = typed_graph(file)
    ((domain, opset),) = [(each.domain, each.version) for each in model.opset_import]
    assert (domain, model.functions) == ("", [])
    assert 17 <= opset <= 20
    assert set(types.values()) <= {*FLOATS, TensorProto.UINT8, TensorProto.INT64, TensorProto.BOOL}
    constants = {each.name for each in model.graph.initializer}
    for node in model.graph.node:
        given = {types[name] for name in node.input if name}
        # No Resize is among these, and so no cubic one.
        assert node.op_type in {*FLOAT_ONLY, *CONSTANT_INPUTS, *OTHERS}
        assert TensorProto.UINT8 not in given or node.op_type == "Cast", node.name
        assert node.op_type not in FLOAT_ONLY or given <= FLOATS, node.name
        for index in CONSTANT_INPUTS.get(node.op_type, ()):
            assert set(node.input[index : index + 1]) <= constants, node.name


def assert_fp16_with_sums_in_fp32(file: Path) -> None:
    model, types = typed_graph(file)
    shapes = {
        v.name: v.type.tensor_type.shape.dim for v in (*model.graph.value_info, *model.graph.output)
    }
    for node in model.graph.node:
        output = node.output[0]
        if node.op_type in ("LayerNormalization", "ReduceL2", "ReduceSum", "Sigmoid"):
            assert types[output] == TensorProto.FLOAT, node.name
        if node.op_type in ("Conv", "MatMul"):
            sides = [side.dim_value for side in shapes[output]]
            # Channel sums are the one product that is as wide as a head both ways.
            is_sum = node.op_type == "MatMul" and sides[-2:] in ([48, 48], [32, 32])
            assert types[output] == (TensorProto.FLOAT if is_sum else TensorProto.FLOAT16), (
                node.name
            )
