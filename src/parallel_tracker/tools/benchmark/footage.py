"""Labelled footage, brought to the size of the camera that is being timed."""

from __future__ import annotations

from collections.abc import Iterator

import cv2

from parallel_tracker.box import Box, visible_target
from parallel_tracker.camera.frames import Image, image_size
from parallel_tracker.errors import BoxError
from parallel_tracker.tools.evaluation.dataset import Sequence


def labelled_images(sequence: Sequence, size: tuple[int, int]) -> Iterator[tuple[Image, Box]]:
    """Each frame at `size` with its label, which is NaN where the target is absent."""
    for index, (frame, label) in enumerate(zip(sequence.frames(), sequence.boxes, strict=False)):
        image, own_size = frame.image[:, :], image_size(frame.image)
        if not index:
            try:
                label = visible_target(label, *own_size)
            except BoxError as error:
                raise BoxError(f"{sequence.labels}: the first {error}") from None
        zoom = [new / old for new, old in zip(size, own_size, strict=True)]
        box = Box(*(float(value * factor) for value, factor in zip(label, 2 * zoom, strict=True)))
        yield image if own_size == size else cv2.resize(image, size), box
