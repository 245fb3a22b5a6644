"""`parallel-tracker-train`: its arguments, which parse without PyTorch installed."""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import get_args

from parallel_tracker.errors import needs_extra
from parallel_tracker.tools.cli.running import at_least, reported_errors
from parallel_tracker_training.network.presets import ABLATIONS, PRESETS, Preset
from parallel_tracker_training.recipe import RECIPES, Recipe


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="parallel-tracker-train",
        description="Train localisation, then PSH. Run the same command again to resume.",
    )
    add = parser.add_argument
    add("data", type=Path, nargs="+", help="labelled clips, COCO, GOT-10k, LaSOT or TrackingNet")
    add("--output", type=Path, required=True, help="the run's folder")
    add("--recipe", choices=RECIPES, help="default: the preset's own")
    add("--preset", choices=PRESETS, help="the network; default: the recipe's own, or onboard")
    add("--init", type=Path, help="checkpoint to start from; fine-tune's default is the shipped")
    add("--grow", action="store_true", help="add the parts that an older --init checkpoint lacks")
    add("--precision", choices=["fp32", "bf16", "fp16"], help="default: mixed where it is faster")
    add("--workers", type=at_least(0), default=0, help="extra processes that prepare batches")
    add = parser.add_argument_group("changes to the recipe").add_argument
    for field in fields(Recipe):
        option = "--" + field.name.replace("_", "-")
        if field.type in (int, float):
            add(option, type=at_least(0 if field.type is int else 0.0), metavar="N")
        else:
            add(option, choices=get_args(field.type))
    add = parser.add_argument_group("ablations of Tables 3 to 5, for a new network").add_argument
    for field in fields(Preset):
        if field.name in ABLATIONS:
            add(f"--{field.name}", choices=get_args(field.type), help=f"default: {field.default}")
    arguments = parser.parse_args(argv)

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", level=logging.ERROR)
    logging.getLogger("parallel_tracker_training").setLevel(logging.INFO)
    with reported_errors(parser.prog):
        with needs_extra("training"):
            from parallel_tracker_training.command import train
        train(arguments)


if __name__ == "__main__":
    main()
