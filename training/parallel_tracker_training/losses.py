"""The losses of the two training stages (section 3.3). Boxes are corners in crop pixels."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from parallel_tracker.model.crops import CELL_SIZE
from parallel_tracker.result import GOOD_BOX_IOU
from parallel_tracker_training.data.batches import Batch
from parallel_tracker_training.identity import identity_loss
from parallel_tracker_training.network.appearance import Patches
from parallel_tracker_training.network.heads import cell_centres
from parallel_tracker_training.network.model import Merged, ParallelTracker, box_masks
from parallel_tracker_training.overlaps import overlap
from parallel_tracker_training.recipe import Recipe

# With a dense head, the corner head serves only `paper` mode. Its large early errors count less.
CORNER_WEIGHT_BESIDE_DENSE = 0.15
# More accuracy is lost to loose boxes than to wrong cells, so the box outweighs the cell.
SIZING_WEIGHT = 3.5
# A lookalike's box counts for less, and for nothing if it overlaps the target's by this IoU.
NEIGHBOUR_WEIGHT, NEIGHBOUR_IOU = 1.0, 0.45
# The appearance head shares the trunk, which must go on serving localisation first.
IDENTITY_WEIGHT = 0.4
# The centre map's deviation as a share of the box's side, and at least half a cell.
CENTRE_SPREAD = 0.14
MIN_CENTRE_SPREAD_PX = 8.0
# PSH's loss for the network's own box, a badly placed one, and the best rival's.
SCORE_WEIGHTS = (0.6, 0.15, 0.25)
# The deviation of a badly placed box's sides, in box sizes. About half then miss GOOD_BOX_IOU.
MISPLACEMENT = 0.25


def box_loss(boxes: Tensor, targets: Tensor, crop_size: int, recipe: Recipe) -> Tensor:
    """Equation 4, per box."""
    targets = targets.expand_as(boxes)
    uncrossed = torch.cat([boxes[..., :2], torch.maximum(boxes[..., 2:], boxes[..., :2])], -1)
    giou: Tensor = generalized_box_iou_loss(uncrossed, targets)
    l1 = (boxes - targets).abs().mean(-1) / crop_size
    return recipe.l1_weight * l1 + recipe.giou_weight * giou


def localisation_loss(network: ParallelTracker, batch: Batch, recipe: Recipe) -> dict[str, Tensor]:
    """Stage 1: `loss`, and figures for the log."""
    templates, (features, template, searches) = _encode(network, batch)
    figures = {}
    size = batch.searches.shape[1]
    share = batch.present / batch.present.sum().clamp(min=1)
    boxes = network.corner_head(features)
    loss = (box_loss(boxes, batch.boxes, size, recipe) * share).sum()
    if network.dense_head is not None:
        logits, cell_boxes = network.dense_head(features)
        heat = _centre_map(batch.boxes, features.shape[-1])
        spread = heat / heat.sum(1, keepdim=True)
        # The softmax term ranks the cells of one crop; the focal term compares across crops.
        ranking = functional.kl_div(logits.log_softmax(1), spread, reduction="none").sum(1)
        sizing = (box_loss(cell_boxes, batch.boxes[:, None], size, recipe) * spread).sum(1)
        found = _found_boxes(logits, cell_boxes, batch.boxes)
        boxes = found[0]
        loss = (
            CORNER_WEIGHT_BESIDE_DENSE * loss
            + ((ranking + SIZING_WEIGHT * sizing) * share).sum()
            + NEIGHBOUR_WEIGHT * _neighbour_loss(cell_boxes, heat, batch, recipe)
            + _focal_loss(logits, heat * batch.present[:, None])
            # So that the features keep what PSH needs to tell a target from its lookalike.
            + _judge(network, features, template, found, batch)["loss"]
        )
        if network.appearance_head is not None:
            figures = identity_loss(network, templates, searches, torch.stack(found, 1), batch)
            loss = loss + IDENTITY_WEIGHT * figures.pop("loss")
    return {"loss": loss, "iou": (overlap(boxes.detach(), batch.boxes) * share).sum(), **figures}


def score_loss(network: ParallelTracker, batch: Batch, recipe: Recipe) -> dict[str, Tensor]:
    """Stage 2, Equation 5."""
    _, (features, template, _) = _encode(network, batch)
    found = [network.corner_head(features)]
    if network.dense_head is not None:
        logits, cell_boxes = network.dense_head(features)
        found = _found_boxes(logits, cell_boxes, batch.boxes)
    return _judge(network, features, template, found, batch)


def _encode(network: ParallelTracker, batch: Batch) -> tuple[Patches, Merged]:
    templates = network.patches(batch.templates)
    pairs, owners = batch.pairs.unique(dim=0, return_inverse=True)
    first, second = templates.tokens[pairs].unbind(1)
    memory = network.remember(first, second, box_masks(batch.templates)[pairs])
    return templates, network.merge(batch.searches, memory, owners)


def _neighbour_loss(cell_boxes: Tensor, heat: Tensor, batch: Batch, recipe: Recipe) -> Tensor:
    """The cells on a lookalike must give its box, and not lean towards the target's.

    In flight the motion prior picks the cell, and the network may have the two the wrong way round.
    """
    size, samples, boxes = batch.searches.shape[1], batch.neighbour_samples, batch.neighbours
    own = _centre_map(boxes, size // CELL_SIZE)
    spread = own * (own > heat[samples]) / own.sum(1, keepdim=True)
    is_inside = ((boxes[:, :2] + boxes[:, 2:] - size).abs() < size - CELL_SIZE).all(1)
    is_apart = overlap(boxes, batch.boxes[samples]) < NEIGHBOUR_IOU
    sizing = (box_loss(cell_boxes[samples], boxes[:, None], size, recipe) * spread).sum(1)
    return (sizing * is_inside * is_apart).sum() / len(cell_boxes)


def _found_boxes(logits: Tensor, cell_boxes: Tensor, targets: Tensor) -> list[Tensor]:
    """The best cell's box, and that of the best cell off the target: a neighbour, if any."""
    off_target = logits.masked_fill(overlap(cell_boxes, targets[:, None]) > 0.25, -torch.inf)
    rows = torch.arange(len(logits), device=logits.device)
    return [cell_boxes[rows, each.argmax(1)].detach() for each in (logits, off_target)]


def _judge(
    network: ParallelTracker, features: Tensor, template: Tensor, found: list[Tensor], batch: Batch
) -> dict[str, Tensor]:
    """PSH judges the box that the network reports, and hard negatives beside it."""
    sizes = (batch.boxes[:, 2:] - batch.boxes[:, :2]).repeat(1, 2)
    misplaced = batch.boxes + MISPLACEMENT * sizes * torch.randn_like(sizes)
    boxes = torch.stack([found[0], misplaced, *found[1:]], 1)
    logits = network.psh(features, boxes, template).float()
    good = batch.present[:, None] & (overlap(boxes, batch.boxes[:, None]) > GOOD_BOX_IOU)
    entropy = functional.binary_cross_entropy_with_logits(logits, good.float(), reduction="none")
    return {
        "loss": (entropy.mean(0) * entropy.new_tensor(SCORE_WEIGHTS[: boxes.shape[1]])).sum(),
        "accuracy": ((logits > 0) == good)[:, 0].float().mean(),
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
