"""How boxes overlap. They are corners [..., 4], and crossed corners make an empty box."""

import torch
from torch import Tensor


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).relu().prod(-1)


def shared_area(boxes: Tensor, targets: Tensor) -> Tensor:
    start = torch.maximum(boxes[..., :2], targets[..., :2])
    return (torch.minimum(boxes[..., 2:], targets[..., 2:]) - start).relu().prod(-1)


def overlap(boxes: Tensor, targets: Tensor) -> Tensor:
    """IoU of corresponding boxes."""
    shared = shared_area(boxes, targets)
    return shared / (area(boxes) + area(targets) - shared)
