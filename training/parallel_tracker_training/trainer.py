"""The training loop: localisation, then PSH alone, in one resumable run."""

import logging
import time
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, distributed
from torch.utils.data import DataLoader, Dataset

from parallel_tracker.errors import ModelError, SettingError
from parallel_tracker_training.checkpoint import Checkpoint
from parallel_tracker_training.data.batches import Batch, make_batch
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.losses import localisation_loss, score_loss
from parallel_tracker_training.recipe import Recipe, StepPlan

STATE_FILE = "state.safetensors"
WEIGHTS_FILE = "weights.safetensors"
# A pretrained trunk moves more slowly than the layers that start from nothing.
TRUNK_RATE_FACTOR = 0.25
WEIGHT_DECAY = 0.03
MAX_GRADIENT_NORM = 2.0
SAVE_EVERY_STEPS = 50

log = logging.getLogger(__name__)


class StepBatches(Dataset[Batch]):
    """A batch depends only on the seed, the step and the process, so resuming changes nothing."""

    def __init__(self, catalogue: Catalogue, recipe: Recipe, rank: int, processes: int) -> None:
        if recipe.batch_size % (2 * processes):
            raise SettingError(
                f"batch size {recipe.batch_size} must be a multiple of {2 * processes}, "
                "twice the number of processes"
            )
        self._catalogue = catalogue
        self._recipe = recipe
        self._rank = rank
        self._size = recipe.batch_size // processes

    def __getitem__(self, step: int) -> Batch:
        plan = self._recipe.plan(step)
        rng = np.random.default_rng([self._recipe.seed, step, self._rank])
        return make_batch(self._catalogue, rng, self._size, plan.search_size, plan.absent_share)


class Trainer:
    """Trains `start` on from its step. Under `torchrun`, each process takes a share of a batch."""

    def __init__(self, start: Checkpoint, recipe: Recipe, device: torch.device) -> None:
        self.network = start.network
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe = recipe
        self.step = start.step
        self._device = device
        parallel = distributed.is_initialized()
        self._rank = distributed.get_rank() if parallel else 0
        self._processes = distributed.get_world_size() if parallel else 1
        self._parameters = {n: p for n, p in self.network.named_parameters() if p.requires_grad}
        self._optimiser = self._make_optimiser(start.optimiser)

    def run(self, catalogue: Catalogue, folder: Path, workers: int = 0) -> None:
        """Train to the recipe's end, keeping `folder` ready to resume from."""
        batches = StepBatches(catalogue, self.recipe, self._rank, self._processes)
        steps = range(self.step, self.recipe.steps)
        figures: dict[str, list[float]] = defaultdict(list)
        since = time.monotonic()
        for batch in DataLoader(batches, batch_size=None, sampler=steps, num_workers=workers):
            for name, value in self.train_step(batch).items():
                figures[name].append(value)
            stage_ends = self.step in (self.recipe.localisation_steps, self.recipe.steps)
            if self._rank == 0 and (stage_ends or self.step % SAVE_EVERY_STEPS == 0):
                self.save(folder)
                rate = len(figures["loss"]) * self.recipe.batch_size / (time.monotonic() - since)
                means = "  ".join(f"{name} {fmean(each):.3f}" for name, each in figures.items())
                log.info("step %d/%d  %s  %.1f pairs/s", self.step, self.recipe.steps, means, rate)
                figures.clear()
                since = time.monotonic()

    def train_step(self, batch: Batch) -> dict[str, float]:
        plan = self.recipe.plan(self.step)
        self._apply(plan)
        compute = score_loss if plan.trains_score else localisation_loss
        figures = compute(self.network, Batch(*(part.to(self._device) for part in batch)))
        self._optimiser.zero_grad()
        torch.autograd.backward(figures["loss"])
        self._average_gradients()
        norm = torch.nn.utils.clip_grad_norm_(self._parameters.values(), MAX_GRADIENT_NORM)
        if not norm.isfinite():
            raise ModelError(f"training diverged at step {self.step}: lower the learning rate")
        self._optimiser.step()
        self.step += 1
        return {name: value.item() for name, value in figures.items()}

    def save(self, folder: Path) -> None:
        weights = Checkpoint(self.network, self.step, asdict(self.recipe))
        moments = {
            f"{name}/{moment}": value
            for name, parameter in self._parameters.items()
            for moment, value in self._optimiser.state.get(parameter, {}).items()
        }
        weights.save(folder / WEIGHTS_FILE)
        replace(weights, optimiser=moments).save(folder / STATE_FILE)

    def _apply(self, plan: StepPlan) -> None:
        # In stage 2 even the batch statistics stay, so that it cannot change a box.
        self.network.train(not plan.trains_score)
        for name, parameter in self._parameters.items():
            parameter.requires_grad_(name.startswith("psh.") == plan.trains_score)
        for group in self._optimiser.param_groups:
            group["lr"] = plan.learning_rate * group["rate_factor"]

    def _make_optimiser(self, moments: dict[str, Tensor]) -> torch.optim.AdamW:
        groups = defaultdict(list)
        for name, parameter in self._parameters.items():
            factor = TRUNK_RATE_FACTOR if ".trunk." in name else 1.0
            groups[factor, WEIGHT_DECAY if parameter.ndim > 1 else 0.0].append(parameter)
        optimiser = torch.optim.AdamW(
            [{"params": p, "rate_factor": f, "weight_decay": d} for (f, d), p in groups.items()],
            betas=(0.9, 0.98),
        )
        for key, value in moments.items():
            name, moment = key.split("/")
            placed = value if moment == "step" else value.to(self._device)
            optimiser.state[self._parameters[name]][moment] = placed
        return optimiser

    def _average_gradients(self) -> None:
        if self._processes == 1:
            return
        gradients = [p.grad for p in self._parameters.values() if p.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]) / self._processes
        distributed.all_reduce(flat)
        parts = flat.split([gradient.numel() for gradient in gradients])
        for gradient, part in zip(gradients, parts, strict=True):
            gradient.copy_(part.view(gradient.shape))
