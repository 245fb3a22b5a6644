"""The training loop: localisation, then PSH alone, in one resumable run."""

import math
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset

from parallel_tracker.errors import ModelError, SettingError
from parallel_tracker.model.crops import NEAR_SIZE
from parallel_tracker_training.checkpoint import Checkpoint
from parallel_tracker_training.data.aerial_samples import aerial_samples
from parallel_tracker_training.data.batches import Batch
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.data.paper_samples import paper_samples
from parallel_tracker_training.losses import localisation_loss, score_loss
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.network.presets import PAPER
from parallel_tracker_training.optimiser import make_optimisers
from parallel_tracker_training.progress import Progress
from parallel_tracker_training.recipe import Recipe, StepPlan

STATE_FILE = "state.safetensors"
WEIGHTS_FILE = "weights.safetensors"
MAX_GRADIENT_NORM = 2.0
SAVE_EVERY_S = 120
SAMPLES = {"aerial": aerial_samples, "paper": paper_samples}


class StepBatches(Dataset[Batch]):
    """Each step's batch. It depends only on the seed, step and process, so a run can resume."""

    def __init__(
        self, catalogue: Catalogue, recipe: Recipe, search_size: int, rank: int, processes: int
    ) -> None:
        if recipe.batch_size % processes:
            raise SettingError(
                f"batch size {recipe.batch_size} must be a multiple of {processes}, "
                "the number of processes"
            )
        self._catalogue = catalogue
        self._recipe = recipe
        self._search_size = search_size
        self._rank = rank
        self._size = recipe.batch_size // processes

    def __getitem__(self, step: int) -> Batch:
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, step, self._rank])
        plan = recipe.plan(step)
        search_size, count = self._search_size, self._size
        if plan.is_wide and search_size < PAPER.search_size:
            # A wide pair costs about three times as much, so its batch is smaller.
            search_size, count = PAPER.search_size, math.ceil(count / 2)
        elif plan.is_near:
            search_size = NEAR_SIZE
        samples = SAMPLES[recipe.samples](self._catalogue, rng, search_size, plan.absent_share)
        return Batch.of(list(islice(samples, count)))


class Objective(nn.Module):
    """The network with its losses, as the one forward pass that DistributedDataParallel needs."""

    def __init__(self, network: ParallelTracker, recipe: Recipe) -> None:
        super().__init__()
        self.network = network
        self._recipe = recipe

    def forward(self, batch: Batch, trains_score: bool) -> dict[str, Tensor]:
        compute = score_loss if trains_score else localisation_loss
        return compute(self.network, batch, self._recipe)


class Trainer:
    """Trains `start` on from its step. Under `torchrun`, each process takes a share of a batch."""

    def __init__(
        self,
        start: Checkpoint,
        recipe: Recipe,
        device: torch.device,
        precision: torch.dtype = torch.float32,
    ) -> None:
        self.network = start.network
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe = recipe
        self.step = start.step
        self._kept_back = start.kept_back
        self._device = device
        self._precision = precision
        # Small float16 gradients vanish unless the loss is scaled up.
        self._scaler = torch.GradScaler(device.type, enabled=precision is torch.float16)
        parallel = distributed.is_initialized()
        self._rank = distributed.get_rank() if parallel else 0
        self._processes = distributed.get_world_size() if parallel else 1
        self._parameters = {n: p for n, p in self.network.named_parameters() if p.requires_grad}
        self._objective: nn.Module = Objective(self.network, recipe)
        if parallel:
            # Each stage leaves some parameters without a gradient.
            self._objective = DistributedDataParallel(self._objective, find_unused_parameters=True)
        self._optimisers = make_optimisers(self._parameters, recipe)
        for key, value in start.optimiser.items():
            name, moment = key.split("/")
            # An older run may have trained a parameter that is now frozen.
            if (parameter := self._parameters.get(name)) is None:
                continue
            # A fused step needs each moment laid out in memory as its parameter is.
            placed = torch.empty_like(parameter).copy_(value) if value.ndim else value.to(device)
            self._state_of(parameter)[moment] = placed.detach()

    def run(self, catalogue: Catalogue, folder: Path, workers: int = 0) -> None:
        """Train to the recipe's end, keeping `folder` ready to resume from."""
        search_size = self.network.preset.search_size
        batches = StepBatches(catalogue, self.recipe, search_size, self._rank, self._processes)
        steps = range(self.step, self.recipe.steps)
        progress = Progress(folder, self.recipe, self.step) if self._rank == 0 else None
        for batch in DataLoader(batches, batch_size=None, sampler=steps, num_workers=workers):
            figures = self.train_step(batch)
            if progress is None:
                continue
            progress.add(figures)
            stage_ends = self.step in (self.recipe.localisation_steps, self.recipe.steps)
            if stage_ends or progress.unreported_s > SAVE_EVERY_S:
                self.save(folder)
                progress.report(self.step)

    def train_step(self, batch: Batch) -> dict[str, float]:
        plan = self.recipe.plan(self.step)
        self._apply(plan)
        batch = Batch(*(part.to(self._device) for part in batch))
        mixed = self._precision is not torch.float32
        with torch.autocast(self._device.type, self._precision, enabled=mixed):
            figures = self._objective(batch, plan.trains_score)
        self.network.zero_grad()
        torch.autograd.backward(self._scaler.scale(figures["loss"]))
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        norm = torch.nn.utils.clip_grad_norm_(self._parameters.values(), MAX_GRADIENT_NORM)
        if norm.isfinite():
            # Muon's matrix products need little precision, but more range than float16 has.
            in_bf16 = self._precision is torch.bfloat16
            with torch.autocast(self._device.type, torch.bfloat16, enabled=in_bf16):
                for optimiser in self._optimisers:
                    optimiser.step()
        # A scaler overflows now and then by design, and answers with a smaller scale.
        elif not (self._scaler.is_enabled() and figures["loss"].isfinite()):
            raise ModelError(f"training diverged at step {self.step}: lower the learning rate")
        self._scaler.update()
        self.step += 1
        return {name: value.item() for name, value in figures.items()}

    def save(self, folder: Path) -> None:
        weights = Checkpoint(self.network, self.step, asdict(self.recipe), {}, self._kept_back)
        moments = {
            f"{name}/{moment}": value
            for name, parameter in self._parameters.items()
            for moment, value in self._state_of(parameter).items()
        }
        replace(weights, optimiser=moments).save(folder / STATE_FILE)
        weights.save(folder / WEIGHTS_FILE)

    def _state_of(self, parameter: Tensor) -> dict[str, Tensor]:
        return next(
            optimiser.state[parameter]
            for optimiser in self._optimisers
            for group in optimiser.param_groups
            if any(parameter is member for member in group["params"])
        )

    def _apply(self, plan: StepPlan) -> None:
        # Seeded by the step, as its batch is.
        torch.manual_seed(hash((self.recipe.seed, self.step, self._rank)))
        # In stage 2 even the batch statistics stay, so that it cannot change a box.
        self.network.train(not plan.trains_score)
        for name, parameter in self._parameters.items():
            parameter.requires_grad_(name.startswith("psh.") or not plan.trains_score)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = plan.learning_rate * group["rate_factor"]
