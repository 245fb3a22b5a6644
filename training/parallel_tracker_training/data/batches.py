"""Samples, and the tensors that a batch of them becomes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image


class Sample(NamedTuple):
    first: Image
    online: Image
    search: Image
    box: Box
    present: bool


class Batch(NamedTuple):
    templates: Tensor
    """[T, 128, 128, 4] uint8."""
    pairs: Tensor
    """[B, 2]: each sample's first and online template, as indices into `templates`."""
    searches: Tensor
    """[B, S, S, 3] uint8."""
    boxes: Tensor
    """[B, 4]: the target's corners in its search region."""
    present: Tensor
    """[B] bool: whether the target can be seen there."""

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Batch":
        """A template that samples share is listed once, and so embedded once."""
        templates = {id(each): each for sample in samples for each in sample[:2]}
        order = list(templates)
        return cls(
            torch.from_numpy(np.stack(list(templates.values()))),
            torch.tensor([[order.index(id(each)) for each in sample[:2]] for sample in samples]),
            torch.from_numpy(np.stack([sample.search for sample in samples])),
            torch.tensor([sample.box.corners for sample in samples], dtype=torch.float32),
            torch.tensor([sample.present for sample in samples]),
        )
