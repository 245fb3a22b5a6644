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
ALL = slice(None)


class LazyImage(ABC):
    """An image that works out only the parts that are read. `image[:, :]` is all of it."""

    shape: tuple[int, int, int]
    nbytes: int

    @abstractmethod
    def __getitem__(self, part: tuple[slice, slice]) -> Image: ...

    @abstractmethod
    def thumbnail(self, size: tuple[int, int]) -> Image:
        """The whole image at `size` (width, height), without converting all of its pixels."""

    def resized_part(self, rows: slice, columns: slice, size: tuple[int, int]) -> Image:
        """`image[rows, columns]` at `size`. A subclass may have a way that converts less."""
        return cv2.resize(self[rows, columns], size)


Picture: TypeAlias = Image | LazyImage


class Frame(NamedTuple):
    """An image, with the stamp and the coordinate frame that its header gave it."""

    image: Picture
    stamp_ns: int
    frame_id: str = "camera"

    @property
    def stamp(self) -> float:
        """The stamp in seconds."""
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


def thumbnail(picture: Picture, size: tuple[int, int]) -> Image:
    """The whole picture at `size` (width, height), in BGR, at a cost that only `size` sets.

    Each pixel comes from at most 2x2 of the picture's, so fine detail aliases.
    """
    return picture.thumbnail(size) if isinstance(picture, LazyImage) else sampled(picture, size)


def sampled(samples: Image, size: tuple[int, int], interpolation: int = cv2.INTER_LINEAR) -> Image:
    """A resize of [height, width, channels] that reads only the samples which it needs."""
    height, width, _ = samples.shape
    is_row_by_row = samples.strides[0] > 0 and samples[0].flags.c_contiguous
    # OpenCV 4.5 fails on a colour image of one pixel.
    if is_row_by_row and samples.dtype.isnative and samples.flags.aligned and height * width > 1:
        return cv2.resize(samples, size, interpolation=interpolation)
    # OpenCV would first copy all of such an array, for example of `rgb[..., ::-1]`.
    columns, rows = (
        (2 * np.arange(n) + 1) * of // (2 * n) for n, of in zip(size, (width, height), strict=True)
    )
    picked: Image = samples[rows[:, None], columns]
    return np.ascontiguousarray(picked, picked.dtype.newbyteorder("="))


def resized_part(picture: Picture, rows: slice, columns: slice, size: tuple[int, int]) -> Image:
    """`picture[rows, columns]` at `size`. Each pixel comes from at most 2x2 of the picture's."""
    if isinstance(picture, LazyImage):
        return picture.resized_part(rows, columns, size)
    return cv2.resize(picture[rows, columns], size)


def shrunk(picture: Picture, size: tuple[int, int], rows: slice = ALL) -> Image:
    """A rough resize of some or all rows, which reads a bounded number of pixels."""
    return cv2.resize(resized_part(picture, rows, ALL, (2 * size[0], 2 * size[1])), size)


def has_same_aspect(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether one size is the other scaled, as nearly as whole pixels allow: 854x480 is 16:9."""
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) < 0.02


def stamp_ns(header: Any) -> int:
    """The stamp of a `std_msgs/Header`."""
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec)
