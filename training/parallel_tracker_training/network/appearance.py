"""The appearance head: a vector that tells one object from another. It is not in the paper."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from parallel_tracker.model.crops import CELL_SIZE, PADDING
from parallel_tracker_training.network.layers import to_grid
from parallel_tracker_training.network.sampling import sample_box

SAMPLES_PER_SIDE = 6
FINE_CELL_SIZE = CELL_SIZE // 2
# Each part is one weighted mean over the box, so that a shirt and trousers need not be mixed.
PARTS = 4
SAMPLE_WIDTH = 64
HIDDEN_WIDTH = 128
# These bring the inputs to the scale of the tokens. Colour gets more, for its few channels.
COLOUR_UNIT = 16.0
FINE_UNIT = 6.0


class Patches(NamedTuple):
    """A batch of crops as the network sees them before it reads any template."""

    images: Tensor
    """[B, 3, S, S]: BGR from 0 to 255."""
    fine: Tensor
    """[B, C, H, W]: the embedding's finest features."""
    tokens: Tensor
    """[B, N, C]."""


class AppearanceHead(nn.Module):
    """Describes the object in each box from its colours, textures and tokens, as [B, K, width].

    It learns which samples of the box show the object, and so mostly ignores the background.
    """

    def __init__(self, fine_width: int, token_width: int, width: int) -> None:
        super().__init__()
        self.from_fine = nn.Linear(3 + fine_width, SAMPLE_WIDTH, bias=False)
        self.from_tokens = nn.Linear(token_width, SAMPLE_WIDTH, bias=False)
        self.sample_codes = nn.Parameter(0.1 * torch.randn(SAMPLES_PER_SIDE**2, SAMPLE_WIDTH))
        self.to_parts = nn.Linear(SAMPLE_WIDTH, PARTS, bias=False)
        self.part_places = nn.Parameter(_middle_places())
        self.mlp = nn.Sequential(
            nn.Linear(PARTS * SAMPLE_WIDTH, HIDDEN_WIDTH), nn.ReLU(), nn.Linear(HIDDEN_WIDTH, width)
        )

    def forward(self, patches: Patches, boxes: Tensor) -> Tensor:
        colours = (_cell_means(patches.images) - PADDING) / COLOUR_UNIT
        fine = torch.cat([colours.to(patches.fine.dtype), patches.fine / FINE_UNIT], 1)
        fine = sample_box(fine, boxes, FINE_CELL_SIZE, SAMPLES_PER_SIDE)
        tokens = sample_box(to_grid(patches.tokens), boxes, CELL_SIZE, SAMPLES_PER_SIDE)
        samples = (self.from_fine(fine) + self.from_tokens(tokens) + self.sample_codes).relu()
        weights = (self.to_parts(samples).transpose(2, 3) + self.part_places).softmax(-1)
        return self.mlp((weights @ samples).flatten(2))


def _cell_means(images: Tensor) -> Tensor:
    """Average pooling as two products, which ONNX Runtime does in half the time."""
    cells = torch.eye(images.shape[-1] // FINE_CELL_SIZE, device=images.device)
    means = cells.repeat_interleave(FINE_CELL_SIZE, 1) / FINE_CELL_SIZE
    return means @ images @ means.T


def _middle_places() -> Tensor:
    """[PARTS, samples]: log-weights that start the parts along the box's upright middle line."""
    along = torch.linspace(-1, 1, SAMPLES_PER_SIDE)
    y, x = torch.cartesian_prod(along, along).T
    return -3 * (x.square() + (y - torch.linspace(-0.45, 0.45, PARTS)[:, None]).square())
