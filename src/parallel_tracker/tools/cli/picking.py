"""Dragging the first box in a window."""

from __future__ import annotations

import os
import sys

import cv2

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import BoxError

TITLE = "Drag a box around the target, then press Enter"
# A window of this size fits a laptop's screen.
MAX_WIDTH, MAX_HEIGHT = 1600, 900
# selectROI prints instructions to standard output, among the CSV. Newer versions can be silenced.
QUIETLY = {"printNotice": False} if "printNotice" in (cv2.selectROI.__doc__ or "") else {}


def drag_box(image: Image) -> Box:
    # Without a display, the window library ends the process.
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        raise BoxError("give --box X,Y,W,H: there is no display to drag one on")
    zoom = min(MAX_WIDTH / image.shape[1], MAX_HEIGHT / image.shape[0], 1)
    shown = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    try:
        dragged = Box(*cv2.selectROI(TITLE, shown, **QUIETLY))
        cv2.destroyAllWindows()
    except cv2.error:
        raise BoxError("give --box X,Y,W,H: this OpenCV has no windows to drag one in") from None
    if not (dragged.width and dragged.height):
        raise BoxError("no box was dragged")
    return Box(*(round(value) for value in dragged.scaled(1 / zoom)))
