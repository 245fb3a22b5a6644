"""Attention and MLP layers that the paper's modules share.

Tokens are [batch, count, width]. A grid is square, so its side follows from the count.
"""

import math

from torch import Tensor, nn


def to_grid(tokens: Tensor) -> Tensor:
    """[B, side * side, C] to [B, C, side, side], a channels-last view."""
    side = math.isqrt(tokens.shape[1])
    return tokens.unflatten(1, (side, side)).permute(0, 3, 1, 2)


def to_tokens(grid: Tensor) -> Tensor:
    """[B, C, H, W] to [B, H * W, C]."""
    return grid.permute(0, 2, 3, 1).flatten(1, 2)


def _split_heads(tokens: Tensor, heads: int) -> Tensor:
    return tokens.unflatten(2, (heads, -1)).transpose(1, 2)


def _merge_heads(tokens: Tensor) -> Tensor:
    return tokens.transpose(1, 2).flatten(2)


def position_attention(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Each query mixes the values of the tokens whose keys match it."""
    query, key, value = (_split_heads(tokens, heads) for tokens in (query, key, value))
    # Two plain products: on a CPU the fused kernel's backward pass is slower.
    weights = (query * query.shape[-1] ** -0.5 @ key.transpose(2, 3)).softmax(-1)
    return _merge_heads(weights @ value)


def channel_attention(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Each channel of `value` mixes the channels whose keys vary with its query."""
    query, key, value = (_split_heads(tokens, heads) for tokens in (query, key, value))
    # A mean over tokens, not a sum, so that weights carry over between crop sizes.
    weights = (query.transpose(2, 3) @ key / key.shape[2]).softmax(-1)
    return _merge_heads(value @ weights.transpose(2, 3))


class CrossAttention(nn.Module):
    """What tokens [B, N, C] read from a context [B, M, C], as [B, N, C]."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.token_norm = nn.LayerNorm(width)
        self.context_norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        key, value = self.key_value(self.context_norm(context)).chunk(2, -1)
        query = self.query(self.token_norm(tokens))
        return self.output(position_attention(query, key, value, self.heads))


class ConvMlp(nn.Module):
    """An MLP with a 3x3 depthwise convolution over the tokens' own grid."""

    def __init__(self, width: int, ratio: int) -> None:
        super().__init__()
        hidden = width * ratio
        self.norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, hidden)
        self.depthwise = nn.Conv2d(hidden, hidden, 3, padding=1, groups=hidden)
        self.reduce = nn.Linear(hidden, width)

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = self.depthwise(to_grid(self.expand(self.norm(tokens))))
        return self.reduce(to_tokens(hidden.relu()))


def conv_bn_relu(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def conv_tower(inputs: int, widths: tuple[int, ...], outputs: int) -> nn.Sequential:
    """One 3x3 conv-BN-ReLU layer per width, then a 1x1 projection."""
    layers = [conv_bn_relu(*pair) for pair in zip((inputs, *widths), widths, strict=False)]
    return nn.Sequential(*layers, nn.Conv2d(widths[-1], outputs, 1))
