"""Reading a grid of features inside boxes, as matrix products that every engine runs well."""

import torch
from torch import Tensor


def sample_box(grid: Tensor, boxes: Tensor, cell_px: float, per_side: int) -> Tensor:
    """Bilinear samples [B, K, per_side², C] of a grid [B, C, side, side] in boxes [B, K, 4]."""
    batch, channels, side, _ = grid.shape
    fractions = (torch.arange(per_side, device=boxes.device) + 0.5) / per_side
    start, end = (boxes[..., None] / cell_px - 0.5).chunk(2, 2)
    places = (start + fractions * (end - start)).clamp(0, side - 1)
    weights = (1 - (places[..., None] - torch.arange(side, device=boxes.device)).abs()).relu()
    across, down = weights.chunk(2, 2)
    rows = down.reshape(batch, -1, side) @ grid.permute(0, 2, 3, 1).flatten(2)
    return (across @ rows.reshape(batch, -1, per_side, side, channels)).flatten(2, 3)
