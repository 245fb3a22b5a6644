"""The tracker's settings, and its peers' weights, as command-line options."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from parallel_tracker.settings import SETTINGS
from parallel_tracker.tracker import Tracker


def add_tracker_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tracker")
    for name, setting in SETTINGS.items():
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=type(setting.default),
            default=setting.default,
            metavar=name.split("_")[-1].upper(),
            help=setting.description + (" (default: %(default)s)" if setting.default else ""),
        )


def add_nano_option(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--nano",
        type=Path,
        metavar="DIR",
        help="also run OpenCV's TrackerNano, from a folder of the two ONNX files in "
        "NanoTrack/models/nanotrackv2 of github.com/HonglinChu/SiamTrackers",
    )


def tracker_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Keywords for `Tracker`."""
    return {name: getattr(arguments, name) for name in SETTINGS}


def make_tracker(arguments: argparse.Namespace) -> Tracker:
    return Tracker(**tracker_settings(arguments))
