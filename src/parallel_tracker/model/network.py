"""The network as tracking uses it: templates become a memory, and a look gives candidates."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, Picture
from parallel_tracker.errors import EngineError
from parallel_tracker.model.crops import CELL_SIZE, TARGET_PX, Window, crop
from parallel_tracker.model.engines import Engine
from parallel_tracker.model.graphs import FIRST, NEAR, PRIOR, SCORE_COLUMN, SEARCH, SECOND, Tensors


class Candidate(NamedTuple):
    """Something in a frame that may be the target."""

    box: Box
    score: float
    """PSH's, from 0 to 1. It is not a probability."""
    appearance: NDArray[np.float32]
    """A unit vector that describes what is in the box. Empty if the model gives none."""


class Memory(NamedTuple):
    """Encoded templates. They belong to one target, and suit only the network that made them."""

    network: Network
    tensors: Tensors


class Network:
    """Runs a model on an engine. It keeps nothing between calls, so any targets can share it."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.model = engine.model
        self.can_look_near = NEAR in self.model.graphs_for(engine.head, engine.search_size)

    def encode_first(self, template: Image) -> Memory:
        """Half of a memory, which `encode_second` completes."""
        return Memory(self, self.engine.run(FIRST, {FIRST: template}))

    def encode_second(self, first: Memory, template: Image) -> Memory:
        added = self.engine.run(SECOND, {**first.tensors, SECOND: template})
        return Memory(self, first.tensors | added)

    def look(
        self,
        frame: Picture,
        place: Box,
        memory: Memory,
        deviation: float = math.inf,
        is_near: bool = False,
    ) -> list[Candidate]:
        """What is around `place`.

        The first candidate is the best, given that the target is expected within `deviation`
        target sizes of the middle. The others are the best elsewhere in the search region.
        `is_near` takes the near region for that, and needs `can_look_near`.
        """
        engine = self.engine
        graph, size = (NEAR, self.model.near_size) if is_near else (engine.head, engine.search_size)
        window = Window.search(place, size)
        inputs = {SEARCH: crop(frame, window), PRIOR: prior_map(window.size, deviation)}
        output = engine.run(graph, memory.tensors | inputs)[engine.head]
        if not math.isfinite(output.sum()):
            raise EngineError(f"the {engine.name} engine gave a box or score that is not finite")
        rows = output.reshape(self.model.candidates[engine.head], -1)
        return [
            Candidate(window.to_frame(Box.from_corners(*corners)), score, appearance)
            for (*corners, score), appearance in zip(
                rows[:, : SCORE_COLUMN + 1].tolist(), rows[:, SCORE_COLUMN + 1 :], strict=True
            )
        ]


def prior_map(search_size: int, deviation: float) -> NDArray[np.float32]:
    """A log-weight for each cell of a search region: a Gaussian of `deviation` target sizes."""
    return _squared_distances(search_size) * np.float32(-0.5 / deviation**2)


@cache
def _squared_distances(search_size: int) -> NDArray[np.float32]:
    along = (np.arange(CELL_SIZE / 2, search_size, CELL_SIZE) - search_size / 2) / TARGET_PX
    return (along**2 + along[:, None] ** 2).astype(np.float32)
