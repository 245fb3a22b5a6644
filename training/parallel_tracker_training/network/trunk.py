"""The `onboard` trunk: MobileNetV3 (Howard et al., 2019) to stride 16, with thinner blocks."""

from typing import Any

import timm
import torch
from timm.models._efficientnet_blocks import InvertedResidual
from torch import Tensor, nn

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
        # On a CPU, the gradients of these few filters would take over a third of a training step.
        for block in self.blocks():
            if block.conv_dw.kernel_size != (3, 3) or block.conv_dw.stride != (1, 1):
                block.conv_dw.requires_grad_(False)
        self.eval()

    def blocks(self) -> list[Any]:
        """The inverted residual blocks: expand, filter each channel, project."""
        return [module for module in self.modules() if isinstance(module, InvertedResidual)]

    def train(self, mode: bool = True) -> "MobileTrunk":
        """Keep ImageNet's batch statistics: those of templates and search regions differ."""
        return super().train(False)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.to_stride8(self.to_stride4(images))
        return fine, self.to_stride16(fine)


def keep_channels(block: Any, kept: Tensor) -> None:
    """Cut a block down to these hidden channels, without its squeeze-and-excitation."""
    for layer in (block.conv_pw, block.bn1, block.conv_dw, block.bn2):
        for tensor in (*layer.parameters(), *layer.buffers()):
            if tensor.ndim:
                tensor.data = tensor.data[kept]
    block.conv_pwl.weight.data = block.conv_pwl.weight.data[:, kept]
    block.conv_dw.groups = len(kept)
    block.se = nn.Identity()
