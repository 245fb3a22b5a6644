"""Stills as the picker learns from them: each photo with all of its objects."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from parallel_tracker.box import Box
from parallel_tracker.errors import SourceError
from parallel_tracker_training.data.stills import StillObject

RIDERS = {"person", "people", "pedestrian"}
RIDDEN = {"bicycle", "motor", "motorcycle", "tricycle"}
# What an operator follows. Were backpacks among them, a click on a person might pick one.
FOLLOWED = {
    *RIDERS,
    *RIDDEN,
    *("car", "van", "truck", "bus", "minibus", "othervehicle", "awning-tricycle", "vehicle"),
    *("train", "airplane", "drone", "kite", "boat", "jetski", "buoy", "swimmer", "sports ball"),
    *("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"),
    "object",
}


@dataclass(frozen=True, eq=False)
class Photo:
    """An image file and what is known to be in it."""

    path: Path
    size: tuple[int, int]
    objects: list[Box]
    unsure: list[Box]
    """Crowds and objects of other kinds, which are neither targets nor background."""
    masked: list[StillObject]


def read_photo_sets(roots: Sequence[Path]) -> dict[str, list[Photo]]:
    """Each `stills/NAME/` of the roots. A later root's set replaces an earlier one of its name."""
    files = {
        file.parent.name: file
        for root in roots
        for file in sorted(root.glob("stills/*/annotations.json"))
    }
    if not files:
        raise SourceError(f"{', '.join(map(str, roots))} has no stills/NAME/annotations.json")
    return {name: _read_photos(file) for name, file in files.items()}


def with_riders_mounted(named: list[tuple[str, Box]]) -> list[Box]:
    """The boxes, with each rider and the bike beneath as one object."""
    boxes = [box for name, box in named if name not in RIDERS | RIDDEN]
    people = [box for name, box in named if name in RIDERS]
    for bike in (box for name, box in named if name in RIDDEN):
        riders = [person for person in people if _rides(person, bike)]
        people = [person for person in people if person not in riders]
        lefts, tops, rights, bottoms = zip(*(box.corners for box in (bike, *riders)), strict=True)
        boxes.append(Box.from_corners(min(lefts), min(tops), max(rights), max(bottoms)))
    return boxes + people


def _rides(person: Box, bike: Box) -> bool:
    """Whether the person is over the bike, with their feet beside it."""
    x, y = person.centre
    is_over = abs(x - bike.centre[0]) < 0.35 * bike.width and y < bike.centre[1]
    return is_over and person.overlap(bike) > 0.15


def _read_photos(file: Path) -> list[Photo]:
    try:
        document = json.loads(file.read_bytes())
        names = {category["id"]: category["name"].lower() for category in document["categories"]}
        entries = defaultdict(list)
        for entry in document["annotations"]:
            entries[entry["image_id"]].append(entry)
        folder = file.with_name("images")
        return [_photo(folder, each, entries[each["id"]], names) for each in document["images"]]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SourceError(f"cannot read {file} as COCO annotations: {error!r}") from None


def _photo(folder: Path, image: Any, entries: list[Any], names: dict[int, str]) -> Photo:
    path, size = folder / image["file_name"], (image["width"], image["height"])
    named, unsure, masked = [], [], []
    for entry in entries:
        name, box = names[entry["category_id"]], Box(*entry["bbox"])
        if entry.get("iscrowd") or name not in FOLLOWED or min(box.width, box.height) < 1:
            unsure.append(box)
            continue
        named.append((name, box))
        if entry.get("segmentation"):
            masked.append(StillObject(path, size, box, entry["segmentation"]))
    return Photo(path, size, with_riders_mounted(named), unsure, masked)
