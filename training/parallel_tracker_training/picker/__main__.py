"""`python -m parallel_tracker_training.picker`: train the network behind `Tracker.select`."""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from parallel_tracker.io.writers import check_outputs
from parallel_tracker.tools.cli.running import add_overwrite_option, at_least, reported_errors
from parallel_tracker_training.data.figures import read_figures
from parallel_tracker_training.picker.network import PickerNetwork, load_picker_network
from parallel_tracker_training.picker.photos import read_photo_sets
from parallel_tracker_training.picker.samples import Sampler
from parallel_tracker_training.picker.training import RECIPE, train_picker


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m parallel_tracker_training.picker",
        description="Train the picker on the CPU, from ImageNet's MobileNetV3.",
    )
    add = parser.add_argument
    add("data", type=Path, nargs="+", help="folders of stills/NAME/, with every object labelled")
    add("--views", type=Path, nargs="+", default=[], help="sets of cut-out objects to paste")
    add("--output", type=Path, required=True, help="the .safetensors file to write")
    add("--steps", type=at_least(1), default=RECIPE.steps, help="default: %(default)s")
    add("--init", type=Path, help="an earlier run's weights to go on from")
    add("--learning-rate", type=at_least(0.0), default=RECIPE.learning_rate, metavar="RATE")
    add("--seed", type=at_least(0), default=RECIPE.seed)
    add("--bf16", action="store_true", help="faster, on a CPU that has bfloat16")
    add_overwrite_option(parser)
    arguments = parser.parse_args(argv)

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", level=logging.ERROR)
    logging.getLogger("parallel_tracker_training").setLevel(logging.INFO)
    with reported_errors(parser.prog):
        check_outputs([arguments.output], [], overwrite=arguments.overwrite)
        photos = list(read_photo_sets(arguments.data).values())
        sampler = Sampler(photos, [read_figures(folder) for folder in arguments.views])
        recipe = replace(
            RECIPE,
            localisation_steps=arguments.steps,
            learning_rate=arguments.learning_rate,
            seed=arguments.seed,
        )
        init = arguments.init
        network = load_picker_network(init) if init else PickerNetwork(pretrained=True)
        train_picker(network, sampler, recipe, arguments.output, arguments.bf16)


if __name__ == "__main__":
    main()
