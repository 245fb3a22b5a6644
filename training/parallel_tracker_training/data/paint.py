"""Colour changes of a cut-out object, which stay the same in all its views."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from parallel_tracker.camera.frames import Image

# A twin's mean colour differs by this much in some channel, which changes of light seldom reach.
TWIN_DIFFERENCE = 50
GREY_TWIN_SHARE = 0.45
# Other twins differ only by a tint of this many levels, which white balance seldom reaches.
TINTED_TWIN_SHARE = 0.45
TINT_LEVELS = (16, 45)
# Taller than this, an object is painted above and below apart, like clothes.
UPRIGHT_ASPECT = 1.4


class Paint(NamedTuple):
    """Affine colour maps [3, 4] for the upper and the lower half of an object."""

    upper: NDArray[np.float64]
    lower: NDArray[np.float64]

    def on(self, cutout: Image) -> Image:
        """A BGRA cutout in this paint."""
        if self is UNPAINTED:
            return cutout
        painted = []
        for half, colour_map in zip(np.array_split(cutout, 2), self, strict=True):
            with_alpha = np.eye(4, 5)
            with_alpha[:3, [0, 1, 2, 4]] = colour_map
            painted += [cv2.transform(half, with_alpha)] if len(half) else []
        return np.vstack(painted)

    def then(self, other: "Paint") -> "Paint":
        return Paint(*(b @ np.vstack([a, (0, 0, 0, 1)]) for a, b in zip(self, other, strict=True)))


UNPAINTED = Paint(np.eye(3, 4), np.eye(3, 4))


def twin_paint(rng: Generator, cutout: Image, in_halves: bool) -> Paint:
    """A different colour or lightness for all of a cutout, or for one half of a person."""
    height, width = cutout.shape[:2]
    if not in_halves or height < UPRIGHT_ASPECT * width:
        return Paint(*[_recolouring(rng, _mean_colour(cutout))] * 2)
    upper, lower = (_recolouring(rng, _mean_colour(half)) for half in np.array_split(cutout, 2))
    kept = rng.random()
    return Paint(
        UNPAINTED.upper if kept < 0.15 else upper, UNPAINTED.lower if kept > 0.7 else lower
    )


def camouflage(cutout: Image, surroundings: Image, strength: float) -> Paint:
    """Lowers a cutout's contrast and moves its mean colour towards that of `surroundings`."""
    own, gain = _mean_colour(cutout), 1 - strength / 3
    wanted = own + strength * (cv2.mean(surroundings)[:3] - own)
    return Paint(*[np.c_[gain * np.eye(3), wanted - gain * own]] * 2)


def colours_of(cutout: Image) -> NDArray[np.float64]:
    """The mean colours of the upper and the lower half."""
    return np.concatenate([_mean_colour(half) for half in np.array_split(cutout, 2)])


def _recolouring(rng: Generator, own: NDArray[np.float64]) -> NDArray[np.float64]:
    if rng.random() < TINTED_TWIN_SHARE:
        hue = np.cos(rng.uniform(0, 2 * np.pi) + 2 * np.pi / 3 * np.arange(3))
        return np.c_[np.eye(3), rng.uniform(*TINT_LEVELS) * hue + rng.normal(0, 10)]
    wanted = own
    while np.abs(wanted - own).max() < TWIN_DIFFERENCE:
        tint = 0 if rng.random() < GREY_TWIN_SHARE else rng.normal(0, 45, 3)
        wanted = (np.full(3, rng.uniform(20, 220)) + tint).clip(10, 240)
    # The object's shading stays, and most of its own hues go.
    contrast = np.clip(np.sqrt(wanted.mean() / max(own.mean(), 1)), 0.45, 1.2)
    mixing = contrast * (0.3 * np.eye(3) + 0.7 / 3)
    return np.c_[mixing, wanted - mixing @ own]


def _mean_colour(cutout: Image) -> NDArray[np.float64]:
    return np.array(cv2.mean(cutout, cutout[..., 3].copy())[:3])
