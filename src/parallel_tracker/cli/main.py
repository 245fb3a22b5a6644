"""`parallel-tracker` and its subcommands."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from parallel_tracker.cli import evaluate, track
from parallel_tracker.cli.running import reported_errors


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="parallel-tracker")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in (("track", track), ("evaluate", evaluate)):
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    with reported_errors(parser.prog):
        arguments.run(arguments)
