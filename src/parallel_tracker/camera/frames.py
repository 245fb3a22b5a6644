"""Frames: what the tracker reads its pixels from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.errors import FrameError

Image: TypeAlias = NDArray[Any]
"""[height, width, 3] uint8 in BGR order, unless a docstring says otherwise."""


class LazyImage(ABC):
    """An image that works out only the parts that are read. `image[:, :]` is all of it."""

    shape: tuple[int, int, int]
    nbytes: int

    @abstractmethod
    def __getitem__(self, part: tuple[slice, slice]) -> Image: ...


Picture: TypeAlias = Image | LazyImage


class Frame(NamedTuple):
    image: Picture
    stamp_ns: int
    frame_id: str = "camera"

    @property
    def stamp(self) -> float:
        """Seconds."""
        return self.stamp_ns / 1e9


def image_size(image: Picture) -> tuple[int, int]:
    """Width and height of an image that can be tracked in."""
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or image.size == 0:
            raise FrameError(
                f"a frame is a BGR uint8 array [height, width, 3], not {image.dtype} {image.shape}"
            )
    elif not isinstance(image, LazyImage):
        raise FrameError(f"a frame is a BGR uint8 array, not {type(image).__name__}")
    return image.shape[1], image.shape[0]


def shrunk(image: Image, size: tuple[int, int]) -> Image:
    """A rough resize, whose two steps read a bounded number of pixels whatever the image's size."""
    return cv2.resize(cv2.resize(image, (2 * size[0], 2 * size[1])), size)


def has_same_aspect(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether one size is the other scaled, as nearly as whole pixels allow: 854x480 is 16:9."""
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) < 0.02


def stamp_ns(header: Any) -> int:
    """The stamp of a `std_msgs/Header`."""
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec)
