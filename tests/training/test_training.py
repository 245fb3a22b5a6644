import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from parallel_tracker.errors import ModelError
from parallel_tracker_training.__main__ import main
from parallel_tracker_training.checkpoint import Checkpoint
from parallel_tracker_training.data.batches import make_batch
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.network.presets import ONBOARD
from parallel_tracker_training.recipe import Recipe
from parallel_tracker_training.trainer import STATE_FILE, WEIGHTS_FILE, StepBatches, Trainer
from tests.recordings import SHIPPED_CHECKPOINT

CPU = torch.device("cpu")
SHORT = Recipe(localisation_steps=3, score_steps=2, batch_size=4)
SHORT_OPTIONS = ["--localisation-steps=3", "--score-steps=2", "--batch-size=4"]


def weights(path: Path) -> dict[str, torch.Tensor]:
    return Checkpoint.load(path).network.state_dict()


def changed_modules(before: dict[str, torch.Tensor], after: dict[str, torch.Tensor]) -> set[str]:
    return {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}


def stop_after(steps: int, data: Path, folder: Path) -> None:
    trainer = Trainer(Checkpoint(Checkpoint.load(SHIPPED_CHECKPOINT).network), SHORT, CPU)
    batches = StepBatches(Catalogue(data), SHORT, rank=0, processes=1)
    for step in range(steps):
        trainer.train_step(batches[step])
    trainer.save(folder)


@pytest.fixture(scope="module")
def finished(data: Path, tmp_path_factory: pytest.TempPathFactory) -> dict[str, torch.Tensor]:
    folder = tmp_path_factory.mktemp("run")
    main([str(data), f"--output={folder}", f"--init={SHIPPED_CHECKPOINT}", *SHORT_OPTIONS])
    return weights(folder / WEIGHTS_FILE)


@pytest.mark.skipif(torch.cuda.is_available(), reason="only the CPU repeats a run exactly")
@pytest.mark.parametrize("steps", [2, 4])
def test_a_resumed_run_ends_as_an_unbroken_one(
    steps: int, finished: dict[str, torch.Tensor], data: Path, tmp_path: Path
) -> None:
    stop_after(steps, data, tmp_path)
    main([str(data), f"--output={tmp_path}"])
    assert changed_modules(finished, weights(tmp_path / WEIGHTS_FILE)) == set()


def test_stage_1_trains_all_but_psh_and_stage_2_psh_alone(data: Path, tmp_path: Path) -> None:
    stop_after(SHORT.localisation_steps, data, tmp_path)
    middle = weights(tmp_path / WEIGHTS_FILE)
    main([str(data), f"--output={tmp_path}"])
    stage_1 = changed_modules(weights(SHIPPED_CHECKPOINT), middle)
    assert stage_1 == {"embedding", "tpkm", "norm", "corner_head", "dense_head"}
    assert changed_modules(middle, weights(tmp_path / WEIGHTS_FILE)) == {"psh"}


def test_an_untrained_network_learns_both_stages(data: Path) -> None:
    torch.manual_seed(0)
    recipe = Recipe(localisation_steps=40, score_steps=30)
    trainer = Trainer(Checkpoint(ParallelTracker(ONBOARD)), recipe, CPU)
    batch = make_batch(Catalogue(data), np.random.default_rng(1), 4, 128, absent_share=0.4)
    assert 0 < batch.present.sum() < 4
    log = [trainer.train_step(batch) for _ in range(recipe.steps)]
    assert log[39]["iou"] > max(0.7, log[0]["iou"])
    assert log[-1]["loss"] < log[40]["loss"] / 2


def test_two_processes_share_a_run(data: Path, tmp_path: Path) -> None:
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    loopback = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    options = [data, f"--output={tmp_path}", f"--init={SHIPPED_CHECKPOINT}", *SHORT_OPTIONS]
    environment = ["env", "CUDA_VISIBLE_DEVICES=", "GLOO_SOCKET_IFNAME=lo", sys.executable]
    module = ["-m", "parallel_tracker_training"]
    subprocess.run([*environment, *torchrun, *loopback, *module, *options], check=True, timeout=200)
    assert Checkpoint.load(tmp_path / STATE_FILE).step == SHORT.steps


def test_a_pickle_is_not_opened(tmp_path: Path) -> None:
    torch.save({}, tmp_path / "model.pt")
    with pytest.raises(ModelError, match="not a ParallelTracker checkpoint"):
        Checkpoint.load(tmp_path / "model.pt")
