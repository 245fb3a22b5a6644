"""The `onboard` embedding: a pretrained convolutional trunk, with PEM and TPM on the templates."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parallel_tracker.model.crops import CELL_SIZE, TEMPLATE_SIZE
from parallel_tracker_training.network.appearance import Patches
from parallel_tracker_training.network.layers import to_tokens
from parallel_tracker_training.network.pem import PriorExtractor
from parallel_tracker_training.network.presets import Preset
from parallel_tracker_training.network.tpm import TemplateEnhancer
from parallel_tracker_training.network.trunk import MobileTrunk

TEMPLATE_CELLS = (TEMPLATE_SIZE // CELL_SIZE) ** 2
# What a template cell outside the box counts for in the correlation: context helps, a little.
BACKGROUND_WEIGHT = 0.3


class TrunkEmbedding(nn.Module):
    """Images to stride-16 tokens. Search tokens also carry their likeness to each template cell."""

    def __init__(self, trunk: MobileTrunk, preset: Preset) -> None:
        super().__init__()
        width = preset.width
        self.trunk = trunk
        self.from_fine = nn.Conv2d(trunk.widths[0], width, 2, stride=2)
        self.from_coarse = nn.Conv2d(trunk.widths[1], width, 1)
        self.norm = nn.LayerNorm(width)
        self.cell_codes = nn.Parameter(0.02 * torch.randn(2, TEMPLATE_CELLS, width))
        self.target_code = nn.Parameter(0.5 * torch.randn(width))
        self.pem = PriorExtractor(width, preset.pem)
        self.tpm = (
            TemplateEnhancer(width, preset.heads, preset.mlp_ratio, preset.mlp_ratio)
            if preset.tpm == "on"
            else None
        )
        self.from_correlation = nn.Linear(2 * TEMPLATE_CELLS, width)
        with torch.no_grad():
            # Coarse features tolerate a shift of half a cell and fine ones do not, so they lead.
            self.from_fine.weight.mul_(0.3)
            self.from_correlation.weight.mul_(6)

    def patches(self, images: Tensor) -> Patches:
        fine, coarse = self.trunk(images)
        tokens = self.norm(to_tokens(self.from_fine(fine) + self.from_coarse(coarse)))
        return Patches(images, fine, tokens)

    def templates(
        self, first: Tensor, second: Tensor, masks: Tensor, search: Tensor | None = None
    ) -> list[Tensor]:
        """[priors, first, second], then correlation kernels [B, C, 128].

        `masks` [B, 2, 128, 128] is 1 inside each template's box.
        """
        cells = torch.stack([first, second], 1)
        coverage = functional.avg_pool2d(masks, CELL_SIZE).flatten(2)[..., None]
        weights = BACKGROUND_WEIGHT + (1 - BACKGROUND_WEIGHT) * coverage
        kernels = (functional.normalize(cells, dim=-1) * weights).flatten(1, 2).transpose(1, 2)
        first, second = (cells + self.cell_codes + coverage * self.target_code).unbind(1)
        groups = self.pem(first, second, search), first, second
        return [*(groups if self.tpm is None else self.tpm(*groups)), kernels]

    def search(self, pixels: Tensor, kernels: Tensor) -> Tensor:
        return pixels + self.from_correlation(functional.normalize(pixels, dim=-1) @ kernels)
