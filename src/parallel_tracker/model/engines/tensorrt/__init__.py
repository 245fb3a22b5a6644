"""TensorRT 10, 11 and TensorRT-RTX, through one strongly typed path."""

from __future__ import annotations

from pathlib import Path

from parallel_tracker.model.engines import Engine
from parallel_tracker.model.engines.tensorrt.cache import cache_file, load_or_build
from parallel_tracker.model.engines.tensorrt.cuda import Gpu
from parallel_tracker.model.engines.tensorrt.engine import TENSORRT, TensorRtEngine
from parallel_tracker.model.engines.tensorrt.library import Library
from parallel_tracker.model.engines.tensorrt.plans import Plans, read_plans
from parallel_tracker.model.folder import Model

__all__ = ["TENSORRT", "open_cached", "open_file"]


def open_cached(model: Model, head: str, search_size: int, may_build: bool) -> Engine:
    gpu, library = Gpu(), Library.find()

    def load(plans: Plans) -> Engine:
        return TensorRtEngine(library, gpu, plans, model, head, search_size)

    return load_or_build(cache_file(model, library, gpu), model, load, may_build)


def open_file(file: Path, model: Model, head: str, search_size: int) -> Engine:
    plans, gpu = read_plans(file, model), Gpu()
    return TensorRtEngine(Library.find(), gpu, plans, model, head, search_size)
