"""The `onboard` trunk: MobileNetV3 (Howard et al., 2019) to stride 16, with thinner blocks."""

from typing import Any

import timm
import torch
from timm.models._efficientnet_blocks import InvertedResidual
from torch import Tensor, nn
from torch.nn import functional

from parallel_tracker_training.network.layers import PixelConv


class MobileTrunk(nn.Module):
    """BGR images [B, 3, H, W] to their stride 8 and 16 features."""

    def __init__(self, name: str, hidden_widths: tuple[int, ...], pretrained: bool = False) -> None:
        super().__init__()
        source: Any = timm.create_model(name, pretrained=pretrained, features_only=True)
        levels = {level["reduction"]: level for level in source.feature_info.get_dicts()}
        end4, end8, end16 = (levels[stride]["stage"] for stride in (4, 8, 16))
        self.widths = levels[8]["num_chs"], levels[16]["num_chs"]
        stem = PixelConv(source.conv_stem.out_channels, kernel=3)
        stem.weight = source.conv_stem.weight
        self.to_stride4 = nn.Sequential(stem, source.bn1, source.act1, *source.blocks[:end4])
        self.to_stride8 = source.blocks[end4:end8]
        self.to_stride16 = source.blocks[end8:end16]
        for block, width in zip(self.blocks(), hidden_widths, strict=False):
            keep_channels(block, torch.arange(width))
        # Edge and colour filters need no tuning, and their backward pass is the slowest.
        self.to_stride4.requires_grad_(False)
        # On a CPU, the gradients of the few 5x5 filters would slow training by a tenth.
        for block in self.blocks():
            if block.conv_dw.kernel_size != (3, 3):
                block.conv_dw.requires_grad_(False)
        self.eval()

    def blocks(self) -> list[Any]:
        """The inverted residual blocks: expand, filter each channel, project."""
        return [module for module in self.modules() if isinstance(module, InvertedResidual)]

    def train(self, mode: bool = True) -> "MobileTrunk":
        """Keep ImageNet's batch statistics: those of templates and search regions differ."""
        return super().train(False)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        run = _run_folded if torch.is_autocast_enabled("cpu") else nn.Module.__call__
        fine = run(self.to_stride8, run(self.to_stride4, images))
        return fine, run(self.to_stride16, fine)


def _run_folded(module: Any, features: Tensor) -> Tensor:
    """What `module` computes, arranged to train in mixed precision on a CPU in half the time."""
    if isinstance(module, nn.Sequential):
        for each in module:
            features = _run_folded(each, features)
        return features
    if not isinstance(module, InvertedResidual):
        return module(features)
    hidden = _conv_norm(module.conv_pw, module.bn1, features)
    hidden = module.se(_conv_norm(module.conv_dw, module.bn2, hidden))
    output = _conv_norm(module.conv_pwl, module.bn3, hidden)
    return output + features if module.has_skip else output


def _conv_norm(conv: Any, norm: Any, features: Tensor) -> Tensor:
    """A convolution with its batch norm folded into the weights, then the norm's activation."""
    layout = conv.stride, conv.padding, conv.dilation, conv.groups
    if features.requires_grad and conv.stride != (1, 1):
        # The backward pass of a strided filter is 25 times slower in bfloat16.
        with torch.autocast("cpu", enabled=False):
            return norm(conv(features.float()).to(features.dtype))
    if features.requires_grad and not conv.weight.requires_grad:
        # Folded weights would need the gradient that freezing this filter avoids.
        return norm(conv(features))
    gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
    weight, bias = conv.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain
    return norm.act(functional.conv2d(features, weight, bias, *layout))


def keep_channels(block: Any, kept: Tensor) -> None:
    """Cut a block down to these hidden channels, without its squeeze-and-excitation."""
    for layer in (block.conv_pw, block.bn1, block.conv_dw, block.bn2):
        for tensor in (*layer.parameters(), *layer.buffers()):
            if tensor.ndim:
                tensor.data = tensor.data[kept]
    block.conv_pwl.weight.data = block.conv_pwl.weight.data[:, kept]
    block.conv_dw.groups = len(kept)
    block.se = nn.Identity()
