"""Still images with COCO-format annotations."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.folder import read_image

# Categories that mark a region to leave out, not an object.
REGION_CATEGORIES = {"ignored", "dontcare"}
# Per process: about 1 GB at COCO's size.
CACHED_PHOTOS = 500
CACHED_CUTOUTS = 5000

load_photo = lru_cache(CACHED_PHOTOS)(read_image)


@dataclass(frozen=True, eq=False)
class StillObject:
    """One labelled object in a photo."""

    photo: Path
    photo_size: tuple[int, int]
    box: Box
    segmentation: Any


def read_stills(path: Path, images: Path) -> list[StillObject]:
    """The objects that the file at `path` describes, whose photos are in the folder `images`."""
    try:
        document = json.loads(path.read_bytes())
        photos = {
            photo["id"]: (images / photo["file_name"], (photo["width"], photo["height"]))
            for photo in document["images"]
        }
        names = {category["id"]: category["name"].lower() for category in document["categories"]}
        return [
            StillObject(*photos[entry["image_id"]], Box(*entry["bbox"]), entry.get("segmentation"))
            for entry in document["annotations"]
            if not entry.get("iscrowd") and names[entry["category_id"]] not in REGION_CATEGORIES
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SourceError(f"cannot read {path} as COCO annotations: {error!r}") from None


@lru_cache(CACHED_CUTOUTS)
def load_cutout(source: StillObject) -> Image:
    """The object alone, as BGRA, with a pixel or two of margin."""
    width, height = source.photo_size
    encoded = source.segmentation
    if isinstance(encoded, list):
        encoded = coco_mask.merge(coco_mask.frPyObjects(encoded, height, width))
    elif isinstance(encoded["counts"], list):
        encoded = coco_mask.frPyObjects(encoded, height, width)
    left, top, right, bottom = (max(int(edge), 0) for edge in source.box.corners)
    pixels = np.dstack([read_image(source.photo), 255 * coco_mask.decode(encoded)])
    return pixels[top : bottom + 2, left : right + 2].copy()
