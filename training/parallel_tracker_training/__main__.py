"""`parallel-tracker-train`: its arguments, which parse without PyTorch installed."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from parallel_tracker.cli.running import at_least, reported_errors
from parallel_tracker.errors import needs_extra
from parallel_tracker_training.network.presets import PRESETS
from parallel_tracker_training.recipe import Recipe


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="parallel-tracker-train",
        description="Train localisation, then PSH. Run the same command again to resume.",
    )
    add = parser.add_argument
    add("data", type=Path, help="folder with sequences/ and stills/")
    add("--output", type=Path, required=True, help="the run's folder")
    add("--preset", choices=PRESETS, help="default: onboard")
    add("--init", type=Path, help="checkpoint whose weights a new run starts from")
    add("--localisation-steps", type=at_least(0), help=f"default: {Recipe.localisation_steps}")
    add("--score-steps", type=at_least(0), help=f"default: {Recipe.score_steps}")
    add("--batch-size", type=at_least(2), help=f"default: {Recipe.batch_size}")
    add("--learning-rate", type=at_least(0.0), help=f"default: {Recipe.learning_rate}")
    add("--seed", type=at_least(0), help=f"default: {Recipe.seed}")
    add("--workers", type=at_least(0), default=0, help="extra processes that prepare batches")
    arguments = parser.parse_args(argv)

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", level=logging.ERROR)
    logging.getLogger("parallel_tracker_training").setLevel(logging.INFO)
    with reported_errors(parser.prog):
        with needs_extra("training"):
            from parallel_tracker_training.command import train
        train(arguments)


if __name__ == "__main__":
    main()
