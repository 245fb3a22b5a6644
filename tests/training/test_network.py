from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from parallel_tracker_training.data.batches import make_batch
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.losses import box_loss, localisation_loss, score_loss
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.network.presets import PAPER, PRESETS
from parallel_tracker_training.network.psh import sample_box


def test_paper_is_within_five_percent_of_table_1() -> None:
    network = ParallelTracker(PAPER).eval().requires_grad_(False)
    with FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, 320, 320, 3), network.encode_templates(torch.zeros(2, 128, 128, 4)))
    assert sum(each.numel() for each in network.parameters()) == pytest.approx(26.76e6, rel=0.05)
    assert counter.get_total_flops() / 2 == pytest.approx(26.03e9, rel=0.05)


@pytest.mark.parametrize("name", PRESETS)
def test_every_trainable_parameter_gets_a_gradient(name: str, data: Path) -> None:
    torch.manual_seed(0)
    network = ParallelTracker(PRESETS[name])
    batch = make_batch(Catalogue(data), np.random.default_rng(0), 2, 96, absent_share=0)
    for loss in (localisation_loss, score_loss):
        loss(network, batch)["loss"].backward()
    trainable = {n: p.grad for n, p in network.named_parameters() if p.requires_grad}
    assert [n for n, grad in trainable.items() if grad is None or not grad.isfinite().all()] == []


def test_psh_samples_a_box_bilinearly() -> None:
    torch.manual_seed(0)
    features, boxes = torch.randn(20, 3, 20, 20), 400 * torch.rand(20, 4) - 40
    fractions = torch.cartesian_prod(*[torch.arange(0.125, 1, 0.25)] * 2).flip(1)
    places = torch.lerp(boxes[:, None, :2], boxes[:, None, 2:], fractions) / 160 - 1
    expected = functional.grid_sample(features, places[:, None], "bilinear", "border", False)
    torch.testing.assert_close(sample_box(features, boxes), expected[:, :, 0].mT, atol=1e-4, rtol=0)


def test_box_loss_is_equation_4_and_survives_crossed_corners() -> None:
    boxes = torch.tensor([[0.0, 0, 64, 64], [32, 0, 96, 64], [64, 64, 0, 0]])
    right, shifted, crossed = box_loss(boxes, boxes[:1]).tolist()
    assert (right, shifted) == pytest.approx((0, 5 * 16 / 320 + 2 * (1 - 1 / 3)), abs=1e-5)
    assert shifted < crossed < 10
