from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from parallel_tracker_training.checkpoint import SHIPPED_CHECKPOINT, Checkpoint
from parallel_tracker_training.losses import box_loss, localisation_loss, score_loss
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.network.presets import ONBOARD, PAPER, PRESETS
from parallel_tracker_training.network.sampling import sample_box
from parallel_tracker_training.network.tpkm import KnowledgeMerger
from parallel_tracker_training.network.trunk import MobileTrunk, keep_channels
from parallel_tracker_training.recipe import RECIPES
from parallel_tracker_training.thinning import thinned
from tests.training.samples import draw_batch


def test_paper_is_within_five_percent_of_table_1() -> None:
    network = ParallelTracker(PAPER).eval().requires_grad_(False)
    with FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, 320, 320, 3), network.encode_templates(torch.zeros(2, 128, 128, 4)))
    assert sum(each.numel() for each in network.parameters()) == pytest.approx(26.76e6, rel=0.05)
    assert counter.get_total_flops() / 2 == pytest.approx(26.03e9, rel=0.05)


@pytest.mark.parametrize("name", PRESETS)
def test_each_ablation_is_another_network_and_all_of_it_trains(name: str, data: Path) -> None:
    ablations = [
        {},
        *({"pem": source} for source in ("none", "search", "online", "all")),
        {"tpm": "off"},
        *({"attention": kind} for kind in ("position", "channel")),
    ]
    batch, losses = draw_batch(data, 2, 64), set()
    for ablation in ablations:
        torch.manual_seed(0)
        network = ParallelTracker(replace(PRESETS[name], merge_blocks=2, **ablation))
        for loss in (localisation_loss, score_loss):
            total = loss(network, batch, RECIPES[name])["loss"]
            total.backward()
        losses.add(total.item())
        trainable = {n: p.grad for n, p in network.named_parameters() if p.requires_grad}
        assert [n for n, g in trainable.items() if g is None or not g.isfinite().all()] == []
    assert len(losses) == len(ablations)


@pytest.mark.parametrize("name", PRESETS)
def test_search_regions_that_share_a_memory_read_it_as_if_each_had_a_copy(name: str) -> None:
    torch.manual_seed(0)
    network = ParallelTracker(replace(PRESETS[name], merge_blocks=2)).eval().requires_grad_(False)
    cells, masks = network.embed(255 * torch.rand(4, 128, 128, 4))
    memory = network.remember(cells[:2], cells[2:], masks.view(2, 2, 128, 128))
    searches, owners = 255 * torch.rand(3, 64, 64, 3), torch.tensor([1, 0, 1])
    shared = network.merge(searches, memory, owners)
    copied = network.merge(searches, [each[owners] for each in memory])
    torch.testing.assert_close(shared[:2], copied[:2], atol=1e-4, rtol=1e-4)


def test_templates_that_do_not_read_the_search_region_come_out_the_same_for_any() -> None:
    torch.manual_seed(0)
    groups = [torch.randn(1, count, ONBOARD.width) for count in (16, 64, 64, 100)]
    for reads in (False, True):
        block = KnowledgeMerger(replace(ONBOARD, templates_read_search=reads))
        one, other = block(groups), block([*groups[:3], -groups[3]])
        assert torch.equal(one[1], other[1]) is not reads
        torch.testing.assert_close(block(groups, search_only=True)[0], one[3])
        assert not torch.allclose(block([groups[0], -groups[1], *groups[2:]])[3], one[3])


def test_a_thinned_trunk_is_nearer_the_full_one_than_a_cut_one_is(data: Path) -> None:
    images = draw_batch(data, 16, 160).searches.float().permute(0, 3, 1, 2)
    full = Checkpoint.load(SHIPPED_CHECKPOINT).network.embedding.trunk
    widths = tuple(3 * width // 4 for width in ONBOARD.trunk_widths)
    cut = deepcopy(full)
    for block, width in zip(cut.blocks(), widths, strict=True):
        keep_channels(block, torch.arange(width))
    thin = MobileTrunk(ONBOARD.trunk, widths)
    thin.load_state_dict(thinned(full, widths, images[:12]).state_dict())
    thin_error, cut_error = (
        functional.mse_loss(each(images[12:])[1], full(images[12:])[1]) for each in (thin, cut)
    )
    assert thin_error < cut_error / 3


def test_psh_samples_a_box_bilinearly() -> None:
    torch.manual_seed(0)
    features, boxes = torch.randn(20, 3, 20, 20), 400 * torch.rand(20, 4) - 40
    fractions = torch.cartesian_prod(*[torch.arange(0.125, 1, 0.25)] * 2).flip(1)
    places = torch.lerp(boxes[:, None, :2], boxes[:, None, 2:], fractions) / 160 - 1
    expected = functional.grid_sample(features, places[:, None], "bilinear", "border", False)
    samples = sample_box(features, torch.stack([boxes.flip(0), boxes], 1), 16, 4)
    torch.testing.assert_close(samples[:, 1], expected[:, :, 0].mT, atol=1e-4, rtol=0)


def test_box_loss_is_equation_4_and_survives_crossed_corners() -> None:
    boxes = torch.tensor([[0.0, 0, 64, 64], [32, 0, 96, 64], [64, 64, 0, 0]])
    right, shifted, crossed = box_loss(boxes, boxes[:1], 320, RECIPES["paper"]).tolist()
    assert (right, shifted) == pytest.approx((0, 5 * 16 / 320 + 2 * (1 - 1 / 3)), abs=1e-5)
    assert shifted < crossed < 10
    table_7 = replace(RECIPES["paper"], l1_weight=2, giou_weight=5)
    assert box_loss(boxes, boxes[:1], 320, table_7)[1] == pytest.approx(2 * 16 / 320 + 5 * 2 / 3)
