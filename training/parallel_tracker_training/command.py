"""What `parallel-tracker-train` does once its arguments are parsed."""

import argparse
import logging
import os
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import distributed

from parallel_tracker.errors import SettingError
from parallel_tracker_training.checkpoint import SHIPPED_CHECKPOINT, Checkpoint
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.network.model import ParallelTracker, grown
from parallel_tracker_training.network.presets import ABLATIONS, ONBOARD, PRESETS
from parallel_tracker_training.recipe import FINE_TUNE, RECIPES, Recipe
from parallel_tracker_training.thinning import inherit_imagenet_trunk
from parallel_tracker_training.trainer import STATE_FILE, WEIGHTS_FILE, Trainer

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}

log = logging.getLogger(__name__)


def train(arguments: argparse.Namespace) -> None:
    start, recipe, is_untrained = _starting_point(arguments)
    catalogue = Catalogue(arguments.data, recipe.kept_back_share)
    if start.step and start.kept_back != catalogue.kept_back:
        raise SettingError(
            f"the run in {arguments.output} kept other clips back: resume it with the same data"
        )
    start.kept_back = catalogue.kept_back
    if is_untrained:
        inherit_imagenet_trunk(start.network, catalogue, recipe)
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

    precision = arguments.precision or _fastest_precision(device)
    name = start.network.preset.name
    log.info("training %s on %s in %s from step %d", name, device, precision, start.step)
    try:
        trainer = Trainer(start, recipe, device, PRECISIONS[precision])
        trainer.run(catalogue, arguments.output, arguments.workers)
    finally:
        if distributed.is_initialized():
            distributed.destroy_process_group()
    log.info("the weights are in %s", arguments.output / WEIGHTS_FILE)
    if catalogue.kept_back:
        log.info("parallel-tracker-export calibrates and scores them on the footage kept back")


def _starting_point(arguments: argparse.Namespace) -> tuple[Checkpoint, Recipe, bool]:
    """The run in the output folder, or else a new run; and whether its weights are random."""
    changes = _given(arguments, (field.name for field in fields(Recipe)))
    state = arguments.output / STATE_FILE
    if state.exists():
        resumed = _load_matching(state, arguments)
        stored = Recipe(**resumed.recipe)
        recipe = replace(stored, **changes)
        asked = replace(RECIPES.get(arguments.recipe, stored), **changes)
        if asked != recipe or recipe.optimiser != stored.optimiser:
            raise SettingError(f"the run in {arguments.output} has another recipe: {stored}")
        if resumed.step >= recipe.steps:
            raise SettingError(
                f"the run in {arguments.output} is complete: choose another --output"
            )
        return resumed, recipe, False
    if (arguments.output / WEIGHTS_FILE).exists():
        raise SettingError(
            f"{arguments.output} holds {WEIGHTS_FILE} but no run to resume: choose another --output"
        )

    torch.manual_seed(arguments.seed or 0)
    init = arguments.init or (SHIPPED_CHECKPOINT if arguments.recipe == FINE_TUNE else None)
    if init:
        network = _load_matching(init, arguments).network
        network = grown(network) if arguments.grow else network
    else:
        preset = PRESETS[arguments.preset or arguments.recipe or ONBOARD.name]
        preset = replace(preset, **_given(arguments, ABLATIONS))
        network = ParallelTracker(preset)
    recipe = replace(RECIPES[arguments.recipe or network.preset.name], **changes)
    return Checkpoint(network), recipe, not init


def _load_matching(path: Path, arguments: argparse.Namespace) -> Checkpoint:
    checkpoint = Checkpoint.load(path)
    for option, wanted in _given(arguments, ("preset", *ABLATIONS)).items():
        actual = getattr(checkpoint.network.preset, "name" if option == "preset" else option)
        if wanted != actual:
            raise SettingError(f"--{option} {wanted} does not match {path}, which has {actual}")
    return checkpoint


def _given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _fastest_precision(device: torch.device) -> str:
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
