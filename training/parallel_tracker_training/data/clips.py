"""A clip is the labelled frames of one target, in order. A still is a clip of one frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.camera.decoding import decode_compressed
from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.folder import IMAGE_SUFFIXES, read_image, visible_files
from parallel_tracker.model.crops import TARGET_PX, Window, crop
from parallel_tracker.tools.evaluation import dataset
from parallel_tracker.tools.evaluation.box_files import has_target

# Of a video's frame, the surroundings that a search region can reach, in multiples of the target.
KEPT_CONTEXT = 8.0
KEPT_JPEG_QUALITY = 95


@dataclass(frozen=True, eq=False)
class Clip:
    """The frames that show one target, and its box in each."""

    boxes: NDArray[np.float64]
    """[frames, 4]. Frames without a visible target are left out."""
    image: Callable[[int], Image]
    scene: str = ""
    """Of a still, the name of its photo, which may show other labelled objects."""

    def look(self, index: int) -> tuple[Image, Box]:
        return self.image(index), Box(*self.boxes[index].tolist())


def clip_of_images(
    folder: Path, boxes: NDArray[np.float64], hidden: NDArray[np.bool_] | bool = False
) -> Clip:
    """One image per box, in natural order. Images are read when they are drawn."""
    files = visible_files(folder, IMAGE_SUFFIXES)
    if len(files) != len(boxes):
        raise SourceError(f"{folder} has {len(files)} images but {len(boxes)} boxes")
    return _clip_of_files(files, boxes, hidden)


def _clip_of_files(
    files: list[Path], boxes: NDArray[np.float64], hidden: NDArray[np.bool_] | bool
) -> Clip:
    shown = has_target(boxes) & ~np.asarray(hidden)
    # An array of names, since the published sets have millions of frames.
    kept = np.array([file.name for file in files])[shown]
    return Clip(boxes[shown], partial(_read, files[0].parent, kept))


def clip_of_sequence(sequence: dataset.Sequence) -> Clip:
    """A sequence laid out as for evaluation."""
    files = sequence.footage()
    if files[0].suffix.lower() in IMAGE_SUFFIXES:
        return _clip_of_files(files, sequence.boxes, hidden=False)
    # A video cannot be read at random, so the target's surroundings are held as JPEG.
    pictures, boxes = [], []
    labels = zip(sequence.frames(), sequence.boxes, has_target(sequence.boxes), strict=True)
    for frame, row, shown in labels:
        if shown:
            box = Box(*row.tolist())
            size = math.ceil(KEPT_CONTEXT * min(box.scale, TARGET_PX))
            window = Window.around(box, KEPT_CONTEXT, size)
            quality = [cv2.IMWRITE_JPEG_QUALITY, KEPT_JPEG_QUALITY]
            pictures.append(cv2.imencode(".jpg", crop(frame.image, window), quality)[1].tobytes())
            boxes.append(window.to_crop(box))
    return Clip(np.array(boxes), partial(_decode, pictures, sequence.name))


# Not closures, since a worker process may have to be sent a clip.
def _read(folder: Path, names: NDArray[np.str_], index: int) -> Image:
    return read_image(folder / str(names[index]))


def _decode(pictures: list[bytes], name: str, index: int) -> Image:
    return decode_compressed(pictures[index], name)
