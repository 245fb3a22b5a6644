"""TPM, the template features parallel enhancing module (section 3.1, Equation 2)."""

import torch
from torch import Tensor, nn

from parallel_tracker_training.network.layers import ConvMlp, CrossAttention


class TemplateEnhancer(nn.Module):
    """Prior tokens [B, 16, C] read the templates [B, N, C], and pixel tokens read the priors."""

    def __init__(self, width: int, heads: int, pixel_ratio: int, prior_ratio: int) -> None:
        super().__init__()
        self.prior_self_attention = CrossAttention(width, heads)
        self.prior_attention = CrossAttention(width, heads)
        self.prior_mlp = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, width * prior_ratio),
            nn.ReLU(),
            nn.Linear(width * prior_ratio, width),
        )
        self.pixel_attention = CrossAttention(width, heads)
        self.pixel_mlp = ConvMlp(width, pixel_ratio)

    def forward(
        self, priors: Tensor, first: Tensor, second: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        priors = priors + self.prior_self_attention(priors, priors)
        priors = priors + self.prior_attention(priors, torch.cat([first, second], 1))
        priors = priors + self.prior_mlp(priors)
        return priors, self.enhance(first, priors), self.enhance(second, priors)

    def enhance(self, pixels: Tensor, priors: Tensor) -> Tensor:
        """The pixel path alone, which a search region takes with cached priors."""
        pixels = pixels + self.pixel_attention(pixels, priors)
        return pixels + self.pixel_mlp(pixels)
