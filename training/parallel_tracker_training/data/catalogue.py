"""The random choice of subjects from all the training data."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import SourceError
from parallel_tracker_training.data.augment import (
    Item,
    camouflage,
    log_uniform,
    pick,
    pick_by_share,
    random_pose,
    redress,
)
from parallel_tracker_training.data.clips import Clip
from parallel_tracker_training.data.layouts import read_sets
from parallel_tracker_training.data.paste import Shadow, backdrop
from parallel_tracker_training.data.stills import StillObject, load_cutout, load_photo
from parallel_tracker_training.data.subjects import (
    Actor,
    Photographed,
    Staged,
    Subject,
    lookalike_offset,
)

# Clips are the real thing but few; staged scenes are endless and bring lookalikes.
CLIP_SHARE, STILL_SHARE, STAGED_SHARE = 0.38, 0.22, 0.4
# Smaller objects are a smudge, and larger ones leave no surroundings in their photo.
MIN_OBJECT_PX = 12
MAX_OBJECT_FRACTION = 0.4
MIN_CUTOUT_PX = 30
MIN_BACKGROUND_PX = 240
MAX_ASPECT = 6.0
# Cutouts this close in the order of aspect ratio have much the same outline.
LOOKALIKE_REACH = 150
# A photographed impostor is the nearest in outline of this many subjects.
IMPOSTOR_CANDIDATES = 6
# How much a staged target changes shape: like a walker, a turning car, a bird.
AGILITY_SHARES = {1.0: 0.55, 1.8: 0.33, 2.6: 0.12}
# A pasted object stands out more than a real one, and few are mostly wing or spoke: the
# emptiest box of a few candidates is.
CAMOUFLAGE_SHARE, SLENDER_SHARE, SLENDER_CANDIDATES = 0.4, 0.25, 6
SHADOW_SHARE = 0.5


class Catalogue:
    """The data in some folders, in the layouts that `layouts.py` reads."""

    def __init__(self, roots: Sequence[Path]) -> None:
        found = [read_sets(root) for root in roots]
        clips = [
            [clip for clip in each if len(clip.boxes)] for sets in found for each in sets.clips
        ]
        stills = [[e for e in each if _is_usable(e.box)] for sets in found for each in sets.stills]
        self._clip_sets = list(filter(None, clips))
        self._still_sets = list(filter(None, stills))
        self._roomy_sets = [kept for each in stills if (kept := list(filter(_has_context, each)))]
        self._cutouts = sorted(
            (e for each in stills for e in each if e.segmentation and e.box.scale >= MIN_CUTOUT_PX),
            key=lambda entry: entry.box.width / entry.box.height,
        )
        self._real: dict[Callable[[Generator], Photographed], float] = {}
        if self._clip_sets:
            self._real[self._from_clip] = CLIP_SHARE
        if self._still_sets:
            self._real[self._from_still] = STILL_SHARE
        if not self._real:
            raise SourceError(
                f"{', '.join(map(str, roots))} has no frame with a target, and no object in a "
                f"still of {MIN_OBJECT_PX} px or more"
            )
        self._kinds: dict[Callable[[Generator], Subject], float] = dict(self._real.items())
        if self._cutouts:
            self._kinds[self._staged] = STAGED_SHARE

    def subject(self, rng: Generator) -> Subject:
        return pick_by_share(rng, self._kinds)(rng)

    def plain_subject(self, rng: Generator) -> Photographed:
        """As the paper samples: every set as often as any other, and nothing staged."""
        sets: list[Sequence[Clip | StillObject]] = [*self._clip_sets, *self._still_sets]
        entry = pick(rng, pick(rng, sets))
        return _at_random(rng, entry if isinstance(entry, Clip) else _as_clip(entry))

    def impostor(self, rng: Generator, subject: Subject) -> Subject | None:
        """Not `subject`, but as like it as can be had. None if no other target turns up."""
        if isinstance(subject, Staged):
            cutouts = [actor.cutout for actor in subject.lookalikes[:2]]
            cutout = pick(rng, [redress(rng, subject.target.cutout), *cutouts])
            return replace(subject, target=subject.target._replace(cutout=cutout))
        assert isinstance(subject, Photographed)
        candidates = [pick_by_share(rng, self._real)(rng) for _ in range(IMPOSTOR_CANDIDATES)]
        return min(
            (each for each in candidates if not each.is_same_target(subject)),
            key=lambda each: abs(_log_aspect(each) - _log_aspect(subject)),
            default=None,
        )

    def cutout(self, rng: Generator) -> Image | None:
        """Any cut-out object, if the data has masks."""
        return load_cutout(pick(rng, self._cutouts)) if self._cutouts else None

    def _from_clip(self, rng: Generator) -> Photographed:
        return _at_random(rng, _pick_across(rng, self._clip_sets))

    def _from_still(self, rng: Generator) -> Photographed:
        return _at_random(rng, _as_clip(self._still(rng)))

    def _still(self, rng: Generator) -> StillObject:
        return _pick_across(rng, self._roomy_sets or self._still_sets)

    def _staged(self, rng: Generator) -> Staged:
        photos = [load_photo(self._still(rng).photo) for _ in range(rng.choice([1, 2]))]
        backgrounds = [(each, rng.uniform(0.2, 0.8, 2) * each.shape[1::-1]) for each in photos]
        behind = backdrop(*backgrounds[0], zoom=1.0, size=48)
        fading = rng.uniform(0.2, 0.75) if rng.random() < CAMOUFLAGE_SHARE else 0.0
        target, *others = (camouflage(each, behind, fading) for each in self._cast(rng))
        pose = random_pose(rng, degrees=5, stretch=0.2, flip=0.5)
        lookalikes = [
            Actor(
                cutout,
                random_pose(rng, degrees=8, stretch=0.15, flip=0.5) @ pose,
                lookalike_offset(rng),
                rng.uniform(0.75, 1.2),
            )
            for cutout in others
        ]
        sun, length = rng.uniform(0, 2 * np.pi), rng.uniform(0.4, 1.2)
        shadow = Shadow(rng.uniform(0.35, 0.85), length * math.cos(sun), length * math.sin(sun))
        return Staged(
            Actor(target, pose, np.zeros(2), 1.0),
            lookalikes,
            backgrounds,
            background_px=log_uniform(rng, 18, 70),
            shadow=shadow if rng.random() < SHADOW_SHARE else None,
            agility=pick_by_share(rng, AGILITY_SHARES),
        )

    def _cast(self, rng: Generator) -> list[Image]:
        """The cutouts of a target and of up to three lookalikes."""
        if rng.random() < SLENDER_SHARE:
            some = rng.integers(len(self._cutouts), size=SLENDER_CANDIDATES).tolist()
            index = min(some, key=lambda each: load_cutout(self._cutouts[each])[..., 3].mean())
        else:
            # Leaning to the upright end, since drones so often follow people.
            index = int(len(self._cutouts) * rng.random() ** 2)
        target = load_cutout(self._cutouts[index])
        alike = self._cutouts[max(index - LOOKALIKE_REACH, 0) : index + LOOKALIKE_REACH]
        return [target] + [
            redress(rng, target) if rng.random() < 0.3 else load_cutout(pick(rng, alike))
            for _ in range(rng.integers(4))
        ]


def _pick_across(rng: Generator, sets: Sequence[Sequence[Item]]) -> Item:
    # The root keeps small sets, such as the aerial ones or a user's own, from being drowned out.
    return pick(rng, pick(rng, sets, [len(each) ** 0.5 for each in sets]))


def _as_clip(still: StillObject) -> Clip:
    return Clip(np.array([still.box]), lambda _: load_photo(still.photo))


def _at_random(rng: Generator, clip: Clip) -> Photographed:
    pose = random_pose(rng, degrees=3, stretch=0.1, flip=0.5)
    return Photographed(clip, int(rng.integers(len(clip.boxes))), pose)


def _log_aspect(subject: Photographed) -> float:
    _, _, width, height = subject.clip.boxes[subject.index]
    return math.log(width / height)


def _is_usable(box: Box) -> bool:
    return (
        min(box.width, box.height) > 0
        and box.scale >= MIN_OBJECT_PX
        and abs(math.log(box.width / box.height)) <= math.log(MAX_ASPECT)
    )


def _has_context(entry: StillObject) -> bool:
    shorter = min(entry.photo_size)
    return shorter >= MIN_BACKGROUND_PX and entry.box.scale <= MAX_OBJECT_FRACTION * shorter
