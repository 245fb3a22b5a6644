"""A figure is a cut-out object, seen from one direction or from many."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import SourceError
from parallel_tracker_training.data.paint import colours_of
from parallel_tracker_training.data.stills import CACHED_CUTOUTS, StillObject, load_cutout

VIEW_NAME = re.compile(r"(-?\d+)_(\d+)(_\w+)?")
# How far the view turns between two moments, as a deviation: for the nearest, and for any.
LEAST_TURN_DEGREES, MOST_TURN_DEGREES = 10.0, 100.0


@dataclass(frozen=True, eq=False)
class Figure:
    """The views of one object."""

    directions: NDArray[np.float64]
    """[views, 2]: the camera's elevation and azimuth in degrees."""
    cutout: Callable[[int], Image]
    """A view as BGRA."""

    @cached_property
    def colours(self) -> NDArray[np.float64]:
        return colours_of(self.cutout(0))

    def view_near(self, rng: Generator, direction: NDArray[np.float64], amount: float) -> int:
        """A view at about `direction`: within a few degrees for an `amount` of 0, any for 1."""
        rise, turn = (self.directions - direction).T
        # A drone circles its target more readily than it climbs over it.
        degrees = np.hypot(2 * rise, (turn + 180) % 360 - 180)
        reach = LEAST_TURN_DEGREES + (MOST_TURN_DEGREES - LEAST_TURN_DEGREES) * amount**2.5
        return int(np.argmax(rng.gumbel(size=len(degrees)) - (degrees / reach) ** 2 / 2))


def figure_of_still(still: StillObject) -> Figure:
    return Figure(np.zeros((1, 2)), lambda _: load_cutout(still))


def read_figures(folder: Path) -> list[Figure]:
    """One set of objects, each `OBJECT/ELEVATION_AZIMUTH.png` with a transparent background."""
    figures = []
    for each in sorted(folder.iterdir()):
        if files := sorted(each.glob("[!.]*.png")):
            directions = np.array([_direction(file) for file in files])
            figures.append(Figure(directions, partial(_view, files)))
    return figures


def _direction(file: Path) -> tuple[float, float]:
    if not (name := VIEW_NAME.fullmatch(file.stem)):
        raise SourceError(f"{file} is not named ELEVATION_AZIMUTH.png, in whole degrees")
    return float(name[1]), float(name[2])


def _view(files: list[Path], index: int) -> Image:
    return _load_view(files[index])


@lru_cache(CACHED_CUTOUTS)
def _load_view(file: Path) -> Image:
    view = cv2.imread(str(file), cv2.IMREAD_UNCHANGED)
    if view is None or view.dtype != np.uint8 or view.shape[2:] != (4,) or not view[..., 3].any():
        raise SourceError(f"{file} is not an 8-bit PNG of an object on a transparent background")
    left, top, width, height = cv2.boundingRect(view[..., 3].copy())
    return np.array(view[top : top + height, left : left + width])
