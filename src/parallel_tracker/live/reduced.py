"""Small copies of frames, which stand in for the originals when those take too much memory."""

from __future__ import annotations

import math

import cv2
import numpy as np

from parallel_tracker.camera.frames import Image, LazyImage, Picture, image_size, thumbnail
from parallel_tracker.camera.lazy_images import SemiPlanarImage

# An operator's picture is seldom larger than 720p, so a copy of this size shows what was picked.
MAX_COPY_PIXELS = 1280 * 720


class ReducedImage(LazyImage):
    """A picture that is stored small, in NV12, and read in the coordinates of its full size."""

    def __init__(self, picture: Picture, size: tuple[int, int]) -> None:
        """`size` is the width and height of the camera's image, of which `picture` shows all."""
        self.shape = (size[1], size[0], 3)
        factor = max(math.sqrt(size[0] * size[1] / MAX_COPY_PIXELS), 2)
        width, height = (2 * max(round(side / factor / 2), 1) for side in size)
        planes = cv2.cvtColor(thumbnail(picture, (width, height)), cv2.COLOR_BGR2YUV_I420)
        chroma = planes[height:].reshape(height // 2, width // 2, 2)
        # OpenCV writes the two chroma planes one after the other, and NV12 interleaves them.
        chroma[:] = cv2.merge(list(chroma.reshape(2, height // 2, width // 2)))
        self._small = SemiPlanarImage(planes[:height, :, None], chroma, cv2.COLOR_YUV2BGR_NV12)
        self.nbytes = planes.nbytes
        self.zoom = width / size[0]
        """Stored pixels for each pixel of the full size."""

    def __getitem__(self, part: tuple[slice, slice]) -> Image:
        (rows, y_step, top, height), (columns, x_step, left, width) = map(
            _source_of, part, self.shape, self._small.shape
        )
        if not (width and height):
            return np.empty((height, width, 3), np.uint8)
        return cv2.warpAffine(
            self._small[rows, columns],
            np.array([[x_step, 0, left], [0, y_step, top]]),
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def thumbnail(self, size: tuple[int, int]) -> Image:
        return self._small.thumbnail(size)


def reduced(picture: Picture) -> ReducedImage:
    return ReducedImage(picture, image_size(picture))


def _source_of(part: slice, extent: int, small_extent: int) -> tuple[slice, float, float, int]:
    """Along one axis: the stored pixels under `part`, and the step, start and count of samples."""
    wanted, zoom = range(*part.indices(extent)), small_extent / extent
    # OpenCV puts a pixel's centre on the integer, hence the half pixels.
    start = (wanted.start + 0.5) * zoom - 0.5
    # At least two pixels are taken, because OpenCV 4.5 fails on a colour image of one.
    first = min(max(math.floor(start), 0), small_extent - 2)
    source = slice(first, math.ceil(wanted.stop * zoom) + 1)
    return source, wanted.step * zoom, start - first, len(wanted)
