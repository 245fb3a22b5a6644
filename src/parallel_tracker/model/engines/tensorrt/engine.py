"""Each graph as one CUDA graph: the crop's upload, TensorRT's kernels and the download."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy.typing import NDArray

from parallel_tracker.errors import EngineError
from parallel_tracker.model.engines.tensorrt.cuda import Gpu, Stream
from parallel_tracker.model.engines.tensorrt.library import Library
from parallel_tracker.model.engines.tensorrt.plans import Plans
from parallel_tracker.model.folder import Model
from parallel_tracker.model.graphs import CROP_INPUTS, Tensors

TENSORRT = "tensorrt"


class _Buffer(NamedTuple):
    """A tensor's place on the device, and the pinned memory that it is copied through."""

    address: int
    host: NDArray[Any]


class _Graph(NamedTuple):
    recording: Any
    inputs: dict[str, _Buffer]
    outputs: dict[str, _Buffer]


class TensorRtEngine:
    """The `tensorrt` engine. A target's memory stays on the GPU until another replaces it."""

    name = TENSORRT

    def __init__(
        self, library: Library, gpu: Gpu, plans: Plans, model: Model, head: str, search_size: int
    ) -> None:
        self.precision, self.model = model.gpu_precision, model
        self.head, self.search_size = head, search_size
        self._library = library
        self._stream = Stream(gpu)
        # By name and shape, since two graphs may take search regions of different sizes.
        self._buffers: dict[tuple[str, tuple[int, ...]], _Buffer] = {}
        # For each tensor of a memory, the array whose values the device holds now.
        self._on_device: Tensors = {}
        self._runtime = library.api.Runtime(library.logger)
        # A CUDA graph uses its execution context's memory and weights, so the contexts are kept.
        self._contexts: list[Any] = []
        graphs = model.graphs_for(head, search_size)
        self._graphs = {name: self._record(plans[graph]) for name, graph in graphs.items()}

    def run(self, graph: str, tensors: Tensors) -> Tensors:
        recording, inputs, outputs = self._graphs[graph]
        # If this run fails, nothing is known about what is on the device.
        on_device, self._on_device = self._on_device, {}
        self._stream.make_current()
        for name, (address, host) in inputs.items():
            if name in CROP_INPUTS:
                host[:] = tensors[name]
            elif on_device.get(name) is not tensors[name]:
                host[:] = on_device[name] = tensors[name]
                self._stream.upload(address, host)
        self._stream.replay(recording)
        results = {name: buffer.host.copy() for name, buffer in outputs.items()}
        self._on_device = on_device | results
        return results

    def _record(self, plan: bytes) -> _Graph:
        stream, buffers = self._stream, self._buffers
        engine = self._runtime.deserialize_cuda_engine(plan)
        if engine is None:
            raise EngineError(f"the engine was not built by {self._library.name} for this GPU")
        context = engine.create_execution_context()
        if context is None:
            raise EngineError("TensorRT could not start the engine; the GPU may be out of memory")
        self._contexts.append(context)
        inputs: dict[str, _Buffer] = {}
        outputs: dict[str, _Buffer] = {}
        for name in map(engine.get_tensor_name, range(engine.num_io_tensors)):
            shape = tuple(engine.get_tensor_shape(name))
            if (name, shape) not in buffers:
                host = stream.pinned(shape, self._library.api.nptype(engine.get_tensor_dtype(name)))
                buffers[name, shape] = _Buffer(stream.allocate(host.nbytes), host)
            if not context.set_tensor_address(name, buffers[name, shape].address):
                raise EngineError(f"TensorRT refused the memory for {name}; it has logged why")
            is_input = engine.get_tensor_mode(name) == self._library.api.TensorIOMode.INPUT
            (inputs if is_input else outputs)[name] = buffers[name, shape]

        def enqueue() -> None:
            for name, buffer in inputs.items():
                if name in CROP_INPUTS:
                    stream.upload(*buffer)
            if not context.execute_async_v3(stream.handle):
                raise EngineError("TensorRT could not run the engine; it has logged why")
            for buffer in outputs.values():
                stream.download(*buffer)

        return _Graph(stream.record(enqueue), inputs, outputs)
