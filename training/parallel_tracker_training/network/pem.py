"""PEM, the prior knowledge extractor module (section 3.1, Equation 1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parallel_tracker_training.network.layers import CrossAttention, to_grid, to_tokens

PRIOR_SIDE = 4


class PriorExtractor(nn.Module):
    """The first template's tokens [B, N, C] to 16 prior tokens [B, 16, C].

    The paper resizes its query grid to the pooled template. That size is fixed here, so the
    queries are learned at it and the graph needs no bicubic resize, which TensorRT 10.3 lacks.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(0.02 * torch.randn(1, PRIOR_SIDE**2, width))
        self.attention = CrossAttention(width, heads=1)

    def forward(self, template: Tensor) -> Tensor:
        grid = to_grid(template)
        pooled = to_tokens(functional.avg_pool2d(grid, grid.shape[-1] // PRIOR_SIDE))
        queries = self.queries.expand(len(template), -1, -1)
        return queries + self.attention(queries, pooled)
