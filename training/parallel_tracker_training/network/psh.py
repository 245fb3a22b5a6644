"""PSH, the parallel scoring prediction head (section 3.2, Figure 3)."""

import torch
from torch import Tensor, nn

from parallel_tracker.model.crops import CELL_SIZE
from parallel_tracker_training.network.layers import (
    ChannelSums,
    CrossAttention,
    channel_attention,
    merge_heads,
    split_heads,
)

SAMPLES_PER_SIDE = 4


def sample_box(features: Tensor, boxes: Tensor) -> Tensor:
    """Bilinear 4x4 samples [B, K, 16, C] of features [B, C, side, side] in boxes [B, K, 4]."""
    side = features.shape[-1]
    fractions = (torch.arange(SAMPLES_PER_SIDE, device=boxes.device) + 0.5) / SAMPLES_PER_SIDE
    start, end = (boxes.flatten(0, 1)[..., None] / CELL_SIZE - 0.5).chunk(2, 1)
    places = (start + fractions * (end - start)).clamp(0, side - 1)
    # Interpolation as a matrix product, which every engine runs well.
    weights = (1 - (places[..., None] - torch.arange(side, device=boxes.device)).abs()).relu()
    per_cell = weights[:, 1, :, None, :, None] * weights[:, 0, None, :, None, :]
    samples = per_cell.reshape(len(boxes), -1, side * side) @ features.flatten(2).transpose(1, 2)
    return samples.unflatten(1, (boxes.shape[1], -1))


class ScoreHead(nn.Module):
    """How likely each box holds the target of the first template, as logits [B, K]."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.token = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.box_attention = CrossAttention(width, heads)
        self.template_attention = CrossAttention(width, heads)
        self.channel_query_key = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.channel_sums = ChannelSums()
        self.mlp = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, 1),
        )

    def forward(self, features: Tensor, boxes: Tensor, template: Tensor) -> Tensor:
        """Search features [B, C, side, side], boxes [B, K, 4], first template [B, N, C]."""
        inside = sample_box(features, boxes).flatten(0, 1)
        template = template[:, None].expand(-1, boxes.shape[1], -1, -1).flatten(0, 1)
        token = self.token.expand(len(inside), -1, -1)
        token = token + self.box_attention(token, inside)
        by_position = self.template_attention(token, template)
        sums = self._sums(inside) + self._sums(template)
        count = inside.shape[1] + template.shape[1]
        by_channel = merge_heads(channel_attention(sums / count, split_heads(token, self.heads)))
        return self.mlp(token + by_position + by_channel).reshape(boxes.shape[:2])

    def _sums(self, tokens: Tensor) -> Tensor:
        query, key = split_heads(self.channel_query_key(tokens), 2 * self.heads).chunk(2, 1)
        return self.channel_sums(query, key)
