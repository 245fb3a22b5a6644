"""`parallel-tracker-export`: its arguments, which parse without PyTorch installed."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from parallel_tracker.errors import needs_extra
from parallel_tracker.io.writers import check_outputs
from parallel_tracker.model.crops import SEARCH_SIZES
from parallel_tracker.model.engines.tensorrt.cache import build_engine_file
from parallel_tracker.model.engines.tensorrt.library import Library
from parallel_tracker.model.folder import FP16, FP32, Model
from parallel_tracker.tools.cli.running import add_overwrite_option, reported_errors
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker_export.comparison import comparison


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="parallel-tracker-export",
        description="Turn a checkpoint into a model folder, and check it against PyTorch.",
    )
    parser.add_argument("checkpoint", type=Path, help="a .safetensors file from training")
    parser.add_argument("--output", type=Path, required=True, help="the model folder")
    parser.add_argument(
        "--search-sizes",
        type=int,
        nargs="+",
        choices=SEARCH_SIZES,
        default=(),
        metavar="PX",
        help="160, 320 or both; a GPU takes the first by default; default: the network's own",
    )
    parser.add_argument(
        "--calibrate",
        type=Path,
        metavar="DATASET",
        help="fit the confidences and thresholds on labelled clips that it did not train on; "
        "default: those that a fine-tune kept back",
    )
    parser.add_argument("--no-fp16", action="store_true", help="GPUs then run FP32 too")
    parser.add_argument(
        "--engine", action="store_true", help="also build and cache its TensorRT engine"
    )
    add_overwrite_option(parser)
    arguments = parser.parse_args(argv)

    # The exporter warns of each optimisation that it passes over.
    logging.disable(logging.WARNING)
    with reported_errors(parser.prog):
        folder = arguments.output
        earlier = [folder / "model.json", *folder.glob("*.onnx")]
        check_outputs(earlier, [], overwrite=arguments.overwrite, folders=[folder])
        with needs_extra("training"):
            from parallel_tracker_export.folder import export_model
            from parallel_tracker_training.checkpoint import Checkpoint
        if arguments.engine:
            Library.find()
        precisions = (FP32,) if arguments.no_fp16 else (FP32, FP16)
        if arguments.calibrate:
            clips = find_sequences(arguments.calibrate)
        else:
            clips = [each.load() for each in Checkpoint.load(arguments.checkpoint).kept_back]
        checked = export_model(
            arguments.checkpoint, arguments.output, precisions, arguments.search_sizes, clips
        )
        print(f"wrote {arguments.output}")
        for precision, disagreement in checked.items():
            print(f"{precision} agrees with PyTorch: {disagreement}")
        if clips:
            print(*comparison(folder, clips), sep="\n")
        else:
            print("its confidences are not fitted to it: give --calibrate before you steer on them")
        if arguments.engine:
            print(f"wrote {build_engine_file(Model.load(arguments.output))}")


if __name__ == "__main__":
    main()
