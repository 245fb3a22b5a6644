"""The first GPU through NVIDIA's `cuda-bindings`. The driver API needs no CUDA toolkit."""

from __future__ import annotations

import ctypes
import math
import sys
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.errors import EngineError
from parallel_tracker.model.engines.tensorrt.library import INSTALL

MAX_NAME_BYTES = 256


class Gpu:
    """The first GPU, with the driver API that reaches it."""

    def __init__(self) -> None:
        try:
            # The driver is tried first, so a machine without one loads no large NVIDIA library.
            ctypes.CDLL("libcuda.so.1")
            from cuda.bindings import driver
        except OSError:
            raise EngineError("there is no NVIDIA driver", f"install it, then {INSTALL}") from None
        except ImportError:
            raise EngineError(f"{sys.executable} has no cuda-bindings", INSTALL) from None
        self.api: Any = driver
        checked(driver.cuInit(0))
        self.device = checked(driver.cuDeviceGet(0))
        name = checked(driver.cuDeviceGetName(MAX_NAME_BYTES, self.device))
        self.name: str = name.partition(b"\0")[0].decode()
        attributes = driver.CUdevice_attribute
        major, minor = (
            checked(driver.cuDeviceGetAttribute(attribute, self.device))
            for attribute in (
                attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            )
        )
        self.compute_capability: tuple[int, int] = major, minor


class Stream:
    """One stream in the primary context, and memory that is freed with it."""

    def __init__(self, gpu: Gpu) -> None:
        api = self._api = gpu.api
        # TensorRT uses this context too. It is never released, because at exit TensorRT's
        # objects may be destroyed after this one.
        self._context = checked(api.cuDevicePrimaryCtxRetain(gpu.device))
        self.make_current()
        self._owned = ExitStack()
        weakref.finalize(self, _release, api, self._context, self._owned).atexit = False
        self._stream = checked(api.cuStreamCreate(api.CUstream_flags.CU_STREAM_NON_BLOCKING))
        self._owned.callback(api.cuStreamDestroy, self._stream)
        self.handle = int(self._stream)
        # A thread that waits for a stream keeps a core busy. One that waits for this event sleeps.
        flags = api.CUevent_flags
        sleeping = int(flags.CU_EVENT_BLOCKING_SYNC) | int(flags.CU_EVENT_DISABLE_TIMING)
        self._done = checked(api.cuEventCreate(sleeping))
        self._owned.callback(api.cuEventDestroy, self._done)

    def make_current(self) -> None:
        """CUDA's handles are valid only in a thread that has done this."""
        checked(self._api.cuCtxSetCurrent(self._context))

    def allocate(self, size: int) -> int:
        """The address of `size` bytes on the device."""
        memory = checked(self._api.cuMemAlloc(size))
        self._owned.callback(self._api.cuMemFree, memory)
        return int(memory)

    def pinned(self, shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
        """An array of zeros in page-locked memory, which asynchronous copies need."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        address = int(checked(self._api.cuMemHostAlloc(size, 0)))
        memory = (ctypes.c_ubyte * size).from_address(address)
        # The stream frees this memory, so the array keeps the stream alive.
        memory.owner = self  # type: ignore[attr-defined]
        self._owned.callback(self._api.cuMemFreeHost, address)
        array: NDArray[Any] = np.frombuffer(memoryview(memory), dtype).reshape(shape)
        array.fill(0)
        return array

    def upload(self, address: int, array: NDArray[Any]) -> None:
        checked(self._api.cuMemcpyHtoDAsync(address, array.ctypes.data, array.nbytes, self._stream))

    def download(self, address: int, array: NDArray[Any]) -> None:
        checked(self._api.cuMemcpyDtoHAsync(array.ctypes.data, address, array.nbytes, self._stream))

    def record(self, enqueue: Callable[[], None]) -> Any:
        """A CUDA graph of the work that `enqueue` puts on this stream."""
        api = self._api
        # TensorRT sets itself up in its first run, in ways that cannot be recorded.
        enqueue()
        self._wait()
        only_this_thread = api.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        checked(api.cuStreamBeginCapture(self._stream, only_this_thread))
        try:
            enqueue()
        finally:
            recording = checked(api.cuStreamEndCapture(self._stream))
        self._owned.callback(api.cuGraphDestroy, recording)
        graph = checked(api.cuGraphInstantiate(recording, 0))
        self._owned.callback(api.cuGraphExecDestroy, graph)
        return graph

    def replay(self, graph: Any) -> None:
        checked(self._api.cuGraphLaunch(graph, self._stream))
        self._wait()

    def _wait(self) -> None:
        checked(self._api.cuEventRecord(self._done, self._stream))
        checked(self._api.cuEventSynchronize(self._done))


def find_gpu() -> Gpu | None:
    with suppress(EngineError):
        return Gpu()
    return None


def checked(outcome: tuple[Any, ...]) -> Any:
    """Raise if a driver call failed. Otherwise return its value, if it has one."""
    status, *values = outcome
    if status != 0:
        raise EngineError(f"CUDA failed with {status.name}")
    return values[0] if values else None


def _release(api: Any, context: Any, owned: ExitStack) -> None:
    api.cuCtxSetCurrent(context)
    owned.close()
