"""The losses of the two training stages (section 3.3). Boxes are corners in crop pixels."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from parallel_tracker.crops import SEARCH_SIZE
from parallel_tracker_training.data.batches import Batch
from parallel_tracker_training.network.heads import cell_centres
from parallel_tracker_training.network.model import ParallelTracker

L1_WEIGHT = 5.0
GIOU_WEIGHT = 2.0
# Beside a dense head the corner head is a bystander, and its large early errors must not lead.
CORNER_WEIGHT_BESIDE_DENSE = 0.25
# The centre map's deviation as a share of the box's side, and at least half a cell.
CENTRE_SPREAD = 0.14
MIN_CENTRE_SPREAD_PX = 8.0
# PSH learns to pass a box that overlaps the target this much.
GOOD_BOX_IOU = 0.4


def overlap(boxes: Tensor, targets: Tensor) -> Tensor:
    """IoU of corresponding boxes. Crossed corners make an empty box."""
    start = torch.maximum(boxes[..., :2], targets[..., :2])
    shared = (torch.minimum(boxes[..., 2:], targets[..., 2:]) - start).relu().prod(-1)
    areas = sum((each[..., 2:] - each[..., :2]).relu().prod(-1) for each in (boxes, targets))
    return shared / (areas - shared)


def box_loss(boxes: Tensor, targets: Tensor) -> Tensor:
    """Equation 4, per box."""
    targets = targets.expand_as(boxes)
    uncrossed = torch.cat([boxes[..., :2], torch.maximum(boxes[..., 2:], boxes[..., :2])], -1)
    giou: Tensor = generalized_box_iou_loss(uncrossed, targets)
    return L1_WEIGHT * (boxes - targets).abs().mean(-1) / SEARCH_SIZE + GIOU_WEIGHT * giou


def localisation_loss(network: ParallelTracker, batch: Batch) -> dict[str, Tensor]:
    """Stage 1: `loss`, and figures for the log."""
    features = network.merge(batch.searches, network.encode_templates(batch.templates, batch.pairs))
    share = batch.present / batch.present.sum().clamp(min=1)
    boxes = network.corner_head(features)
    loss = box_loss(boxes, batch.boxes) @ share
    if network.dense_head is not None:
        logits, cell_boxes = network.dense_head(features)
        heat = _centre_map(batch.boxes, features.shape[-1])
        spread = heat / heat.sum(1, keepdim=True)
        # The softmax term ranks the cells of one crop; the focal term compares across crops.
        ranking = functional.kl_div(logits.log_softmax(1), spread, reduction="none").sum(1)
        sizing = (box_loss(cell_boxes, batch.boxes[:, None]) * spread).sum(1)
        focal = _focal_loss(logits, heat * batch.present[:, None])
        loss = CORNER_WEIGHT_BESIDE_DENSE * loss + (ranking + 2 * sizing) @ share + focal
        boxes = cell_boxes[torch.arange(len(logits)), logits.argmax(1)]
    return {"loss": loss, "iou": overlap(boxes.detach(), batch.boxes) @ share}


def score_loss(network: ParallelTracker, batch: Batch) -> dict[str, Tensor]:
    """Stage 2, Equation 5: PSH judges the boxes that the network really reports."""
    memory = network.encode_templates(batch.templates, batch.pairs)
    boxes, logits = network(batch.searches, memory)
    good = batch.present & (overlap(boxes, batch.boxes) > GOOD_BOX_IOU)
    return {
        "loss": functional.binary_cross_entropy_with_logits(logits, good.float()),
        "accuracy": ((logits > 0) == good).float().mean(),
    }


def _centre_map(boxes: Tensor, side: int) -> Tensor:
    """[B, side * side]: a Gaussian on each box's centre, 1 at the nearest cell."""
    start, end = boxes[:, None].chunk(2, -1)
    deviation = (CENTRE_SPREAD * (end - start)).clamp(min=MIN_CENTRE_SPREAD_PX)
    distance = ((cell_centres(side, boxes.device) - (start + end) / 2) / deviation).square().sum(-1)
    return torch.exp((distance.amin(1, keepdim=True) - distance) / 2)


def _focal_loss(logits: Tensor, heat: Tensor) -> Tensor:
    """Cross-entropy against a soft map, in which cells that are already right count for little."""
    entropy = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none")
    return (entropy * (logits.sigmoid() - heat).square()).sum(1).mean()
