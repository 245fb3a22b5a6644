"""A camera's samples as BGR, converted only where the tracker looks. One class for each layout."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from parallel_tracker.camera.contrast import ToBytes, colour_mapping, grey_mapping
from parallel_tracker.camera.frames import Image, LazyImage, Picture, sampled

# A part is widened to whole 2x2 blocks of colour, and by the neighbours that demosaicing reads.
BLOCK_PX, MARGIN_PX = 2, 4


class InterleavedImage(LazyImage):
    """Grey, RGB and the like, of 8 or 16 bits: each pixel's samples stand together."""

    def __init__(self, samples: Image, to_bgr: int | None) -> None:
        """`samples` is [height, width, channels], and `to_bgr` a code of `cv2.cvtColor`."""
        self.shape = (samples.shape[0], samples.shape[1], 3)
        self.nbytes = samples.shape[0] * samples.strides[0]
        self._samples, self._to_bgr = samples, to_bgr

    def __getitem__(self, part: tuple[slice, slice]) -> Image:
        (rows, wanted_rows), (columns, wanted_columns) = map(_with_margin, part, self.shape)
        return self._region(rows, columns)[wanted_rows, wanted_columns]

    def thumbnail(self, size: tuple[int, int]) -> Image:
        return self._converted(sampled(self._samples, size))

    def _region(self, rows: slice, columns: slice) -> Image:
        return self._converted(self._samples[rows, columns])

    def _converted(self, samples: Image) -> Image:
        samples = self._as_bytes(samples)
        return samples if self._to_bgr is None else cv2.cvtColor(samples, self._to_bgr)

    def _as_bytes(self, samples: Image) -> Image:
        return samples if samples.itemsize == 1 else self._to_bytes(samples)

    @cached_property
    def _to_bytes(self) -> ToBytes:
        is_grey = self._to_bgr == cv2.COLOR_GRAY2BGR
        return (grey_mapping if is_grey else colour_mapping)(self._samples)


class BayerImage(InterleavedImage):
    """A sensor's mosaic, with one colour at each pixel."""

    def thumbnail(self, size: tuple[int, int]) -> Image:
        height, width = self.shape[0] // 2, self.shape[1] // 2
        blocks = self._samples[: 2 * height, : 2 * width, 0].reshape(height, 2, width, 2)
        # One pixel for each 2x2 block. Red and blue are on a diagonal, and green is beside red.
        upper, lower = (cv2.split(self._as_bytes(sampled(blocks[:, n], size))) for n in (0, 1))
        row, column = _RED_PLACES[self._to_bgr]
        with_red, with_blue = (lower, upper) if row else (upper, lower)
        return cv2.merge([with_blue[1 - column], with_red[1 - column], with_red[column]])


_RED_PLACES: dict[int | None, tuple[int, int]] = {
    cv2.COLOR_BayerBG2BGR: (0, 0),
    cv2.COLOR_BayerGB2BGR: (0, 1),
    cv2.COLOR_BayerGR2BGR: (1, 0),
    cv2.COLOR_BayerRG2BGR: (1, 1),
}


class PackedYuvImage(InterleavedImage):
    """YUV 4:2:2, in which two neighbouring pixels share four bytes."""

    def thumbnail(self, size: tuple[int, int]) -> Image:
        pairs = sampled(self._samples.reshape(self.shape[0], -1, 4), size)
        both = self._converted(pairs.reshape(size[1], -1, 2))
        return cv2.resize(both, size, interpolation=cv2.INTER_NEAREST)


class SemiPlanarImage(InterleavedImage):
    """NV12 and NV21: a plane of luma, then one of chroma pairs at half its width and height."""

    def __init__(self, luma: Image, chroma: Image, to_bgr: int | None) -> None:
        super().__init__(luma, to_bgr)
        self.nbytes += chroma.shape[0] * chroma.strides[0]
        self._chroma = chroma

    def thumbnail(self, size: tuple[int, int]) -> Image:
        half = (size[0] + 1) // 2, (size[1] + 1) // 2
        even = 2 * half[0], 2 * half[1]
        small = self._joined(sampled(self._samples, even), sampled(self._chroma, half))
        return small if even == size else cv2.resize(small, size)

    def _region(self, rows: slice, columns: slice) -> Image:
        chroma = self._chroma[tuple(slice(n.start // 2, n.stop // 2) for n in (rows, columns))]
        return self._joined(self._samples[rows, columns], chroma)

    def _joined(self, luma: Image, chroma: Image) -> Image:
        width = luma.shape[1]
        return self._converted(np.concatenate([luma.reshape(-1, width), chroma.reshape(-1, width)]))


class FullChromaImage(SemiPlanarImage):
    """NV24: a plane of luma, then one with a chroma pair for every pixel."""

    def thumbnail(self, size: tuple[int, int]) -> Image:
        return self._joined(sampled(self._samples, size), sampled(self._chroma, size))

    def _region(self, rows: slice, columns: slice) -> Image:
        return self._joined(self._samples[rows, columns], self._chroma[rows, columns])

    def _joined(self, luma: Image, chroma: Image) -> Image:
        return cv2.transform(cv2.merge([luma, chroma]), _BT601_TO_BGR)


# OpenCV has no code for NV24. This is the limited-range BT.601 that it uses for the other formats.
_BT601 = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_BT601_TO_BGR = np.c_[_BT601, -_BT601 @ (16, 128, 128)]


def _with_margin(part: slice, extent: int) -> tuple[slice, slice]:
    """Along one axis: what to convert, and where the wanted part then is."""
    start, stop, step = part.indices(extent)
    first = max(start - start % BLOCK_PX - MARGIN_PX, 0)
    last = min(stop + stop % BLOCK_PX + MARGIN_PX, extent)
    return slice(first, last), slice(start - first, stop - first, step)


def camera_samples(picture: Picture) -> Image:
    """[height, width, channels] as the camera sent them, before any conversion or stretch."""
    return picture._samples if isinstance(picture, InterleavedImage) else picture[:, :]
