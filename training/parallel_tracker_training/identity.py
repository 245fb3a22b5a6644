"""The identity loss: two looks at one object must be more alike than it and anything else."""

import torch
from torch import Tensor
from torch.nn import functional

from parallel_tracker_training.data.batches import Batch, Shows
from parallel_tracker_training.network.appearance import Patches
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.overlaps import area, overlap, shared_area

TEMPERATURE = 0.1
# A stranger must be this much less alike, in cosine, before its loss fades.
MARGIN = 0.2
# A box shows the target above this IoU. It shows something else if it covers less than
# STRANGER_SHARE of the smaller of itself and the target's box.
TARGET_IOU = 0.55
STRANGER_SHARE = 0.3
# In box sizes: the deviation of a box on the target, and the distance of one beside it.
BOX_JITTER = 0.08
BESIDE = 1.0


def identity_loss(
    network: ParallelTracker, templates: Patches, searches: Patches, found: Tensor, batch: Batch
) -> dict[str, Tensor]:
    """`found` [B, K, 4] holds the network's own boxes, so its own mistakes are the strangers.

    `identity` is the share of pairs of looks at a target that are more alike than any stranger.
    """
    boxes = torch.cat([found, _boxes_near(batch.boxes)], 1)
    vectors = torch.cat(
        [
            network.appearance(templates, batch.template_boxes[:, None])[:, 0],
            network.appearance(searches, boxes).flatten(0, 1),
        ]
    )
    shows = torch.cat([batch.template_shows, _what_boxes_show(boxes, batch).flatten()])

    # For each vector: the crop that it is from, and a sample that uses that crop.
    samples = torch.arange(len(boxes), device=boxes.device)
    template_crops = torch.arange(len(batch.templates), device=boxes.device)
    users = (batch.pairs == template_crops[:, None, None]).any(2).byte().argmax(1)
    search_crops = samples.repeat_interleave(boxes.shape[1])
    crops = torch.cat([template_crops, len(template_crops) + search_crops])
    users = torch.cat([users, search_crops])

    same_subject, same_origin = _equal(batch.pairs[users, 0]), _equal(batch.origins[users])
    is_target = shows == Shows.TARGET
    positive = same_subject & is_target & is_target[:, None] & ~_equal(crops)
    negative = torch.where(same_subject, shows == Shows.OTHER, is_target & ~same_origin)
    with torch.autocast(vectors.device.type, enabled=False):
        likeness = vectors @ vectors.T
    # Cosines are at least -1, so this stands for no stranger at all.
    strangers = likeness.masked_fill(~negative, -10.0)
    rivalry = ((strangers + MARGIN) / TEMPERATURE).logsumexp(1, keepdim=True)
    share = positive / positive.sum().clamp(min=1)
    return {
        "loss": (functional.softplus(rivalry - likeness / TEMPERATURE) * share).sum(),
        "identity": ((likeness > strangers.amax(1, keepdim=True)) * share).sum(),
    }


def _boxes_near(targets: Tensor) -> Tensor:
    """[B, 2, 4]: each target's box drawn a little wrong, and a box on the background beside it."""
    sizes = (targets[:, 2:] - targets[:, :2]).repeat(1, 2)
    direction = functional.normalize(torch.randn_like(sizes[:, :2]), p=torch.inf).repeat(1, 2)
    jittered = targets + BOX_JITTER * sizes * torch.randn_like(sizes)
    return torch.stack([jittered, targets + BESIDE * sizes * direction], 1)


def _what_boxes_show(boxes: Tensor, batch: Batch) -> Tensor:
    targets, present = batch.boxes[:, None], batch.present[:, None]
    smaller = torch.minimum(area(boxes), area(targets))
    is_other = ~present | (shared_area(boxes, targets) < STRANGER_SHARE * smaller)
    is_target = present & (overlap(boxes, targets) > TARGET_IOU)
    return torch.where(is_target, Shows.TARGET, torch.where(is_other, Shows.OTHER, Shows.UNCLEAR))


def _equal(labels: Tensor) -> Tensor:
    return labels == labels[:, None]
