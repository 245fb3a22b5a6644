"""A training folder, and the random choice of subjects from it."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from numpy.random import Generator

from parallel_tracker.box import Box
from parallel_tracker.errors import SourceError
from parallel_tracker.evaluation import dataset
from parallel_tracker.evaluation.box_files import has_target
from parallel_tracker.frames import Image
from parallel_tracker_training.data.augment import log_uniform, pick, random_pose, redress
from parallel_tracker_training.data.stills import StillObject, load_cutout, load_photo, read_stills
from parallel_tracker_training.data.subjects import Photographed, Staged, Subject

# Clips are the real thing but few; staged scenes are endless and bring lookalikes.
CLIP_SHARE, STILL_SHARE, STAGED_SHARE = 0.27, 0.33, 0.40
# Smaller objects are a smudge, and larger ones leave no surroundings in their photo.
MIN_OBJECT_PX = 12
MAX_OBJECT_FRACTION = 0.4
MIN_CUTOUT_PX = 30
MIN_BACKGROUND_PX = 240
MAX_ASPECT = 6.0
# Frames either side of a moment in a clip that its looks come from.
CLIP_REACH = 60
# Cutouts this close in the order of aspect ratio have much the same outline.
LOOKALIKE_REACH = 150
# How much a staged target changes shape: like a walker, a turning car, a bird.
AGILITY_SHARES = {1.0: 0.5, 1.8: 0.35, 2.6: 0.15}
CACHED_CLIPS = 64


class Catalogue:
    """`root/sequences/NAME/` holds labelled clips and `root/stills/NAME/` COCO-format sets."""

    def __init__(self, root: Path) -> None:
        clips = root / "sequences"
        self._clips = dataset.find_sequences(clips) if clips.is_dir() else []
        sets = [
            [entry for entry in read_stills(path.parent) if _is_usable(entry.box)]
            for path in sorted(root.glob("stills/*/annotations.json"))
        ]
        self._still_sets = [kept for each in sets if (kept := list(filter(_has_context, each)))]
        self._cutouts = sorted(
            (e for each in sets for e in each if e.segmentation and e.box.scale >= MIN_CUTOUT_PX),
            key=lambda entry: entry.box.width / entry.box.height,
        )
        self._kinds: dict[Callable[[Generator], Subject], float] = {}
        if self._clips:
            self._kinds[self._from_clip] = CLIP_SHARE
        if self._still_sets:
            self._kinds[self._from_still] = STILL_SHARE
        if self._still_sets and self._cutouts:
            self._kinds[self._staged] = STAGED_SHARE
        if not self._kinds:
            raise SourceError(
                f"no training data in {root}: expected sequences/NAME/{dataset.GROUND_TRUTH} "
                "or stills/NAME/annotations.json"
            )

    def subject(self, rng: Generator) -> Subject:
        return pick(rng, list(self._kinds), list(self._kinds.values()))(rng)

    def impostor(self, rng: Generator, subject: Subject) -> Subject:
        """Not `subject`, but as like it as can be had: in its scene, with much its outline."""
        if not isinstance(subject, Staged):
            return self.subject(rng)
        return replace(
            subject, cutout=pick(rng, [redress(rng, subject.cutout), *subject.lookalikes[:1]])
        )

    def cutout(self, rng: Generator) -> Image | None:
        """Any cut-out object, if the data has masks."""
        return load_cutout(pick(rng, self._cutouts)) if self._cutouts else None

    def _from_clip(self, rng: Generator) -> Subject:
        looks = _load_clip(pick(rng, self._clips, [len(c.boxes) ** 0.5 for c in self._clips]))
        moment = int(rng.integers(len(looks)))
        nearby = looks[max(moment - CLIP_REACH, 0) : moment + CLIP_REACH]
        return Photographed(nearby, mirrored=rng.random() < 0.5)

    def _from_still(self, rng: Generator) -> Subject:
        entry = self._still(rng)
        return Photographed([(load_photo(entry.photo), entry.box)], mirrored=rng.random() < 0.5)

    def _still(self, rng: Generator) -> StillObject:
        # The root keeps small sets, which are the aerial ones, from being drowned out.
        return pick(rng, pick(rng, self._still_sets, [len(s) ** 0.5 for s in self._still_sets]))

    def _staged(self, rng: Generator) -> Subject:
        # Leaning to the upright end, since drones so often follow people.
        index = int(len(self._cutouts) * rng.random() ** 1.7)
        cutout = load_cutout(self._cutouts[index])
        alike = self._cutouts[max(index - LOOKALIKE_REACH, 0) : index + LOOKALIKE_REACH]
        lookalikes = [
            redress(rng, cutout) if rng.random() < 0.3 else load_cutout(pick(rng, alike))
            for _ in range(rng.integers(5))
        ]
        photos = [load_photo(self._still(rng).photo) for _ in range(rng.choice([1, 1, 2]))]
        return Staged(
            cutout,
            lookalikes,
            base_pose=random_pose(rng, degrees=5, stretch=0.25, flip=0.5),
            backgrounds=[
                (photo, rng.uniform(0.2, 0.8, 2) * photo.shape[1::-1]) for photo in photos
            ],
            background_zoom=log_uniform(rng, 0.9, 3.5),
            has_shadow=rng.random() < 0.3,
            agility=pick(rng, list(AGILITY_SHARES), list(AGILITY_SHARES.values())),
        )


def _is_usable(box: Box) -> bool:
    return (
        min(box.width, box.height) > 0
        and box.scale >= MIN_OBJECT_PX
        and abs(math.log(box.width / box.height)) <= math.log(MAX_ASPECT)
    )


def _has_context(entry: StillObject) -> bool:
    shorter = min(entry.photo_size)
    return shorter >= MIN_BACKGROUND_PX and entry.box.scale <= MAX_OBJECT_FRACTION * shorter


@lru_cache(CACHED_CLIPS)
def _load_clip(clip: dataset.Sequence) -> list[tuple[Image, Box]]:
    labelled = zip(clip.frames(), clip.boxes.tolist(), has_target(clip.boxes), strict=True)
    looks = [(frame.image, Box(*box)) for frame, box, present in labelled if present]
    if not looks:
        raise SourceError(f"{clip.folder} has no frame with a target")
    return looks
