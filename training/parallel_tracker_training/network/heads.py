"""The localisation heads: the paper's corner head (section 3.2) and a dense head.

Both read search features [B, C, side, side]. Boxes are left, top, right, bottom in crop pixels.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parallel_tracker.model.crops import CELL_SIZE
from parallel_tracker_training.network.layers import conv_tower, to_tokens

# The target and two neighbours: a search region seldom has room for more.
CANDIDATES = 3
# A logit that no softmax gives any weight, and that FP16 can still hold.
EXCLUDED = -1e4


def cell_centres(side: int, device: torch.device) -> Tensor:
    """[side * side, 2]: x and y of each cell's centre, in crop pixels."""
    along = (torch.arange(side, device=device) + 0.5) * CELL_SIZE
    return torch.cartesian_prod(along, along).flip(1)


def _expectation(weights: Tensor, values: Tensor) -> Tensor:
    """[..., N] and [..., N, C] to [..., C]. Mixed precision would round a matrix product."""
    return (weights[..., None] * values).sum(-2)


class CornerHead(nn.Module):
    """Each corner is the expectation of a softmax over the cells. Corners can cross."""

    def __init__(self, width: int, tower_widths: tuple[int, ...]) -> None:
        super().__init__()
        self.top_left = conv_tower(width, tower_widths, 1)
        self.bottom_right = conv_tower(width, tower_widths, 1)

    def forward(self, features: Tensor) -> Tensor:
        """Boxes [B, 4]."""
        logits = torch.cat([self.top_left(features), self.bottom_right(features)], 1)
        centres = cell_centres(features.shape[-1], features.device)
        return _expectation(logits.flatten(2).float().softmax(-1), centres).flatten(1)


class DenseHead(nn.Module):
    """Every cell says how likely it is the target's centre and where the box would then be.

    Between two lookalikes it has two peaks, where the corner head would span both.
    """

    def __init__(self, width: int, tower_widths: tuple[int, ...]) -> None:
        super().__init__()
        self.tower = conv_tower(width, tower_widths, 5)
        with torch.no_grad():
            # Starts at "probably background" and at the 64 px box that crops are scaled to.
            self.tower[-1].get_parameter("bias").copy_(torch.tensor([-3.0, 1, 1, 1, 1]))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Centre logits [B, N] and boxes [B, N, 4]."""
        outputs = to_tokens(self.tower(features)).float()
        centres = cell_centres(features.shape[-1], features.device)
        outwards = 2 * CELL_SIZE * outputs.new_tensor([-1, -1, 1, 1])
        return outputs[..., 0], centres.repeat(1, 2) + outwards * outputs[..., 1:]

    def locate(self, features: Tensor, motion_prior: Tensor | None) -> Tensor:
        """The boxes [B, CANDIDATES, 4] at the centre map's peaks.

        The first is the best cell once `motion_prior`, a log-weight per cell, is added. The rest
        are the highest other peaks without the prior, which would hide a neighbour.
        """
        logits, boxes = self(features)
        side = features.shape[-1]
        only_near = _only_near(side, features.device)
        best = (logits if motion_prior is None else logits + motion_prior).argmax(1, keepdim=True)
        highest_around = functional.max_pool2d(logits.view(-1, 1, side, side), 3, 1, 1).flatten(1)
        elsewhere = logits + (EXCLUDED - functional.embedding(best[:, 0], only_near))
        peaks = torch.where(highest_around > logits, EXCLUDED, elsewhere)
        others = peaks.topk(CANDIDATES - 1).indices
        # Averaging the 3x3 cells at a peak steadies the box as it crosses from cell to cell.
        around = functional.embedding(torch.cat([best, others], 1), only_near)
        return _expectation((logits[:, None] + around).softmax(2), boxes[:, None])


def _only_near(side: int, device: torch.device) -> Tensor:
    """[N, N]: for each cell, logits that exclude all but the 3x3 cells around it."""
    centres = cell_centres(side, device)
    return EXCLUDED * ((centres - centres[:, None]).abs().amax(-1) > 1.5 * CELL_SIZE)
