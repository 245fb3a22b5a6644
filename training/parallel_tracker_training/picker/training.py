"""The picker's training loop."""

import logging
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from safetensors.torch import save_file

from parallel_tracker.errors import ModelError
from parallel_tracker_training.optimiser import make_optimisers
from parallel_tracker_training.picker.loss import Batch, picker_loss
from parallel_tracker_training.picker.network import PickerNetwork
from parallel_tracker_training.picker.samples import Sampler
from parallel_tracker_training.recipe import Recipe
from parallel_tracker_training.trainer import MAX_GRADIENT_NORM

RECIPE = Recipe(localisation_steps=4500, score_steps=0, learning_rate=2e-3, batch_size=64)
SAVE_EVERY_STEPS = 250

log = logging.getLogger(__name__)


def train_picker(
    network: PickerNetwork, sampler: Sampler, recipe: Recipe, output: Path, bf16: bool = False
) -> None:
    """Train on the CPU, and keep the latest weights in the file `output`."""
    network.train()
    network.to(memory_format=torch.channels_last)
    parameters = {f"picker.{n}": p for n, p in network.named_parameters() if p.requires_grad}
    optimisers = make_optimisers(parameters, recipe)
    history = defaultdict(list)
    for step in range(recipe.steps):
        rng = np.random.default_rng([recipe.seed, step])
        batch = Batch.of([sampler.sample(rng) for _ in range(recipe.batch_size)])
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            corners, logits = network(batch.crops)
        figures = picker_loss(corners, logits, batch)
        network.zero_grad()
        figures["loss"].backward()
        if not torch.nn.utils.clip_grad_norm_(parameters.values(), MAX_GRADIENT_NORM).isfinite():
            raise ModelError(f"training diverged at step {step}")
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = recipe.plan(step).learning_rate * group["rate_factor"]
            optimiser.step()

        for name, value in figures.items():
            history[name].append(value.item())
        if (step + 1) % SAVE_EVERY_STEPS == 0 or step + 1 == recipe.steps:
            save_file({n: value.contiguous() for n, value in network.state_dict().items()}, output)
            means = "  ".join(f"{name} {fmean(values):.3f}" for name, values in history.items())
            log.info("step %d/%d  %s", step + 1, recipe.steps, means)
            history.clear()
