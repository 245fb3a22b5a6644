"""ONNX Runtime on the CPU."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.frames import Image
from parallel_tracker.model import (
    FRAME_GRAPH,
    FRAME_OUTPUTS,
    PRIOR_INPUT,
    SEARCH_INPUT,
    TEMPLATE_GRAPH,
    TEMPLATES_INPUT,
    Model,
)

# ONNX Runtime's wheels report usage to their maker unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime


class CpuEngine:
    name = "cpu"

    def __init__(self, model: Model, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Between frames the cores belong to the flight stack.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._template_side, self._frame_side = (
            onnxruntime.InferenceSession(model.folder / graph, options, ["CPUExecutionProvider"])
            for graph in (TEMPLATE_GRAPH, FRAME_GRAPH)
        )
        self._takes_prior = any(each.name == PRIOR_INPUT for each in self._frame_side.get_inputs())
        self._inputs: dict[str, NDArray[Any]] = {}

    def set_templates(self, first: Image, online: Image) -> None:
        names = [output.name for output in self._template_side.get_outputs()]
        memory = self._template_side.run(names, {TEMPLATES_INPUT: np.stack([first, online])})
        self._inputs = dict(zip(names, memory, strict=True))

    def locate(
        self, search: Image, motion_prior: NDArray[np.float32]
    ) -> list[tuple[list[float], float]]:
        self._inputs[SEARCH_INPUT] = search[None]
        if self._takes_prior:
            self._inputs[PRIOR_INPUT] = motion_prior.reshape(1, -1)
        corners, confidence = self._frame_side.run(FRAME_OUTPUTS, self._inputs)
        return list(zip(corners.reshape(-1, 4).tolist(), confidence.ravel().tolist(), strict=True))
