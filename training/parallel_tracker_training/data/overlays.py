"""What a camera or a gimbal burns into its picture: reticles, brackets and text."""

import string
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from parallel_tracker.camera.frames import Image
from parallel_tracker_training.data.augment import log_uniform, pick, pick_by_share

COLOUR_SHARES = {
    (255, 255, 255): 0.5,
    (0, 255, 0): 0.15,
    (0, 0, 255): 0.12,
    (0, 255, 255): 0.08,
    (255, 255, 0): 0.05,
    (0, 0, 0): 0.1,
}
MARK_SHARES = {"cross": 0.4, "ring": 0.27, "brackets": 0.15, "text": 0.18}
# A mark's reach from its centre and its lines' width, in crop pixels. They are widest over a
# small target, whose crop is enlarged the most.
REACH_PX = (14, 110)
LINE_PX = (1.2, 7.0)
CHARACTERS = list(string.ascii_uppercase + 3 * string.digits + ".: ")


class Mark(NamedTuple):
    """One shape of an overlay."""

    kind: str
    reach: float
    gap: float
    """The share of the reach that a cross or a bracket leaves open."""
    text: str


class Overlay(NamedTuple):
    """A few marks about one centre, which look the same in every frame."""

    marks: list[Mark]
    colour: tuple[int, int, int]
    line_px: int

    @classmethod
    def at_random(cls, rng: Generator) -> "Overlay":
        marks = [
            Mark(
                pick_by_share(rng, MARK_SHARES),
                log_uniform(rng, *REACH_PX),
                pick(rng, [0.0, rng.uniform(0.15, 0.7)]),
                "".join(rng.choice(CHARACTERS, rng.integers(2, 9))),
            )
            for _ in range(rng.integers(1, 4))
        ]
        return cls(marks, pick_by_share(rng, COLOUR_SHARES), round(log_uniform(rng, *LINE_PX)))

    def burn(self, canvas: Image, centre: tuple[float, float]) -> None:
        x, y = map(round, centre)
        pen = self.colour, self.line_px, cv2.LINE_AA
        for kind, reach, gap, text in self.marks:
            if kind == "ring":
                cv2.circle(canvas, (x, y), round(0.7 * reach), *pen)
            elif kind == "text":
                start = x - round(reach * len(text) / 8), y + round(reach * (gap - 0.1))
                cv2.putText(canvas, text, start, cv2.FONT_HERSHEY_SIMPLEX, reach / 70, *pen)
            else:
                line = np.array(
                    [(gap, 0), (1, 0)] if kind == "cross" else [(gap, 1), (1, 1), (1, gap)]
                )
                turned = (line @ np.linalg.matrix_power([[0, 1], [-1, 0]], n) for n in range(4))
                lines = [np.round(reach * each + (x, y)).astype(np.int32) for each in turned]
                cv2.polylines(canvas, lines, False, *pen)
