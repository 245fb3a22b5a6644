"""Each graph as one CUDA graph: its uploads, TensorRT's kernels and the answer's download."""

from __future__ import annotations

import math
from typing import Any

from parallel_tracker.errors import EngineError
from parallel_tracker.model.engines.tensorrt.cuda import Gpu, Stream
from parallel_tracker.model.engines.tensorrt.library import Library
from parallel_tracker.model.engines.tensorrt.plans import Plans
from parallel_tracker.model.folder import Model
from parallel_tracker.model.graphs import TEMPLATES, public_tensors

TENSORRT = "tensorrt"


class TensorRtEngine:
    name = TENSORRT

    def __init__(self, library: Library, gpu: Gpu, plans: Plans, model: Model, head: str) -> None:
        self.precision, self.head = model.gpu_precision, head
        self._library = library
        self._stream = Stream(gpu)
        tensors = public_tensors(model.search_size, head)
        self.buffers = {name: self._stream.pinned(*kind) for name, kind in tensors.items()}
        self._addresses: dict[str, int] = {}
        self._runtime = library.api.Runtime(library.logger)
        # A CUDA graph points into its context's memory. Each context keeps its plan alive.
        self._contexts: list[Any] = []
        self._graphs = {graph: self._record(plans[graph]) for graph in (*TEMPLATES, head)}

    def run(self, graph: str) -> None:
        self._stream.replay(self._graphs[graph])

    def _record(self, plan: bytes) -> Any:
        stream, addresses = self._stream, self._addresses
        engine = self._runtime.deserialize_cuda_engine(plan)
        if engine is None:
            raise EngineError(f"the engine was not built by {self._library.name} for this GPU")
        context = engine.create_execution_context()
        if context is None:
            raise EngineError("TensorRT could not start the engine; the GPU may be out of memory")
        self._contexts.append(context)
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        for name in names:
            if name not in addresses:
                count = math.prod(engine.get_tensor_shape(name))
                addresses[name] = stream.allocate(count * engine.get_tensor_dtype(name).itemsize)
            context.set_tensor_address(name, addresses[name])

        def enqueue() -> None:
            for name in names:
                if name in self.buffers and name != self.head:
                    stream.upload(addresses[name], self.buffers[name])
            if not context.execute_async_v3(stream.handle):
                raise EngineError("TensorRT could not run the engine; it has logged why")
            if self.head in names:
                stream.download(self.buffers[self.head], addresses[self.head])

        return stream.record(enqueue)
