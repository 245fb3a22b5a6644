"""Samples, and the tensors that a batch of them becomes."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.model.crops import template_box


class Shows(IntEnum):
    """What is in a box, as far as the identity loss is concerned."""

    TARGET = 0
    OTHER = 1
    UNCLEAR = 2


class Template(NamedTuple):
    """A template crop, and what is in its box."""

    crop: Image
    shows: Shows = Shows.TARGET


class Sample(NamedTuple):
    """Two templates and a search region. Samples that share `first` share their target."""

    first: Template
    second: Template
    search: Image
    box: Box
    present: bool
    origin: int = 0
    """Samples of different origins are certain to have different targets."""
    neighbours: Sequence[Box] = ()
    """Lookalikes beside the target, as far as they are known."""


class Batch(NamedTuple):
    """Samples as tensors."""

    templates: Tensor
    """[T, 128, 128, 4] uint8."""
    template_boxes: Tensor
    """[T, 4]: the corners of the box that each template marks."""
    template_shows: Tensor
    """[T]: a value of `Shows`."""
    pairs: Tensor
    """[B, 2]: each sample's first and second template, as indices into `templates`."""
    searches: Tensor
    """[B, S, S, 3] uint8."""
    boxes: Tensor
    """[B, 4]: the target's corners in its search region."""
    present: Tensor
    """[B] bool: whether the target can be seen there."""
    origins: Tensor
    """[B]."""
    neighbours: Tensor
    """[L, 4]: the corners of the lookalikes in all the search regions."""
    neighbour_samples: Tensor
    """[L]: the sample that each is in."""

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Batch":
        """A template that samples share is listed once, and so embedded once."""
        by_id = {id(each): each for sample in samples for each in sample[:2]}
        order, templates = list(by_id), list(by_id.values())
        beside = [(index, box) for index, each in enumerate(samples) for box in each.neighbours]
        return cls(
            torch.from_numpy(np.stack([each.crop for each in templates])),
            torch.tensor([template_box(each.crop).corners for each in templates]).float(),
            torch.tensor([each.shows for each in templates]),
            torch.tensor([[order.index(id(each)) for each in sample[:2]] for sample in samples]),
            torch.from_numpy(np.stack([sample.search for sample in samples])),
            torch.tensor([sample.box.corners for sample in samples], dtype=torch.float32),
            torch.tensor([sample.present for sample in samples]),
            torch.tensor([sample.origin for sample in samples]),
            torch.tensor([box.corners for _, box in beside], dtype=torch.float32).view(-1, 4),
            torch.tensor([index for index, _ in beside], dtype=torch.long),
        )
