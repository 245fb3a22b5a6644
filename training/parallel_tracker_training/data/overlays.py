"""What a camera or a gimbal burns into its picture: reticles, brackets and text."""

import string
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from parallel_tracker.camera.frames import Image
from parallel_tracker_training.data.augment import log_uniform, pick, pick_by_share

Colour = tuple[int, int, int]

COLOUR_SHARES = {
    (255, 255, 255): 0.5,
    (0, 255, 0): 0.15,
    (0, 0, 255): 0.12,
    (0, 255, 255): 0.08,
    (255, 255, 0): 0.05,
    (0, 0, 0): 0.1,
}
MARK_SHARES = {
    "cross": 0.32,
    "ring": 0.23,
    "brackets": 0.12,
    "text": 0.18,
    "saltire": 0.04,
    "diamond": 0.03,
    "ticks": 0.05,
    "dot": 0.03,
}
TRANSLUCENT_SHARE, OUTLINED_SHARE = 0.25, 0.15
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

    def draw(
        self, canvas: Image, centre: tuple[float, float], colour: Colour, line_px: int
    ) -> None:
        kind, reach, gap, text = self
        x, y = map(round, centre)
        pen = colour, line_px, cv2.LINE_AA
        if kind in ("ring", "dot"):
            cv2.circle(canvas, (x, y), round(0.7 * reach) if kind == "ring" else line_px, *pen)
        elif kind == "text":
            start = x - round(reach * len(text) / 8), y + round(reach * (gap - 0.1))
            cv2.putText(canvas, text, start, cv2.FONT_HERSHEY_SIMPLEX, reach / 70, *pen)
        else:
            # One quarter of each shape, which is then drawn at all four quarter turns.
            quarters: dict[str, list[list[tuple[float, float]]]] = {
                "cross": [[(gap, 0), (1, 0)]],
                "brackets": [[(gap, 1), (1, 1), (1, gap)]],
                "saltire": [[(0.7 * gap, 0.7 * gap), (0.7, 0.7)]],
                "diamond": [[(0, 0.7), (0.7, 0)]],
                "ticks": [[(along, -0.1), (along, 0.1)] for along in (0.33, 0.67, 1)],
            }
            turns = [np.linalg.matrix_power([[0, 1], [-1, 0]], n) for n in range(4)]
            lines = [reach * (line @ turn) + (x, y) for line in quarters[kind] for turn in turns]
            cv2.polylines(canvas, [each.round().astype(np.int32) for each in lines], False, *pen)


class Overlay(NamedTuple):
    """A few marks about one centre, which look the same in every frame."""

    marks: list[Mark]
    colour: Colour
    line_px: int
    opacity: float
    is_outlined: bool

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
        return cls(
            marks,
            pick_by_share(rng, COLOUR_SHARES),
            round(log_uniform(rng, *LINE_PX)),
            rng.uniform(0.45, 0.9) if rng.random() < TRANSLUCENT_SHARE else 1.0,
            rng.random() < OUTLINED_SHARE,
        )

    def burn(self, canvas: Image, centre: tuple[float, float]) -> None:
        drawn = canvas.copy()
        outline = [((0, 0, 0), self.line_px + 2)] if self.is_outlined else []
        for colour, line_px in (*outline, (self.colour, self.line_px)):
            for mark in self.marks:
                mark.draw(drawn, centre, colour, line_px)
        cv2.addWeighted(drawn, self.opacity, canvas, 1 - self.opacity, 0, canvas)
