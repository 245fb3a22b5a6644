"""Each trial's footage. It starts with two ordinary seconds, and is empty if the clip is unfit."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from parallel_tracker.camera.frames import Image, image_size
from parallel_tracker.model.crops import PADDING
from parallel_tracker.tools.trials.clips import RATE_HZ, Shot

LEAD_FRAMES = 2 * RATE_HZ
COVERED_FRAMES = 3 * RATE_HZ
ABSENT_FRAMES = 30 * RATE_HZ
# The patch over a target reaches this share of the target past each side.
COVER_MARGIN = 0.2
COVER_SAMPLE_PX = 8
# The camera swings this far in each of a few frames, which are blurred along the swing.
PAN_FRAMES, PAN_STEP_PX, PAN_BLUR_PX = 3, 100, 25
# The target slides out from under the reticle at this speed, for this long.
SLIDE_STEP_PX, SLIDE_FRAMES = 8, 3 * RATE_HZ
RING_RADIUS_PX, CROSS_PX, RETICLE_LINE_PX = 18, 70, 2
WHITE = (255, 255, 255)


def hidden(clip: list[Shot]) -> Iterator[Shot]:
    """The target is covered for three seconds, and then in view for three."""
    length = LEAD_FRAMES + 2 * COVERED_FRAMES
    yield from back(clip[:length] if len(clip) >= length else [])


def back(clip: list[Shot]) -> Iterator[Shot]:
    """The target is covered for three seconds, and then in view for the rest of the clip."""
    returns_at = LEAD_FRAMES + COVERED_FRAMES
    yield from clip[:LEAD_FRAMES]
    yield from map(_covered, clip[LEAD_FRAMES:returns_at])
    yield from clip[returns_at:]


def gone(clip: list[Shot]) -> Iterator[Shot]:
    """The target is covered for 30 seconds, while its neighbours stay."""
    yield from clip[:LEAD_FRAMES]
    rest = clip[LEAD_FRAMES:]
    yield from (_covered(rest[index]) for index in _back_and_forth(len(rest)))


def elsewhere(clip: list[Shot], other: list[Image]) -> Iterator[Shot]:
    """The picture is grey for two seconds, and then shows another scene for 30."""
    if other:
        first = clip[0].image
        yield from clip[:LEAD_FRAMES]
        yield from [Shot(np.full_like(first, 128), None)] * LEAD_FRAMES
        for index in _back_and_forth(len(other)):
            yield Shot(cv2.resize(other[index], image_size(first)), None)


def pan(clip: list[Shot]) -> Iterator[Shot]:
    """A narrower view swings across the frame in 0.3 seconds."""
    width = image_size(clip[0].image)[0] - PAN_FRAMES * PAN_STEP_PX
    shots = []
    for index, (image, box, _) in enumerate(clip[: LEAD_FRAMES + 2 * PAN_FRAMES]):
        steps = index + 1 - LEAD_FRAMES
        left = PAN_STEP_PX * min(max(steps, 0), PAN_FRAMES)
        if box is None or not left <= box.x <= left + width - box.width:
            return
        view = image[:, left : left + width]
        if 0 < steps <= PAN_FRAMES:
            view = cv2.blur(view, (PAN_BLUR_PX, 1))
        shots.append(Shot(view, box.shifted(-left, 0)))
    yield from shots


def reticle(clip: list[Shot]) -> Iterator[Shot]:
    """A gimbal holds the target under its burnt-in ring and cross, and then lets it slide away."""
    length = LEAD_FRAMES + SLIDE_FRAMES + RATE_HZ
    size = image_size(clip[0].image)
    middle = size[0] // 2, size[1] // 2
    for index, (image, box, _) in enumerate(clip[:length] if len(clip) >= length else []):
        assert box is not None
        slid = SLIDE_STEP_PX * min(max(index - LEAD_FRAMES, 0), SLIDE_FRAMES)
        right, down = middle[0] + slid - box.centre[0], middle[1] - box.centre[1]
        move = np.array([[1, 0, right], [0, 1, down]])
        view = cv2.warpAffine(image, move, size, borderValue=(PADDING,) * 3)
        cv2.circle(view, middle, RING_RADIUS_PX, WHITE, RETICLE_LINE_PX)
        cv2.drawMarker(view, middle, WHITE, cv2.MARKER_CROSS, CROSS_PX, RETICLE_LINE_PX)
        yield Shot(view, box.shifted(right, down))


def _covered(shot: Shot) -> Shot:
    """The target under a flat patch of the colour around it."""
    image, box = shot.image.copy(), shot.box
    assert box is not None
    patch = box.scaled(1 + 2 * COVER_MARGIN).moved_to(box.centre)
    left, top, right, bottom = (max(int(edge), 0) for edge in patch.corners)
    reach = COVER_SAMPLE_PX
    around = image[
        max(top - reach, 0) : bottom + reach + 1, max(left - reach, 0) : right + reach + 1
    ]
    if around.size:
        rim = np.concatenate([around[0], around[-1], around[:, 0], around[:, -1]])
        image[top : bottom + 1, left : right + 1] = np.median(rim, axis=0)
    return Shot(image, box, is_covered=True)


def _back_and_forth(count: int) -> list[int]:
    """Indices that play `count` frames forwards and backwards for `ABSENT_FRAMES`."""
    return np.pad(np.arange(count), (0, ABSENT_FRAMES), "reflect")[:ABSENT_FRAMES].tolist()
