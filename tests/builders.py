import platform
from importlib.util import find_spec

import pytest

from parallel_tracker.model.engines.tensorrt.cuda import find_gpu
from parallel_tracker.model.engines.tensorrt.library import FULL

needs_tensorrt = pytest.mark.skipif(
    platform.machine() != "x86_64" and find_gpu() is None,
    reason="only TensorRT-RTX builds without a GPU, and it is for x86-64",
)
needs_tensorrt_rtx = pytest.mark.skipif(
    platform.machine() != "x86_64" or find_spec(FULL) is not None,
    reason="needs TensorRT-RTX, which is for x86-64 and gives way to the full TensorRT",
)
