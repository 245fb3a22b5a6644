"""The check that an exported model computes what its checkpoint does."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.errors import ModelError
from parallel_tracker.model.calibration import calibrated
from parallel_tracker.model.crops import CELL_SIZE, Window, crop, crop_template
from parallel_tracker.model.engines import Engine
from parallel_tracker.model.folder import FP16, FP32
from parallel_tracker.model.graphs import FIRST, PRIOR, SEARCH, SECOND, TEMPLATES
from parallel_tracker.tools.evaluation.metrics import overlaps
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_export.graphs import WholePass
from parallel_tracker_training.network.model import ParallelTracker

# The frame, and the window's distance from the target in box widths. The last two miss it,
# so that the confidence is compared away from 1.
CASES = ((20, 0.0), (70, 0.5), (148, -0.4), (100, 4.0), (220, -4.0))


class Disagreement(NamedTuple):
    corner_px: float
    confidence: float
    mean_iou: float

    def __str__(self) -> str:
        return (
            f"corners within {self.corner_px:.2g} px, confidence within {self.confidence:.2g} "
            f"and a mean IoU of {self.mean_iou:.3f}"
        )


LIMITS = {FP32: Disagreement(0.5, 0.01, 0.99), FP16: Disagreement(4.0, 0.03, 0.95)}


class Parity:
    """PyTorch's answers on crops of the generated flight."""

    def __init__(self, network: ParallelTracker) -> None:
        self._cases = list(_cases(network.preset.search_size))
        whole = WholePass(network).eval()
        with torch.no_grad():
            answers = [whole(*map(torch.from_numpy, case.values())) for case in self._cases]
        self._expected = np.array([[each.numpy() for each in heads] for heads in answers])

    def check(self, engines: Sequence[Engine]) -> Disagreement:
        """Takes an engine for each head. Raises if they are too far from PyTorch."""
        found = np.array([[answer(each, case) for each in engines] for case in self._cases])
        pair = found.reshape(-1, 5), self._expected.reshape(-1, 5)
        boxes = (np.array([Box.from_corners(*row[:4]) for row in each]) for each in pair)
        scores = (np.array([calibrated(score) for score in each[:, 4]]) for each in pair)
        worst = Disagreement(
            float(np.abs(np.subtract(*pair)[:, :4]).max()),
            float(np.abs(np.subtract(*scores)).max()),
            float(overlaps(*boxes).mean()),
        )
        precision = engines[0].precision
        limit = LIMITS[precision]
        # Written so that NaN fails.
        is_close = worst.corner_px <= limit.corner_px and worst.confidence <= limit.confidence
        if not (is_close and worst.mean_iou >= limit.mean_iou):
            raise ModelError(
                f"the {precision} export differs from PyTorch: it has {worst}, and needs {limit}"
                + ("; --no-fp16 leaves it out" if precision == FP16 else "")
            )
        return worst


def answer(engine: Engine, case: dict[str, NDArray[Any]]) -> NDArray[np.float32]:
    """The engine's output for a value of each input."""
    for name, value in case.items():
        engine.buffers[name][:] = value
    for graph in (*TEMPLATES, engine.head):
        engine.run(graph)
    return engine.buffers[engine.head].copy()


def _cases(size: int) -> Iterator[dict[str, NDArray[Any]]]:
    flight = GeneratedFlight()
    cells = size // CELL_SIZE
    for index, offset in CASES:
        first, second = (
            crop_template(flight.frame(i).image, flight.box(i)) for i in (0, index - 15)
        )
        box = flight.box(index)
        window = Window.search(box.shifted(offset * box.width, offset * box.height / 2), size)
        # The prior picks the cell nearest the target. Rounding could tip a choice between peaks.
        column, row = np.clip(np.array(window.to_crop(box).centre) // CELL_SIZE, 0, cells - 1)
        prior = np.zeros((cells, cells), np.float32)
        prior[int(row), int(column)] = 1000
        search = crop(flight.frame(index).image, window)
        yield {FIRST: first, SECOND: second, SEARCH: search, PRIOR: prior}
