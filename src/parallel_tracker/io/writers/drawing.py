"""Results drawn on their frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cv2

from parallel_tracker.camera.frames import Image, Picture, image_size, shrunk
from parallel_tracker.result import Result, State

STATE_COLOURS = {
    State.TRACKING: (80, 255, 80),
    State.COASTING: (0, 200, 255),
    State.LOST: (60, 60, 255),
}
IDLE_COLOUR = (255, 255, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX
# At 720p. A label that ended any higher could be hidden by the text in the corner.
HIGHEST_LABEL_PX = 64
# The side of a template in a preview, as a share of the picture's shorter side.
THUMBNAIL_SHARE = 0.18


def annotate(
    image: Picture, results: Mapping[int, Result], primary_id: int = 0, caption: str = ""
) -> Image:
    """A copy of the image with each track's box, and the primary one's state in the corner.

    Unless the primary track is the only one, each box is labelled with its id and state.
    """
    canvas = image[:, :].copy()
    zoom = max(canvas.shape[0] / 720, 0.5)
    # Video keeps colour at half its resolution, which washes out a line of one pixel.
    line_px = max(round(2 * zoom), 2)
    needs_ids = list(results) != [primary_id]
    for track_id, result in results.items():
        left, top, right, bottom = map(round, result.box.corners)
        colour = STATE_COLOURS[result.state]
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, line_px)
        if needs_ids:
            place = left, round(max(top - 2 * zoom, HIGHEST_LABEL_PX * zoom))
            draw_text(
                canvas, f"#{track_id} {_summary(result)}", place, colour, 0.5 * zoom, 3 * zoom
            )
    colour, state = IDLE_COLOUR, "NO PRIMARY TARGET" if results else "IDLE"
    if (primary := results.get(primary_id)) is not None:
        colour = STATE_COLOURS[primary.state]
        state = f"#{primary_id} {_summary(primary)}" if needs_ids else _summary(primary)
    draw_text(canvas, f"{state}   {caption}".rstrip(), (0, 0), colour, 0.8 * zoom, 10 * zoom)
    return canvas


def preview(
    image: Picture,
    results: Mapping[int, Result],
    primary_id: int,
    templates: Sequence[Image],
    width: int,
) -> Image:
    """A picture at most `width` wide, with the templates along its bottom edge."""
    frame_width, frame_height = image_size(image)
    zoom = min(width / frame_width, 1)
    size = round(frame_width * zoom), max(round(frame_height * zoom), 1)
    scaled = {key: result._replace(box=result.box.scaled(zoom)) for key, result in results.items()}
    canvas = annotate(shrunk(image, size), scaled, primary_id)
    if side := int(THUMBNAIL_SHARE * min(size)):
        for index, template in enumerate(templates):
            thumbnail = cv2.resize(template, (side, side), interpolation=cv2.INTER_AREA)
            canvas[-side:, index * side : (index + 1) * side] = thumbnail[..., :3]
    return canvas


def _summary(result: Result) -> str:
    return f"{result.state.name} {result.confidence:.2f}"


def draw_text(
    canvas: Image,
    text: str,
    bottom_left: tuple[int, int],
    colour: tuple[int, int, int],
    scale: float,
    margin_px: float,
) -> None:
    """Text on a darkened strip, which is moved as far as it takes to stay in the picture."""
    margin = round(margin_px)
    width, height = (side + 2 * margin for side in cv2.getTextSize(text, FONT, scale, 1)[0])
    left = max(min(bottom_left[0], canvas.shape[1] - width), 0)
    bottom = max(min(bottom_left[1], canvas.shape[0]), height)
    canvas[bottom - height : bottom, left : left + width] //= 4
    cv2.putText(canvas, text, (left + margin, bottom - margin), FONT, scale, colour, 1, cv2.LINE_AA)
