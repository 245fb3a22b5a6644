"""Building for compute capability 7.5, which TensorRT-RTX does without a GPU."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

from parallel_tracker.errors import EngineError
from parallel_tracker.model.engines.tensorrt import turing
from parallel_tracker.model.engines.tensorrt.library import Library
from parallel_tracker.model.engines.tensorrt.plans import read_plans
from parallel_tracker.model.folder import FP16, FP32, SHIPPED_MODEL, Model
from parallel_tracker.tools.cli.main import main
from tests.builders import needs_tensorrt_rtx
from tests.released import released

pytestmark = needs_tensorrt_rtx


@pytest.mark.parametrize("is_format_2", [False, True])
def test_every_graph_builds(is_format_2: bool, tmp_path: Path) -> None:
    old = "src/parallel_tracker/models/onboard"
    folder = released(old, tmp_path) if is_format_2 else SHIPPED_MODEL
    main(["engine", "--turing", f"--model={folder}", f"--output={tmp_path / 'turing.engine'}"])
    plans = read_plans(tmp_path / "turing.engine", Model.load(folder))
    assert all(len(plan) > 10**5 for plan in plans.values())


def test_a_graph_that_is_all_fp32_builds() -> None:
    assert Library.find().build(Model.load().file("dense.160", FP32), turing.COMPUTE_CAPABILITY)


def test_a_failed_build_logs_why_and_keeps_standard_output_clean(
    monkeypatch: pytest.MonkeyPatch, caplog: pytest.LogCaptureFixture, capfd: pytest.CaptureFixture
) -> None:
    if Library.find().api.__version__.startswith(("1.4.", "1.5.", "1.6.")):
        pytest.skip("needs TensorRT-RTX 1.7, which is known to refuse FP32 products as it builds")
    monkeypatch.setattr(turing, "replace_fp32_products", lambda *_: None)
    with pytest.raises(EngineError, match="could not build"):
        Library.find().build(Model.load().file("second", FP16), turing.COMPUTE_CAPABILITY)
    assert "GEMM" in caplog.text
    assert not capfd.readouterr().out


def test_an_engine_for_turing_is_never_put_in_the_cache() -> None:
    with pytest.raises(SystemExit, match="--turing needs --output"):
        main(["engine", "--turing"])


def evaluate(api: Any, network: Any, values: dict[str, np.ndarray]) -> np.ndarray:
    """The network's output, with NumPy doing what TensorRT documents for each new layer."""
    for layer in network:
        given = [values[layer.get_input(index).name] for index in range(layer.num_inputs)]
        if layer.type == api.LayerType.SHUFFLE:
            layer.__class__ = api.IShuffleLayer
            order = [layer.first_transpose[axis] for axis in range(given[0].ndim)]
            value = given[0].transpose(order).reshape(tuple(layer.reshape_dims))
        elif layer.type == api.LayerType.ELEMENTWISE:
            layer.__class__ = api.IElementWiseLayer
            assert layer.op == api.ElementWiseOperation.PROD
            value = given[0] * given[1]
        elif layer.type == api.LayerType.REDUCE:
            layer.__class__ = api.IReduceLayer
            assert layer.op == api.ReduceOperation.SUM
            value = given[0].sum(layer.axes.bit_length() - 1, keepdims=layer.keep_dims)
        else:
            continue
        assert value.shape == tuple(layer.get_output(0).shape)
        values[layer.get_output(0).name] = value
    return values[network.get_output(0).name]


@pytest.mark.parametrize("right_turned", [False, True])
@pytest.mark.parametrize("left_turned", [False, True])
def test_the_written_out_product_is_the_product(left_turned: bool, right_turned: bool) -> None:
    library, random = Library.find(), np.random.default_rng(0)
    api, builder = library.api, library.api.Builder(library.logger)
    network = builder.create_network(1 << int(api.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    left, right = random.normal(size=(2, 3, 4, 5)), random.normal(size=(1, 3, 5, 6))
    values, operands = {}, []
    for name, matrices, is_turned in (("left", left, left_turned), ("right", right, right_turned)):
        values[name] = matrices.swapaxes(2, 3) if is_turned else matrices
        operation = api.MatrixOperation.TRANSPOSE if is_turned else api.MatrixOperation.NONE
        operands += network.add_input(name, api.float32, values[name].shape), operation
    product = network.add_matrix_multiply(*operands).get_output(0)
    product.name = "product"
    network.mark_output(product)
    turing.replace_fp32_products(api, network)
    assert (network.num_outputs, network.get_output(0).name) == (1, "product")
    assert evaluate(api, network, values) == pytest.approx(left @ right)
