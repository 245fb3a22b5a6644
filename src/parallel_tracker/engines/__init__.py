"""Engines run a model's two graphs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.engines.onnx_runtime import CpuEngine
from parallel_tracker.errors import SettingError
from parallel_tracker.frames import Image
from parallel_tracker.model import Model


class Engine(Protocol):
    name: str

    def set_templates(self, first: Image, online: Image) -> None:
        """Run the template side on two [128, 128, 4] templates, and keep what it gives."""

    def locate(
        self, search: Image, motion_prior: NDArray[np.float32]
    ) -> list[tuple[list[float], float]]:
        """For each head: the target's corners in a search region, and PSH's score for that box.

        The dense head comes first if the model has one, and the corner head last. `motion_prior`
        is a log-weight per cell, which only a dense head heeds.
        """


# Fastest first: "auto" takes the first.
ENGINES: dict[str, Callable[[Model, int], Engine]] = {CpuEngine.name: CpuEngine}


def open_engine(name: str, model: Model, threads: int) -> Engine:
    if name != "auto" and name not in ENGINES:
        raise SettingError(f"there is no engine {name!r}; choose from auto, {', '.join(ENGINES)}")
    if threads < 1:
        raise SettingError(f"threads must be at least 1, not {threads}")
    return ENGINES[next(iter(ENGINES)) if name == "auto" else name](model, threads)
