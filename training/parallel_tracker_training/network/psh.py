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
from parallel_tracker_training.network.sampling import sample_box

SAMPLES_PER_SIDE = 4


class ScoreHead(nn.Module):
    """How likely each box holds the target of the templates, as logits [B, K]."""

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
        """Search features [B, C, side, side], boxes [B, K, 4], template tokens [B, N, C]."""
        inside = sample_box(features, boxes, CELL_SIZE, SAMPLES_PER_SIDE).flatten(0, 1)
        token = self.token.expand(len(inside), -1, -1)
        token = token + self.box_attention(token, inside)
        # The K boxes of a crop read its templates together, so those are projected once.
        by_position = self.template_attention(token.reshape(*boxes.shape[:2], -1), template)
        sums = self._sums(inside).unflatten(0, boxes.shape[:2]) + self._sums(template)[:, None]
        means = sums.flatten(0, 1) / (inside.shape[1] + template.shape[1])
        by_channel = merge_heads(channel_attention(means, split_heads(token, self.heads)))
        return self.mlp((token + by_channel).reshape(by_position.shape) + by_position)[..., 0]

    def _sums(self, tokens: Tensor) -> Tensor:
        query, key = split_heads(self.channel_query_key(tokens), 2 * self.heads).chunk(2, 1)
        return self.channel_sums(query, key)
