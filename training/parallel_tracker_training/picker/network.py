"""The picker's network: MobileNetV3 with a dense head in the manner of FCOS (Tian et al., 2019)."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from parallel_tracker.errors import ModelError
from parallel_tracker.model.picker import CELL_PX, CELLS, CROP_SIZE
from parallel_tracker_training.network.layers import conv_bn_relu
from parallel_tracker_training.network.trunk import MobileTrunk

TRUNK = "mobilenetv3_large_100.ra_in1k"
STRIDE4_WIDTH, CONTEXT_WIDTH, HEAD_WIDTH = 24, 96, 64
# An untrained head gives boxes of this side, and its offsets are in this unit.
TYPICAL_SIDE_PX = 32.0
# Keeps `exp` finite. No box is anywhere near this many e-folds from the typical side.
MAX_LOG_SIDE = 4.0


def cell_centres() -> Tensor:
    """[cells, 2]: x and y in the crop, row by row."""
    along = CROP_SIZE / 2 + CELL_PX * (torch.arange(CELLS) - (CELLS - 1) / 2)
    return torch.cartesian_prod(along, along).flip(1)


class PickerNetwork(nn.Module):
    """BGR crops [B, 96, 96, 3] to corners [B, 64, 4] and the logits of ratings [B, 64]."""

    centres: Tensor

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.trunk = MobileTrunk(TRUNK, hidden_widths=(), pretrained=pretrained)
        # Leaving these as ImageNet made them doubles the crops that a CPU trains on.
        self.trunk.to_stride8.requires_grad_(False)
        fine, coarse = self.trunk.widths
        self.narrow = _projection(coarse, CONTEXT_WIDTH)
        self.context = nn.ModuleList(conv_bn_relu(CONTEXT_WIDTH, CONTEXT_WIDTH) for _ in range(2))
        self.from_stride4 = _projection(STRIDE4_WIDTH, HEAD_WIDTH, kernel=2)
        self.from_stride8 = _projection(fine, HEAD_WIDTH)
        self.from_stride16 = _projection(CONTEXT_WIDTH, HEAD_WIDTH)
        self.tower = nn.Sequential(*_unpadded(HEAD_WIDTH), *_unpadded(HEAD_WIDTH))
        self.answer = nn.Linear(HEAD_WIDTH, 5)
        nn.init.zeros_(self.answer.weight)
        self.register_buffer("centres", cell_centres(), persistent=False)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        stride4 = self.trunk.to_stride4(crops.float().permute(0, 3, 1, 2))
        stride8 = self.trunk.to_stride8(stride4)
        context = self.narrow(self.trunk.to_stride16(stride8))
        for layer in self.context:
            context = context + layer(context)
        context = functional.interpolate(self.from_stride16(context), scale_factor=2.0)
        cells = self.tower(
            (self.from_stride4(stride4) + self.from_stride8(stride8) + context).relu()
        )
        # bfloat16 would round a corner to half a pixel.
        with torch.autocast(crops.device.type, enabled=False):
            answer = self.answer(cells.flatten(2).transpose(1, 2).float())
        middle = self.centres + TYPICAL_SIDE_PX * answer[..., :2]
        half = TYPICAL_SIDE_PX / 2 * answer[..., 2:4].clamp(max=MAX_LOG_SIDE).exp()
        return torch.cat([middle - half, middle + half], -1), answer[..., 4]


def load_picker_network(file: Path) -> PickerNetwork:
    network = PickerNetwork()
    try:
        network.load_state_dict(load_file(file))
    except (OSError, RuntimeError, SafetensorError):
        raise ModelError(f"{file} is not a file of the picker's weights") from None
    return network


def _projection(inputs: int, outputs: int, kernel: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride=kernel, bias=False), nn.BatchNorm2d(outputs)
    )


def _unpadded(width: int) -> list[nn.Module]:
    """A 3x3 layer that drops the outer ring of cells, which see too little to be asked."""
    return [nn.Conv2d(width, width, 3, bias=False), nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
