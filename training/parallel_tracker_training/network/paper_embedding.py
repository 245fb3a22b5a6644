"""Blocks 1 and 2 of Table 1, and the patch embedding of block 3."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from parallel_tracker_training.network.appearance import Patches
from parallel_tracker_training.network.layers import PixelConv, conv_bn_relu, to_grid, to_tokens
from parallel_tracker_training.network.pem import PriorExtractor
from parallel_tracker_training.network.presets import Preset
from parallel_tracker_training.network.tpm import TemplateEnhancer


class StageShape(NamedTuple):
    """The sizes of one stage of Table 1."""

    width: int
    heads: int
    depth: int


STAGES = (StageShape(96, heads=1, depth=3), StageShape(128, heads=4, depth=4))
PIXEL_MLP_RATIO = 8
PRIOR_MLP_RATIO = 4
STEM_WIDTH = 64


class Stage(nn.Module):
    """TPM blocks at one stride, then the step to the next stride and width."""

    def __init__(self, shape: StageShape, next_width: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            TemplateEnhancer(shape.width, shape.heads, PIXEL_MLP_RATIO, PRIOR_MLP_RATIO)
            for _ in range(shape.depth)
        )
        self.patches = conv_bn_relu(shape.width, next_width, stride=2)
        self.widen = nn.Sequential(nn.LayerNorm(shape.width), nn.Linear(shape.width, next_width))

    def templates(self, priors: Tensor, first: Tensor, second: Tensor) -> list[Tensor]:
        """Priors and templates for the next stage, then all priors so far [B, 1 + depth, 16, C]."""
        history = [priors]
        for block in self.blocks:
            priors, first, second = block(priors, first, second)
            history.append(priors)
        return [self.widen(priors), *map(self._halve, (first, second)), torch.stack(history, 1)]

    def search(self, pixels: Tensor, history: Tensor) -> Tensor:
        for block, priors in zip(self.blocks, history.unbind(1)[1:], strict=True):
            pixels = block.enhance(pixels, priors)  # type: ignore[operator]
        return self._halve(pixels)

    def _halve(self, pixels: Tensor) -> Tensor:
        return to_tokens(self.patches(to_grid(pixels)))


class PaperEmbedding(nn.Module):
    """Images to stride-16 tokens through PEM and seven TPM blocks."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        # The stem of Dual-ViT, which the paper starts from. With the single 7x7 layer that
        # the text describes, the network falls about 15 % short of Table 1's multiply-adds.
        self.stem = nn.Sequential(
            nn.Sequential(PixelConv(STEM_WIDTH, kernel=7), nn.BatchNorm2d(STEM_WIDTH), nn.ReLU()),
            conv_bn_relu(STEM_WIDTH, STEM_WIDTH),
            conv_bn_relu(STEM_WIDTH, STEM_WIDTH),
            conv_bn_relu(STEM_WIDTH, STAGES[0].width, stride=2),
        )
        self.pem = PriorExtractor(STAGES[0].width, preset.pem)
        one, two = (shape if preset.tpm == "on" else shape._replace(depth=0) for shape in STAGES)
        self.stage1 = Stage(one, two.width)
        self.stage2 = Stage(two, preset.width)

    def patches(self, images: Tensor) -> Patches:
        fine = self.stem(images)
        return Patches(images, fine, to_tokens(fine))

    def templates(
        self, first: Tensor, second: Tensor, masks: Tensor, search: Tensor | None = None
    ) -> list[Tensor]:
        """[priors, first, second], then the priors of stages 1 and 2. The paper uses no masks."""
        *tokens, history1 = self.stage1.templates(self.pem(first, second, search), first, second)
        *tokens, history2 = self.stage2.templates(*tokens)
        return [*tokens, history1, history2]

    def search(self, pixels: Tensor, history1: Tensor, history2: Tensor) -> Tensor:
        return self.stage2.search(self.stage1.search(pixels, history1), history2)
