"""The whole network (Figure 1), split into a template side and a per-frame side."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from parallel_tracker_training.network.heads import CornerHead, DenseHead
from parallel_tracker_training.network.layers import to_grid
from parallel_tracker_training.network.paper_embedding import PaperEmbedding
from parallel_tracker_training.network.presets import Preset
from parallel_tracker_training.network.psh import ScoreHead, sample_box
from parallel_tracker_training.network.tpkm import KnowledgeMerger
from parallel_tracker_training.network.trunk import MobileTrunk
from parallel_tracker_training.network.trunk_embedding import TrunkEmbedding


class Merged(NamedTuple):
    """What the heads read of a batch of search regions."""

    features: Tensor
    """[B, C, S / 16, S / 16]: after TPKM, and so aware of the target."""
    template: Tensor
    """[B, 64, C]: the first template's tokens, which PSH reads."""
    patches: Tensor
    """[B, C, S / 16, S / 16]: before any template was read."""


class ParallelTracker(nn.Module):
    """Takes uint8 crops as `parallel_tracker.model.crops` makes them."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.preset = preset
        # Prior tokens that come from the search region leave nothing after them to be cached.
        self._caches_priors = preset.pem not in ("search", "all")
        width = preset.width
        self.embedding: PaperEmbedding | TrunkEmbedding = (
            TrunkEmbedding(MobileTrunk(preset.trunk, preset.trunk_widths), preset)
            if preset.trunk
            else PaperEmbedding(preset)
        )
        self.tpkm = nn.ModuleList(KnowledgeMerger(preset) for _ in range(preset.merge_blocks))
        self.norm = nn.LayerNorm(width)
        self.corner_head = CornerHead(width, preset.corner_widths)
        self.dense_head = DenseHead(width, preset.dense_widths) if preset.dense_widths else None
        self.psh = ScoreHead(width, preset.heads)

    def encode_templates(self, templates: Tensor, pairs: Tensor | None = None) -> list[Tensor]:
        """Templates [T, 128, 128, 4] to the memory that `merge` reads.

        `pairs` [B, 2] indexes each sample's first and online template, so that one which is
        used twice is embedded once. By default templates 0 and 1 are the only pair.
        """
        cells, masks = self.embed(templates)
        cells, masks = (cells[None], masks[None]) if pairs is None else (cells[pairs], masks[pairs])
        return self.remember(cells[:, 0], cells[:, 1], masks)

    def embed(self, templates: Tensor) -> tuple[Tensor, Tensor]:
        """Templates [T, 128, 128, 4] to their tokens [T, N, C] and masks [T, 128, 128]."""
        planes = templates.float().permute(0, 3, 1, 2)
        return self._patches(planes[:, :3]), planes[:, 3] / 255

    def remember(self, first: Tensor, online: Tensor, masks: Tensor) -> list[Tensor]:
        """Both templates' tokens, and their masks [B, 2, 128, 128], to the memory."""
        patches = [first, online, masks]
        return self.embedding.templates(*patches) if self._caches_priors else patches

    def merge(self, search: Tensor, memory: list[Tensor]) -> Merged:
        """Read search regions [B, S, S, 3] in the light of the templates."""
        pixels = self._patches(search.float().permute(0, 3, 1, 2))
        if not self._caches_priors:
            first, online, masks = memory
            memory = self.embedding.templates(first, online, masks, pixels)
        groups = [*memory[:3], self.embedding.search(pixels, *memory[3:])]
        for block in self.tpkm:
            groups = block(groups, search_only=block is self.tpkm[-1])
        return Merged(to_grid(self.norm(groups[0])), memory[1], to_grid(pixels))

    def forward(
        self, search: Tensor, memory: list[Tensor], motion_prior: Tensor | None = None
    ) -> list[Tensor]:
        """The candidates [B, K, 5 + D] of the dense head if there is one, then the corner head's.

        Each row is a box's corners in crop pixels, PSH's score and the box's appearance vector.
        """
        merged = self.merge(search, memory)
        found = [self.corner_head(merged.features)[:, None]]
        if self.dense_head is not None:
            found.insert(0, self.dense_head.locate(merged.features, motion_prior))
        return [self._describe(merged, boxes) for boxes in found]

    def appearance(self, merged: Merged, boxes: Tensor) -> Tensor:
        """A unit vector [B, K, D] for what is inside each box, whatever the templates show."""
        return functional.normalize(sample_box(merged.patches, boxes).mean(2), dim=-1)

    def _describe(self, merged: Merged, boxes: Tensor) -> Tensor:
        scores = self.psh(merged.features, boxes, merged.template).sigmoid()
        return torch.cat([boxes, scores[..., None], self.appearance(merged, boxes)], -1)

    def _patches(self, images: Tensor) -> Tensor:
        # Convolutions train fastest channels-last on a CPU and on tensor cores.
        return self.embedding.patches(images.contiguous(memory_format=torch.channels_last))
