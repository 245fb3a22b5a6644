"""The check that an exported model computes what its checkpoint does."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from parallel_tracker.crops import CELL_SIZE, Window, crop, crop_template
from parallel_tracker.engines import Engine
from parallel_tracker.errors import ModelError
from parallel_tracker.frames import Image
from parallel_tracker.generated.flight import GeneratedFlight
from parallel_tracker_training.network.model import ParallelTracker

MAX_CORNER_ERROR_PX = 0.5
MAX_CONFIDENCE_ERROR = 0.01
# The frame, and the window's distance from the target in box widths. The last two miss it,
# so that the confidence is compared away from 1, where a sigmoid hides errors.
CASES = ((20, 0.0), (70, 0.9), (120, -1.0), (148, 0.4), (260, -0.6), (100, 4.0), (220, -4.0))


class Disagreement(NamedTuple):
    corner_px: float
    confidence: float

    def __str__(self) -> str:
        return f"{self.corner_px:.2g} px and {self.confidence:.2g} of confidence"


def check_parity(network: ParallelTracker, engine: Engine) -> Disagreement:
    """The largest differences on crops of the generated flight. Raises if they are too large."""
    errors = []
    for templates, search, prior in _cases(network.preset.search_size):
        engine.set_templates(*templates)
        corners, confidence = map(np.array, zip(*engine.locate(search, prior), strict=True))
        with torch.no_grad():
            memory = network.encode_templates(torch.from_numpy(np.stack(templates)))
            expected, logit = network(
                torch.from_numpy(search)[None], memory, torch.from_numpy(prior).view(1, -1)
            )
        corner_error = np.abs(expected[0].numpy() - corners).max()
        errors.append((corner_error, np.abs(logit.sigmoid().numpy() - confidence).max()))
    worst = Disagreement(*np.max(errors, axis=0).tolist())
    # Written so that NaN fails.
    if not (worst.corner_px <= MAX_CORNER_ERROR_PX and worst.confidence <= MAX_CONFIDENCE_ERROR):
        limit = Disagreement(MAX_CORNER_ERROR_PX, MAX_CONFIDENCE_ERROR)
        raise ModelError(f"the export differs from PyTorch by {worst}; the limit is {limit}")
    return worst


def _cases(size: int) -> Iterator[tuple[list[Image], Image, NDArray[np.float32]]]:
    flight = GeneratedFlight()
    rng = np.random.default_rng(0)
    cells = size // CELL_SIZE
    for index, offset in CASES:
        templates = [crop_template(flight.frame(i).image, flight.box(i)) for i in (0, index - 15)]
        box = flight.box(index)
        aim = box.shifted(offset * box.width, offset * box.height / 2)
        search = crop(flight.frame(index).image, Window.search(aim, size))
        yield templates, search, rng.normal(0, 2, (cells, cells)).astype(np.float32)
