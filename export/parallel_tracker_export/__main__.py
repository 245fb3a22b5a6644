"""`parallel-tracker-export`: its arguments, which parse without PyTorch installed."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from parallel_tracker.cli.running import reported_errors
from parallel_tracker.errors import needs_extra


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="parallel-tracker-export",
        description="Turn a checkpoint into a model folder, and check it against PyTorch.",
    )
    parser.add_argument("checkpoint", type=Path, help="a .safetensors file from training")
    parser.add_argument("--output", type=Path, required=True, help="the model folder")
    arguments = parser.parse_args(argv)

    # The exporter warns of each optimisation that it passes over.
    logging.disable(logging.WARNING)
    with reported_errors(parser.prog):
        with needs_extra("training"):
            from parallel_tracker_export.folder import export_model
        disagreement = export_model(arguments.checkpoint, arguments.output)
    print(f"wrote {arguments.output}; it agrees with PyTorch within {disagreement}")


if __name__ == "__main__":
    main()
