"""Whether a box shows anything at all, and not just flat sky or sensor noise."""

from __future__ import annotations

import cv2
import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Picture, image_size

# The box and a margin, which shows the outline of an object of one colour, in this many blocks.
CONTEXT = 1.5
BLOCKS = 6
# A large box is sampled, not read whole.
MAX_BLOCK_PX = 16
# Blocks must differ from a smooth gradient by this many grey levels, as a root mean square,
# and by this many times what the noise inside them would explain.
MIN_CONTRAST = 1.0
MIN_CONTRAST_OVER_NOISE = 1.7


def is_blank(frame: Picture, box: Box) -> bool:
    around = box.scaled(CONTEXT).moved_to(box.centre).clipped(*image_size(frame))
    left, top, right, bottom = (round(edge) for edge in around.corners)
    block_width, block_height = (min(int(side / BLOCKS), MAX_BLOCK_PX) for side in around[2:])
    if block_width * block_height < 2:
        # So few pixels cannot tell an object from noise.
        return False
    size = BLOCKS * block_width, BLOCKS * block_height
    pixels = cv2.resize(frame[top:bottom, left:right], size, interpolation=cv2.INTER_NEAREST)
    blocks = pixels.reshape(BLOCKS, block_height, BLOCKS, block_width, 3)
    noise = np.median(blocks.var((1, 3)), (0, 1)) / (block_width * block_height)
    gradient = np.c_[np.ones(BLOCKS**2), np.indices((BLOCKS, BLOCKS)).reshape(2, -1).T]
    means = blocks.mean((1, 3)).reshape(-1, 3)
    contrast = np.linalg.lstsq(gradient, means, rcond=None)[1] / BLOCKS**2
    return bool((contrast < np.maximum(MIN_CONTRAST**2, MIN_CONTRAST_OVER_NOISE**2 * noise)).all())
