"""From the `engine` setting to an engine that works."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path

from parallel_tracker.errors import EngineError, SettingError
from parallel_tracker.model.engines import Engine
from parallel_tracker.model.engines.onnx_runtime import CPU, CUDA, OnnxRuntimeEngine, open_cuda
from parallel_tracker.model.engines.self_check import warm_up
from parallel_tracker.model.engines.tensorrt import TENSORRT, open_cached, open_file
from parallel_tracker.model.engines.tensorrt.cache import NotBuiltError
from parallel_tracker.model.folder import Model

AUTO = "auto"
# The engines are tried in this order, which is fastest first.
GPU_ENGINES = (TENSORRT, CUDA)
ENGINES = (*GPU_ENGINES, CPU)
CHOICES = f"{', '.join((AUTO, *ENGINES))} or a TensorRT engine file"

log = logging.getLogger(__name__)


def choose_engine(
    name: str, model: Model, head: str, search_size: int, threads: int, may_build: bool = True
) -> Engine:
    """The engine of that name or an error; for `auto`, the fastest that works. Logs why.

    Without `may_build`, raises `NotBuiltError` in place of minutes spent building for TensorRT.
    """
    if threads < 1:
        raise SettingError(f"threads must be at least 1, not {threads}")
    gpu_size = model.search_size(search_size, on_gpu=True)
    openers: dict[str, Callable[[], Engine]] = {
        TENSORRT: lambda: open_cached(model, head, gpu_size, may_build),
        CUDA: lambda: open_cuda(model, head, gpu_size, threads),
    }
    if name not in (AUTO, *ENGINES):
        if not (file := Path(name).expanduser()).is_file():
            raise SettingError(f"there is no engine {name!r}; choose from {CHOICES}")
        openers[name] = lambda: open_file(file, model, head, gpu_size)
    wanted = {each: opener for each, opener in openers.items() if name in (AUTO, each)}
    cpu = OnnxRuntimeEngine(model, head, search_size, threads)
    return first_that_works(wanted, cpu, name != AUTO)


def first_that_works(
    candidates: dict[str, Callable[[], Engine]], cpu: Engine, by_name: bool
) -> Engine:
    """A candidate must agree with the CPU. Unless it was asked for by name, it must be faster."""
    on_cpu = warm_up(cpu)
    chosen, seconds, passed_over = cpu, on_cpu.seconds, []
    for name, opener in candidates.items():
        try:
            engine, reference = opener(), on_cpu
            if engine.search_size != cpu.search_size:
                reference = warm_up(OnnxRuntimeEngine(cpu.model, cpu.head, engine.search_size))
            trial = warm_up(engine, reference)
            if not by_name and trial.seconds > reference.seconds:
                raise EngineError(f"it is slower than the CPU, at {trial.seconds * 1e3:.1f} ms")
        except NotBuiltError:
            raise
        except Exception as failure:  # NVIDIA's bindings raise errors of many kinds.
            error = failure if isinstance(failure, EngineError) else EngineError(repr(failure))
            if by_name:
                raise EngineError(
                    f"engine {name} cannot run: {error.cause}", error.install
                ) from None
            passed_over.append(f" Not {name}: {error.cause}.")
        else:
            chosen, seconds = engine, trial.seconds
            break
    why = "as asked" if by_name else "the fastest that works here"
    log.info(
        "engine %s in %s, %s (%.1f ms a look at %d px).%s",
        *(
            chosen.name,
            chosen.precision,
            why,
            seconds * 1e3,
            chosen.search_size,
            "".join(passed_over),
        ),
    )
    return chosen
