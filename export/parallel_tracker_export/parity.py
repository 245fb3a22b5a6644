"""The check that an exported model computes what its checkpoint does."""

import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.errors import ModelError
from parallel_tracker.model.calibration import Evidence
from parallel_tracker.model.crops import CELL_SIZE, NEAR_SIZE, Window, crop, crop_template
from parallel_tracker.model.engines import Engine
from parallel_tracker.model.engines.onnx_runtime import OnnxRuntimeEngine
from parallel_tracker.model.folder import FP16, FP32, Model
from parallel_tracker.model.graphs import (
    DENSE,
    FIRST,
    NEAR,
    PRIOR,
    SCORE_COLUMN,
    SEARCH,
    SECOND,
    TEMPLATES,
    Tensors,
)
from parallel_tracker.tools.evaluation.metrics import overlaps
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_export.graphs import WholePass, heads_of
from parallel_tracker_training.network.model import ParallelTracker

# The frame, and the window's distance from the target in box widths. The last two miss it,
# so that the confidence is compared away from 1.
CASES = ((20, 0.0), (70, 0.5), (148, -0.4), (100, 4.0), (220, -4.0))


class Disagreement(NamedTuple):
    """How far an export's best candidates are from PyTorch's."""

    corner_px: float
    confidence: float
    appearance: float
    mean_iou: float

    def __str__(self) -> str:
        return (
            f"corners within {self.corner_px:.2g} px, confidence within {self.confidence:.2g}, "
            f"appearance within {self.appearance:.2g} and a mean IoU of {self.mean_iou:.3f}"
        )


LIMITS = {FP32: Disagreement(0.5, 0.01, 0.01, 0.99), FP16: Disagreement(4.0, 0.03, 0.1, 0.95)}


class Parity:
    """Holds PyTorch's answers on crops of the generated flight, to check exports against."""

    def __init__(self, network: ParallelTracker, search_sizes: Sequence[int]) -> None:
        self._cases = {size: list(_cases(size)) for size in search_sizes}
        self.expected: dict[tuple[str, int], NDArray[np.float32]] = {}
        """By head and search size: [cases, K, 5 + D]."""
        whole = WholePass(network).eval()
        for size, cases in self._cases.items():
            with torch.no_grad():
                answers = [whole(*map(torch.from_numpy, case.values())) for case in cases]
            for head, each in zip(heads_of(network), zip(*answers, strict=True), strict=True):
                if size != NEAR_SIZE or head == DENSE:
                    self.expected[head, size] = torch.stack(each).numpy()

    def check(self, model: Model, precision: str) -> Disagreement:
        """Raises if the model is too far from PyTorch.

        Only each look's first candidate is compared, since rounding can reorder the weak peaks.
        """
        found = []
        for head, size in self.expected:
            engine = OnnxRuntimeEngine(model, head, size * (size != NEAR_SIZE), precision=precision)
            found += [answer(engine, case)[0] for case in self._cases[size]]
        pair = np.array(found), np.concatenate([each[:, 0] for each in self.expected.values()])
        errors = np.abs(np.subtract(*pair))
        boxes = (np.array([Box.from_corners(*row[:4]) for row in each]) for each in pair)
        ours, theirs = (
            [model.calibration.confidence(Evidence(score)) for score in each[:, SCORE_COLUMN]]
            for each in pair
        )
        worst = Disagreement(
            float(errors[:, :SCORE_COLUMN].max()),
            float(np.abs(np.subtract(ours, theirs)).max()),
            float(np.linalg.norm(errors[:, SCORE_COLUMN + 1 :], axis=1).max()),
            float(overlaps(*boxes).mean()),
        )
        limit = LIMITS[precision]
        # The comparisons are this way round so that a NaN fails them.
        is_close = all(map(operator.le, worst[:3], limit[:3]))
        if not (is_close and worst.mean_iou >= limit.mean_iou):
            raise ModelError(
                f"the {precision} export differs from PyTorch: it has {worst}, and needs {limit}"
                + ("; --no-fp16 leaves it out" if precision == FP16 else "")
            )
        return worst


def answer(engine: Engine, inputs: Tensors) -> NDArray[np.float32]:
    """The head's output for a value of each input."""
    for graph in (*TEMPLATES, NEAR if len(inputs[SEARCH]) == NEAR_SIZE else engine.head):
        inputs = inputs | engine.run(graph, inputs)
    return inputs[engine.head]


def _cases(size: int) -> Iterator[Tensors]:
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
