"""The whole network (Figure 1), split into a template side and a per-frame side."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from parallel_tracker_training.network.appearance import AppearanceHead, Patches
from parallel_tracker_training.network.heads import CornerHead, DenseHead
from parallel_tracker_training.network.layers import to_grid
from parallel_tracker_training.network.paper_embedding import PaperEmbedding
from parallel_tracker_training.network.presets import PRESETS, Preset
from parallel_tracker_training.network.psh import SAMPLES_PER_SIDE, ScoreHead
from parallel_tracker_training.network.sampling import sample_box
from parallel_tracker_training.network.tpkm import EACH_ITS_OWN, KnowledgeMerger, Owners
from parallel_tracker_training.network.trunk import MobileTrunk
from parallel_tracker_training.network.trunk_embedding import TrunkEmbedding


class Merged(NamedTuple):
    """What the heads read of a batch of search regions."""

    features: Tensor
    """[B, C, S / 16, S / 16]: after TPKM, and so aware of the target."""
    template: Tensor
    """[B, N, C]: the template tokens that PSH reads."""
    patches: Patches
    """The search regions before any template was read."""


class ParallelTracker(nn.Module):
    """Finds the templates' target in a search region. Crops are as `model.crops` makes them."""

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
        self.appearance_head = None
        if preset.appearance_width:
            assert isinstance(self.embedding, TrunkEmbedding)
            fine_width = self.embedding.trunk.widths[0]
            self.appearance_head = AppearanceHead(fine_width, width, preset.appearance_width)

    def encode_templates(self, templates: Tensor) -> list[Tensor]:
        """The first and second template [2, 128, 128, 4] to the memory that `merge` reads."""
        cells, masks = self.embed(templates)
        return self.remember(cells[:1], cells[1:], masks[None])

    def embed(self, templates: Tensor) -> tuple[Tensor, Tensor]:
        """Templates [T, 128, 128, 4] to their tokens [T, N, C] and masks [T, 128, 128]."""
        return self.patches(templates).tokens, box_masks(templates)

    def patches(self, crops: Tensor) -> Patches:
        """Search regions [B, S, S, 3] or templates [B, 128, 128, 4], each embedded on its own."""
        images = crops.float().permute(0, 3, 1, 2)[:, :3]
        # Convolutions train fastest channels-last on a CPU and on tensor cores.
        return self.embedding.patches(images.contiguous(memory_format=torch.channels_last))

    def remember(self, first: Tensor, second: Tensor, masks: Tensor) -> list[Tensor]:
        """Both templates' tokens, and their masks [B, 2, 128, 128], to the memory."""
        patches = [first, second, masks]
        return self.embedding.templates(*patches) if self._caches_priors else patches

    def merge(self, search: Tensor, memory: list[Tensor], owners: Owners = EACH_ITS_OWN) -> Merged:
        """Read search regions [B, S, S, 3] in the light of the templates."""
        patches = self.patches(search)
        pixels = patches.tokens
        if self.preset.templates_read_search or not self._caches_priors:
            memory, owners = [each[owners] for each in memory], EACH_ITS_OWN
        if not self._caches_priors:
            first, second, masks = memory
            memory = self.embedding.templates(first, second, masks, pixels)
        groups = [*memory[:3], self.embedding.search(pixels, *(m[owners] for m in memory[3:]))]
        for block in self.tpkm:
            groups = block(groups, owners, search_only=block is self.tpkm[-1])
        template = torch.cat(memory[1:3], 1) if self.preset.psh_reads_second else memory[1]
        return Merged(to_grid(self.norm(groups[0])), template[owners], patches)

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

    def appearance(self, patches: Patches, boxes: Tensor) -> Tensor:
        """A unit vector [B, K, D] for what is inside each box, whatever the templates show."""
        if self.appearance_head is not None:
            vectors = self.appearance_head(patches, boxes)
        else:
            grid = to_grid(patches.tokens)
            cell_px = patches.images.shape[-1] / grid.shape[-1]
            vectors = sample_box(grid, boxes, cell_px, SAMPLES_PER_SIDE).mean(2)
        return functional.normalize(vectors.float(), dim=-1)

    def _describe(self, merged: Merged, boxes: Tensor) -> Tensor:
        scores = self.psh(merged.features, boxes, merged.template).sigmoid()
        return torch.cat([boxes, scores[..., None], self.appearance(merged.patches, boxes)], -1)


def box_masks(templates: Tensor) -> Tensor:
    """[T, 128, 128]: 1 inside the box of each template [T, 128, 128, 4], and 0 around it."""
    return templates.float()[..., 3] / 255


def grown(network: ParallelTracker) -> ParallelTracker:
    """`network` with the parts that its preset has gained since it was trained, still untrained."""
    current = PRESETS[network.preset.name]
    preset = replace(
        network.preset,
        psh_reads_second=current.psh_reads_second,
        appearance_width=network.preset.appearance_width or current.appearance_width,
    )
    larger = ParallelTracker(preset)
    larger.load_state_dict(larger.state_dict() | network.state_dict())
    return larger
