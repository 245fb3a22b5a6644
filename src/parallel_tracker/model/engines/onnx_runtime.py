"""ONNX Runtime on the CPU or on CUDA, with every tensor bound once."""

from __future__ import annotations

import os
import sys
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from parallel_tracker.errors import EngineError
from parallel_tracker.model.folder import FP32, Model
from parallel_tracker.model.graphs import TEMPLATES, public_tensors

# ONNX Runtime's wheels report usage to their maker unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime
from onnxruntime import OrtValue

CPU, CUDA = "cpu", "cuda"
PROVIDERS = {CPU: "CPUExecutionProvider", CUDA: "CUDAExecutionProvider"}
INSTALL_CUDA = "pip uninstall -y onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]'"
_TYPES = {"tensor(uint8)": np.uint8, "tensor(float)": np.float32, "tensor(float16)": np.float16}
# It raises each error too, and would log one on every frame.
_FATAL_ONLY = 4


class OnnxRuntimeEngine:
    def __init__(
        self, model: Model, head: str, threads: int = 1, device: str = CPU, precision: str = FP32
    ) -> None:
        self.name, self.precision, self.head = device, precision, head
        tensors = public_tensors(model.search_size, head)
        self.buffers: dict[str, Any] = {name: np.zeros(*kind) for name, kind in tensors.items()}
        # The answer is written straight into its buffer. All else lives on the device.
        self._values = {head: OrtValue.ortvalue_from_numpy(self.buffers[head])}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _FATAL_ONLY
        # Between frames the cores belong to the flight stack.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._graphs = {
                graph: self._load(model, graph, options) for graph in (*TEMPLATES, head)
            }
        except EngineError:
            raise
        except Exception as error:  # Its errors have no narrower base.
            raise self._failure(error) from None

    def run(self, graph: str) -> None:
        session, binding, uploads = self._graphs[graph]
        try:
            for name in uploads:
                self._values[name].update_inplace(self.buffers[name])
            session.run_with_iobinding(binding)
        except Exception as error:
            raise self._failure(error) from None

    def _load(self, model: Model, graph: str, options: Any) -> tuple[Any, Any, list[str]]:
        provider, file = PROVIDERS[self.name], model.file(graph, self.precision)
        # It prints its complaints, where a command's CSV may be going.
        with redirect_stdout(sys.stderr):
            session = onnxruntime.InferenceSession(file, options, [provider])
        # Left to itself it moves to the CPU, when it loads and whenever a run fails.
        session.disable_fallback()
        if provider not in session.get_providers():
            raise EngineError("ONNX Runtime found no GPU, or not CUDA's libraries", INSTALL_CUDA)
        binding = session.io_binding()
        for tensor in session.get_inputs():
            binding.bind_ortvalue_input(tensor.name, self._value(tensor))
        for tensor in session.get_outputs():
            binding.bind_ortvalue_output(tensor.name, self._value(tensor))
        return session, binding, [t.name for t in session.get_inputs() if t.name in self.buffers]

    def _value(self, tensor: Any) -> Any:
        if tensor.name not in self._values:
            self._values[tensor.name] = OrtValue.ortvalue_from_shape_and_type(
                tensor.shape, _TYPES[tensor.type], self.name
            )
        return self._values[tensor.name]

    def _failure(self, error: Exception) -> EngineError:
        return EngineError(f"ONNX Runtime failed on {self.name}: {' '.join(str(error).split())}")


def open_cuda(model: Model, head: str, threads: int) -> OnnxRuntimeEngine:
    if PROVIDERS[CUDA] not in onnxruntime.get_available_providers():
        raise EngineError("this ONNX Runtime has no CUDA", INSTALL_CUDA)
    # From 1.21 it can use the CUDA libraries that pip installed. JetPack's builds may be older.
    if hasattr(onnxruntime, "preload_dlls"):
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
    return OnnxRuntimeEngine(model, head, threads, CUDA, model.gpu_precision)
