"""The picker: a small network that boxes the objects near the middle of a crop, and rates each box.

It is apart from the model folder, so that every model can be given a click.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import ModelError
from parallel_tracker.model.engines.onnx_runtime import cpu_session

SHIPPED_PICKER = Path(__file__).with_name("picker.onnx")
CROP_SIZE = 96
# It answers for a square of cells in the middle of the crop. The rest is their surroundings.
CELL_PX, CELLS = 8, 8
CROPS, CORNERS, RATINGS = "crops", "corners", "ratings"

Floats: TypeAlias = NDArray[np.float64]


class Proposals(NamedTuple):
    """For each crop and each cell, row by row, the object that covers the cell."""

    corners: Floats
    """[crops, cells, 4]: left, top, right and bottom."""
    ratings: Floats
    """[crops, cells]: the IoU that the box is expected to have with a whole object, if any."""


class Picker:
    """Runs the network on one CPU core. Any number of threads may share it."""

    def __init__(self, file: Path) -> None:
        try:
            self._session = cpu_session(file)
        except Exception as error:  # ONNX Runtime's errors have no narrower base.
            raise ModelError(f"cannot load {file}: {' '.join(str(error).split())}") from None

    def propose(self, crops: Sequence[Image]) -> Proposals:
        """Boxes in the crops' pixels."""
        corners, ratings = self._session.run([CORNERS, RATINGS], {CROPS: np.stack(crops)})
        return Proposals(corners.astype(float), ratings.astype(float))


@cache
def shipped_picker() -> Picker:
    return Picker(SHIPPED_PICKER)
