"""Samples as the paper draws them (section 4.1): flips and brightness, and nothing staged."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.model.crops import TARGET_PX, TEMPLATE_SIZE, crop_template
from parallel_tracker_training.data.batches import Sample, Template
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.data.subjects import Photographed, Shot

# The paper gives no amounts. These are those of MixFormer, whose training it follows.
BRIGHTNESS_JITTER = 0.2
SEARCH_SCALE_JITTER = 0.35
SEARCH_CENTRE_JITTER = 0.45
# A small set may hold no other target.
OTHER_SUBJECT_TRIES = 8
TEMPLATE_SHOT = Shot(TEMPLATE_SIZE, (TEMPLATE_SIZE / 2, TEMPLATE_SIZE / 2), TARGET_PX)


def paper_samples(
    catalogue: Catalogue, rng: Generator, size: int, absent_share: float
) -> Iterator[Sample]:
    """Without end. A sample without its target takes its search region from another subject."""
    while True:
        subject = catalogue.plain_subject(rng)
        first, second = (
            Template(crop_template(*_draw(rng, subject, TEMPLATE_SHOT))) for _ in range(2)
        )
        shown = subject
        if rng.random() < absent_share:
            others = (catalogue.plain_subject(rng) for _ in range(OTHER_SUBJECT_TRIES))
            shown = next((each for each in others if not each.is_same_target(subject)), subject)
        x, y = size * (0.5 + rng.uniform(-SEARCH_CENTRE_JITTER, SEARCH_CENTRE_JITTER, 2))
        shot = Shot(size, (x, y), TARGET_PX * math.exp(rng.normal(0, SEARCH_SCALE_JITTER)))
        search, box = _draw(rng, shown, shot)
        yield Sample(
            first, second, search, box.clipped(size, size), shown is subject, subject.origin
        )


def _draw(rng: Generator, subject: Photographed, shot: Shot) -> tuple[Image, Box]:
    flip = np.diag([rng.choice([-1.0, 1.0]), 1.0])
    canvas, (box,) = replace(subject.other_frame(rng, 1.0), pose=flip).draw(rng, shot)
    gain = 1 + rng.uniform(-BRIGHTNESS_JITTER, BRIGHTNESS_JITTER)
    return np.asarray(cv2.convertScaleAbs(canvas, alpha=gain)), box
