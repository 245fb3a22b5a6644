"""What `parallel-tracker-train` does once its arguments are parsed."""

import argparse
import logging
import os
from dataclasses import fields

import cv2
import torch
from torch import distributed

from parallel_tracker.errors import SettingError
from parallel_tracker_training.checkpoint import Checkpoint
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.network.presets import ONBOARD, PRESETS
from parallel_tracker_training.recipe import Recipe
from parallel_tracker_training.trainer import STATE_FILE, WEIGHTS_FILE, Trainer

log = logging.getLogger(__name__)


def train(arguments: argparse.Namespace) -> None:
    catalogue = Catalogue(arguments.data)
    state = arguments.output / STATE_FILE
    resumed = Checkpoint.load(state) if state.exists() else None
    given = {f.name: v for f in fields(Recipe) if (v := getattr(arguments, f.name)) is not None}
    recipe = Recipe(**(resumed.recipe if resumed else {}) | given)
    torch.manual_seed(recipe.seed)
    start = resumed or _new_run(arguments)
    if arguments.preset not in (None, start.network.preset.name):
        raise SettingError(
            f"--preset {arguments.preset} does not match the {start.network.preset.name} "
            f"network in {state if resumed else arguments.init}"
        )
    arguments.output.mkdir(parents=True, exist_ok=True)

    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    if distributed.is_torchelastic_launched():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    # Crops are too small to gain from threads, and denormal gradients slow a CPU manyfold.
    cv2.setNumThreads(0)
    torch.set_flush_denormal(True)

    log.info("training %s on %s from step %d", start.network.preset.name, device, start.step)
    try:
        Trainer(start, recipe, device).run(catalogue, arguments.output, arguments.workers)
    finally:
        if distributed.is_initialized():
            distributed.destroy_process_group()
    log.info("the weights are in %s", arguments.output / WEIGHTS_FILE)


def _new_run(arguments: argparse.Namespace) -> Checkpoint:
    if arguments.init:
        return Checkpoint(Checkpoint.load(arguments.init).network)
    preset = PRESETS[arguments.preset or ONBOARD.name]
    return Checkpoint(ParallelTracker(preset, pretrained_trunk=True))
