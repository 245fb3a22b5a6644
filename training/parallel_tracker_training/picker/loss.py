"""What each cell should say: the box of the object over it, and how good its own box is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from parallel_tracker.box import Box
from parallel_tracker.model.picker import CELL_PX, CROP_SIZE
from parallel_tracker_training.overlaps import overlap
from parallel_tracker_training.picker.network import cell_centres
from parallel_tracker_training.picker.samples import Sample

# A crop keeps this many boxes of each kind, the nearest to its middle.
MAX_BOXES, MIN_THICKNESS_PX = 12, 0.5
# Boxes are learnt only of objects whose longer side is in this range. Others lower the rating.
BOXED_LENGTH_PX = (12, 110)
# A cell counts for less the further it is from its object's middle, in half sizes.
CENTRE_DEVIATION = 0.6
# Most cells are background, and most of those are easy.
BACKGROUND_WEIGHT = 0.35
RATING_WEIGHT = 3.0
# A box that fills the places of a crop with fewer: far from every cell.
_FILLER = (-1001.0, -1001.0, -1000.0, -1000.0)


class Batch(NamedTuple):
    """Crops [B, 96, 96, 3], and the corners [B, 12, 4] of their boxes."""

    crops: Tensor
    objects: Tensor
    unsure: Tensor

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Batch":
        images, objects, unsure = zip(*samples, strict=True)
        return cls(torch.from_numpy(np.stack(images)), _padded(objects), _padded(unsure))


def picker_loss(corners: Tensor, logits: Tensor, batch: Batch) -> dict[str, Tensor]:
    """`loss`, and the mean `iou` of the boxes that are being learnt."""
    distances = _distances(batch.objects)
    covers = distances.amax(-1) <= 1
    sizes = batch.objects[..., 2:] - batch.objects[..., :2]
    lengths = sizes.amax(-1)[:, None]
    is_boxed = covers & (lengths >= BOXED_LENGTH_PX[0]) & (lengths <= BOXED_LENGTH_PX[1])
    nearness = torch.exp(-distances.square().sum(-1) / (2 * CENTRE_DEVIATION**2)) * is_boxed
    # Without this, a large object's many cells would outweigh a thin one's few.
    shares = nearness / nearness.sum(1, keepdim=True).clamp(min=1).sqrt()
    owner = nearness.argmax(2, keepdim=True)
    weights = shares.gather(2, owner)[..., 0]
    weights = weights / weights.sum().clamp(min=1)
    wanted = batch.objects.gather(1, owner.expand(-1, -1, 4))
    misses = (corners - wanted).abs() / (wanted[..., 2:] - wanted[..., :2]).repeat(1, 1, 2)
    boxing = generalized_box_iou_loss(corners, wanted) + misses.mean(-1).log1p()

    earned = (overlap(corners.detach()[:, :, None], batch.objects[:, None]) * covers).amax(2)
    is_unsure = (_distances(batch.unsure).amax(-1) <= 1).any(2)
    counts = torch.where(covers.any(2), 1.0, BACKGROUND_WEIGHT * ~is_unsure)
    rating = functional.binary_cross_entropy_with_logits(logits, earned, counts)
    return {
        "loss": (boxing * weights).sum() + RATING_WEIGHT * rating,
        "iou": (overlap(corners.detach(), wanted) * weights).sum(),
    }


def _distances(boxes: Tensor) -> Tensor:
    """[B, cells, boxes, 2]: from each cell to each box's middle, where 1 is the box's edge."""
    start, end = boxes[:, None].chunk(2, -1)
    # The margin gives even the thinnest object a cell.
    reach = (end - start) / 2 + CELL_PX / 2
    return (cell_centres().to(boxes.device)[:, None] - (start + end) / 2).abs() / reach


def _padded(groups: Sequence[list[Box]]) -> Tensor:
    corners = np.full((len(groups), MAX_BOXES, 4), _FILLER, np.float32)
    for row, boxes in zip(corners, groups, strict=True):
        # The sliver that clipping can leave of a box has no width at all in float32.
        kept = [box for box in boxes if min(box.width, box.height) >= MIN_THICKNESS_PX]
        nearest = sorted(kept, key=lambda box: math.dist(box.centre, (CROP_SIZE / 2,) * 2))
        for index, box in enumerate(nearest[:MAX_BOXES]):
            row[index] = box.corners
    return torch.from_numpy(corners)
