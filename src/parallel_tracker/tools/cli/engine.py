"""Build a model's TensorRT engine ahead of the first start."""

from __future__ import annotations

import argparse
from pathlib import Path

from parallel_tracker.io.writers import check_outputs
from parallel_tracker.model.engines.tensorrt.cache import build_engine_file
from parallel_tracker.model.folder import Model
from parallel_tracker.settings import SETTINGS
from parallel_tracker.tools.cli.running import add_overwrite_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", metavar="DIR", help=SETTINGS["model"].description)
    add("--output", type=Path, metavar="FILE", help="write it here, not to the node's cache")
    add("--turing", action="store_true", help="build FILE for an RTX 20 series GPU, on any PC")
    add_overwrite_option(parser)


def run(arguments: argparse.Namespace) -> None:
    model = Model.load(arguments.model)
    check_outputs([arguments.output], model.files, overwrite=arguments.overwrite)
    print(f"wrote {build_engine_file(model, arguments.output, arguments.turing)}")
