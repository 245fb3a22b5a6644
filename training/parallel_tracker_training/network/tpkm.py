"""TPKM, the template prior knowledge merge module (section 3.1, Equation 3)."""

import torch
from torch import Tensor, nn

from parallel_tracker_training.network.layers import ConvMlp, channel_attention, position_attention


class KnowledgeMerger(nn.Module):
    """Position and channel attention over prior, template and search tokens together."""

    def __init__(self, width: int, heads: int, ratio: int, attention: str) -> None:
        super().__init__()
        self.attention = attention
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        self.mlp = ConvMlp(width, ratio)
        with torch.no_grad():
            # With keys equal to queries, attention matches like with like from the first step.
            query, key, _ = self.query_key_value.weight.chunk(3)
            key.copy_(nn.init.normal_(query, std=width**-0.5))

    def forward(self, groups: list[Tensor], search_only: bool = False) -> list[Tensor]:
        """Update [priors, first, online, search], each [B, N, C], or return [search] alone."""
        tokens = torch.cat(groups, 1)
        query, key, value = self.query_key_value(self.norm(tokens)).chunk(3, -1)
        wanted = slice(-groups[-1].shape[1] if search_only else 0, None)
        mixed = []
        if self.attention != "channel":
            mixed.append(position_attention(query[:, wanted], key, value, self.heads))
        if self.attention != "position":
            mixed.append(channel_attention(query, key, value[:, wanted], self.heads))
        tokens = tokens[:, wanted] + self.output(sum(mixed[1:], mixed[0]))
        if search_only:
            return [tokens + self.mlp(tokens)]
        priors, *images = tokens.split([group.shape[1] for group in groups], 1)
        return [priors, *(image + self.mlp(image) for image in images)]
