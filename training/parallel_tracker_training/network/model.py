"""The whole network (Figure 1), split into a template side and a per-frame side."""

import torch
from torch import Tensor, nn

from parallel_tracker_training.network.heads import CornerHead, DenseHead
from parallel_tracker_training.network.layers import to_grid
from parallel_tracker_training.network.paper_embedding import PaperEmbedding
from parallel_tracker_training.network.presets import Preset
from parallel_tracker_training.network.psh import ScoreHead
from parallel_tracker_training.network.tpkm import KnowledgeMerger
from parallel_tracker_training.network.trunk import MobileTrunk
from parallel_tracker_training.network.trunk_embedding import TrunkEmbedding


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

    def merge(self, search: Tensor, memory: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Search regions [B, S, S, 3] to target-aware features [B, C, S / 16, S / 16].

        Also returns the first template's tokens [B, 64, C], which PSH reads.
        """
        pixels = self._patches(search.float().permute(0, 3, 1, 2))
        if not self._caches_priors:
            first, online, masks = memory
            memory = self.embedding.templates(first, online, masks, pixels)
        groups = [*memory[:3], self.embedding.search(pixels, *memory[3:])]
        for block in self.tpkm:
            groups = block(groups, search_only=block is self.tpkm[-1])
        return to_grid(self.norm(groups[0])), memory[1]

    def forward(
        self, search: Tensor, memory: list[Tensor], motion_prior: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Each head's box [B, heads, 4] as corners in crop pixels, and PSH's logits [B, heads]."""
        features, template = self.merge(search, memory)
        boxes = torch.stack(self.boxes(features, motion_prior), 1)
        return boxes, self.psh(features, boxes, template)

    def boxes(self, features: Tensor, motion_prior: Tensor | None) -> list[Tensor]:
        """The dense head's [B, 4] if there is one, then the corner head's."""
        dense = [] if self.dense_head is None else [self.dense_head.locate(features, motion_prior)]
        return [*dense, self.corner_head(features)]

    def _patches(self, images: Tensor) -> Tensor:
        # Convolutions train fastest channels-last on a CPU and on tensor cores.
        return self.embedding.patches(images.contiguous(memory_format=torch.channels_last))
