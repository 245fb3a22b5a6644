"""PEM, the prior knowledge extractor module (section 3.1, Equation 1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parallel_tracker_training.network.layers import CrossAttention, to_grid, to_tokens

PRIOR_SIDE = 4


class PriorExtractor(nn.Module):
    """Image tokens [B, N, C] to 16 prior tokens [B, 16, C]. With no source they are constants.

    The paper resizes its query grid to the pooled template. That size is fixed here, so the
    queries are learned at it and the graph needs no bicubic resize, which TensorRT 10.3 lacks.
    """

    def __init__(self, width: int, source: str) -> None:
        super().__init__()
        self.source = source
        self.queries = nn.Parameter(0.02 * torch.randn(1, PRIOR_SIDE**2, width))
        self.attention = None if source == "none" else CrossAttention(width, heads=1)

    def forward(self, first: Tensor, second: Tensor, search: Tensor | None) -> Tensor:
        queries = self.queries.expand(len(first), -1, -1)
        if self.attention is None:
            return queries
        images = {"first": first, "online": second, "search": search}
        grids = [
            to_grid(tokens)
            for name, tokens in images.items()
            if tokens is not None and self.source in (name, "all")
        ]
        pooled = [functional.avg_pool2d(grid, grid.shape[-1] // PRIOR_SIDE) for grid in grids]
        return queries + self.attention(queries, torch.cat(list(map(to_tokens, pooled)), 1))
