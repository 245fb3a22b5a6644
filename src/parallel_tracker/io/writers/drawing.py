"""Results drawn on their frames."""

from __future__ import annotations

from collections.abc import Sequence

import cv2

from parallel_tracker.camera.frames import Image, Picture, image_size, shrunk
from parallel_tracker.result import Result, State

STATE_COLOURS = {
    State.TRACKING: (80, 255, 80),
    State.COASTING: (0, 200, 255),
    State.LOST: (60, 60, 255),
}
IDLE_COLOUR = (255, 255, 255)
# The side of a template in a preview, as a share of the picture's shorter side.
THUMBNAIL_SHARE = 0.18


def annotate(image: Picture, result: Result | None, caption: str = "") -> Image:
    """A copy of the image with the box, state and confidence on it. No result means IDLE."""
    canvas = image[:, :].copy()
    zoom = max(canvas.shape[0] / 720, 0.5)
    colour, state = IDLE_COLOUR, "IDLE"
    if result is not None:
        colour, state = STATE_COLOURS[result.state], f"{result.state.name} {result.confidence:.2f}"
        left, top, right, bottom = map(round, result.box.corners)
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, round(2 * zoom))
    text = f"{state}   {caption}".rstrip()
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), _ = cv2.getTextSize(text, font, 0.8 * zoom, 1)
    margin = round(10 * zoom)
    canvas[: height + 2 * margin, : width + 2 * margin] //= 4
    cv2.putText(canvas, text, (margin, height + margin), font, 0.8 * zoom, colour, 1, cv2.LINE_AA)
    return canvas


def preview(image: Picture, result: Result | None, templates: Sequence[Image], width: int) -> Image:
    """A picture at most `width` wide, with the templates along its bottom edge."""
    frame_width, frame_height = image_size(image)
    zoom = min(width / frame_width, 1)
    size = round(frame_width * zoom), max(round(frame_height * zoom), 1)
    if result is not None:
        result = result._replace(box=result.box.scaled(zoom))
    canvas = annotate(shrunk(image[:, :], size), result)
    if side := int(THUMBNAIL_SHARE * min(size)):
        for index, template in enumerate(templates):
            thumbnail = cv2.resize(template, (side, side), interpolation=cv2.INTER_AREA)
            canvas[-side:, index * side : (index + 1) * side] = thumbnail[..., :3]
    return canvas
