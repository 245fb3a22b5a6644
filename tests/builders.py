import platform

import pytest

from parallel_tracker.model.engines.tensorrt.cuda import find_gpu

needs_tensorrt = pytest.mark.skipif(
    platform.machine() != "x86_64" and find_gpu() is None,
    reason="only TensorRT-RTX builds without a GPU, and it is for x86-64",
)
