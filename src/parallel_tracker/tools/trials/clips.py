"""The stretches of a labelled sequence that trials are staged on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.tools.evaluation.box_files import has_target
from parallel_tracker.tools.evaluation.dataset import Sequence

# Every trial plays at this rate, so that figures from different cameras compare.
RATE_HZ = 10
SHORTEST_CLIP_S, LONGEST_CLIP_S = 3, 12
# A sequence at least this long gives a second clip, from its middle.
TWO_CLIPS_S = 16
OTHER_SCENE_S = 15
# UAV123 has people and boats under several names.
SAME_KIND = {"group": "person", "bike": "person", "wakeboard": "boat"}


class Shot(NamedTuple):
    """A picture, and where the target is in it."""

    image: Image
    box: Box | None
    """None if the target is not in the scene."""
    is_covered: bool = False


def clips_of(sequence: Sequence) -> Iterator[list[Shot]]:
    """From the start and from the middle, for as long as the target stays in view."""
    count = len(sequence.boxes[:: _stride(sequence)])
    for start in [0, count // 2] if count >= TWO_CLIPS_S * RATE_HZ else [0]:
        shots = _shots(sequence, start, LONGEST_CLIP_S * RATE_HZ)
        clip = list(takewhile(lambda shot: shot.box is not None, shots))
        if len(clip) >= SHORTEST_CLIP_S * RATE_HZ:
            yield clip


def other_scene(sequence: Sequence | None) -> list[Image]:
    if sequence is None:
        return []
    return [shot.image for shot in _shots(sequence, 0, OTHER_SCENE_S * RATE_HZ)]


def of_another_kind(sequences: list[Sequence], index: int) -> Sequence | None:
    """The next sequence whose name, without its number, is another: `car3` after `boat9`."""
    own = _kind(sequences[index])
    return next((s for s in sequences[index:] + sequences[:index] if _kind(s) != own), None)


def stamped_shots(
    sequence: Sequence, start: int = 0, stop: int | None = None, stride: int = 1
) -> Iterator[tuple[Shot, float]]:
    """A slice of the sequence as it is, with each frame's stamp in seconds."""
    labelled = zip(sequence.frames(), sequence.boxes, has_target(sequence.boxes), strict=True)
    for frame, row, is_shown in islice(labelled, start, stop, stride):
        yield Shot(frame.image[:, :], Box(*row.tolist()) if is_shown else None), frame.stamp


def _kind(sequence: Sequence) -> str:
    words = re.findall(r"[^\W\d_]+", sequence.name.lower()) or [""]
    return SAME_KIND.get(words[-1], words[-1])


def _shots(sequence: Sequence, start: int, count: int) -> Iterator[Shot]:
    stride = _stride(sequence)
    chosen = stamped_shots(sequence, start * stride, (start + count) * stride, stride)
    return (shot for shot, _ in chosen)


def _stride(sequence: Sequence) -> int:
    """Every how many frames to take for about `RATE_HZ`."""
    stamps = [frame.stamp for frame in islice(sequence.frames(), 6)]
    span_s = stamps[-1] - stamps[0]
    return max(round((len(stamps) - 1) / span_s / RATE_HZ), 1) if span_s > 0 else 1
