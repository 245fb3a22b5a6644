"""TPKM, the template prior knowledge merge module (section 3.1, Equation 3)."""

import torch
from torch import Tensor, nn

from parallel_tracker_training.network.layers import (
    ChannelSums,
    ConvMlp,
    channel_attention,
    merge_heads,
    position_attention,
    split_heads,
)
from parallel_tracker_training.network.presets import Preset

# For each search region, the index of its templates. Several may share them, in training.
Owners = Tensor | slice
EACH_ITS_OWN = slice(None)


class KnowledgeMerger(nn.Module):
    """Position and channel attention over prior, template and search tokens together."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.preset = preset
        width = preset.width
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.channel_sums = ChannelSums()
        self.output = nn.Linear(width, width)
        self.mlp = ConvMlp(width, preset.mlp_ratio)
        with torch.no_grad():
            # With keys equal to queries, attention matches like with like from the first step.
            query, key, _ = self.query_key_value.weight.chunk(3)
            key.copy_(nn.init.normal_(query, std=width**-0.5))

    def forward(
        self, groups: list[Tensor], owners: Owners = EACH_ITS_OWN, search_only: bool = False
    ) -> list[Tensor]:
        """Update [priors, first, second, search], each [B, N, C], or return [search] alone."""
        # A run of groups reads itself and the run before it.
        runs = [groups] if self.preset.templates_read_search else [groups[:-1], groups[-1:]]
        keys: list[Tensor] = []
        values: list[Tensor] = []
        sums: list[Tensor] = []
        updated: list[Tensor] = []
        for run in runs:
            keys, values, sums = ([each[owners] for each in kept] for kept in (keys, values, sums))
            tokens = torch.cat(run, 1)
            projected = split_heads(self.query_key_value(self.norm(tokens)), 3 * self.preset.heads)
            query, key, value = projected.chunk(3, 1)
            keys.append(key)
            values.append(value)
            sums.append(self.channel_sums(query, key))
            if search_only and run is not runs[-1]:
                continue
            counts = [group.shape[1] for group in (run[-1:] if search_only else run)]
            tokens, query, value = (each[..., -sum(counts) :, :] for each in (tokens, query, value))
            mixed = []
            if self.preset.attention != "channel":
                mixed.append(position_attention(query, torch.cat(keys, 2), torch.cat(values, 2)))
            if self.preset.attention != "position":
                count = sum(each.shape[2] for each in keys)
                mixed.append(channel_attention(sum(sums[1:], sums[0]) / count, value))
            tokens = tokens + self.output(merge_heads(sum(mixed[1:], mixed[0])))
            updated += tokens.split(counts, 1) if len(counts) > 1 else [tokens]
        priors, images = updated[:-3], updated[-3:]
        return [*priors, *(image + self.mlp(image) for image in images)]
