"""The network as the tracker uses it: templates in, and a match for a place in a frame out."""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, Picture
from parallel_tracker.errors import EngineError
from parallel_tracker.model.calibration import calibrated
from parallel_tracker.model.crops import CELL_SIZE, TARGET_PX, Window, crop
from parallel_tracker.model.engines import Engine
from parallel_tracker.model.graphs import FIRST, PRIOR, SEARCH, SECOND
from parallel_tracker.result import Match


def prior_map(search_size: int, deviation: float) -> NDArray[np.float32]:
    """A log-weight for each cell of a search region: a Gaussian of `deviation` target sizes."""
    return _squared_distances(search_size) * np.float32(-0.5 / deviation**2)


@cache
def _squared_distances(search_size: int) -> NDArray[np.float32]:
    along = (np.arange(CELL_SIZE / 2, search_size, CELL_SIZE) - search_size / 2) / TARGET_PX
    return (along**2 + along[:, None] ** 2).astype(np.float32)


class Network:
    """To change engines between two frames, give the tracker a new one of these."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._installed: dict[str, Image] = {}

    def install(self, first: Image, second: Image) -> None:
        """Run as much of the template side as these templates make out of date."""
        if first is not self._installed.get(FIRST):
            self._installed.clear()
        for graph, template in ((FIRST, first), (SECOND, second)):
            if template is not self._installed.get(graph):
                self._installed.pop(graph, None)
                self.engine.buffers[graph][:] = template
                self.engine.run(graph)
                self._installed[graph] = template

    def look(self, frame: Picture, place: Box, deviation: float = math.inf) -> Match:
        """The best match around `place`. `deviation` is that of the prior, in target sizes."""
        engine, buffers = self.engine, self.engine.buffers
        window = Window.search(place, len(buffers[SEARCH]))
        crop(frame, window, buffers[SEARCH])
        buffers[PRIOR][:] = prior_map(window.size, deviation)
        engine.run(engine.head)
        *corners, score = buffers[engine.head].tolist()
        if not math.isfinite(sum(corners) + score):
            # The fault may lie in what the template side left.
            self._installed.clear()
            raise EngineError(f"the {engine.name} engine gave a box or score that is not finite")
        return Match(window.to_frame(Box.from_corners(*corners)), calibrated(score))
