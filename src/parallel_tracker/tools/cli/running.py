"""What all of the project's commands share: checked numbers and one-line errors."""

from __future__ import annotations

import argparse
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from parallel_tracker.errors import TrackerError
from parallel_tracker.tools.cli.stopping import Stopped


@contextmanager
def reported_errors(program: str) -> Iterator[None]:
    """Exit with one line, and no traceback, on an error that the user can fix."""
    try:
        yield
    except (TrackerError, OSError) as error:
        sys.exit(f"{program}: error: {error}")
    except Stopped as stop:
        sys.exit(128 + stop.number)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def report_progress(program: str) -> None:
    """Show on standard error what the library logs, such as the engine that it chose."""
    logging.basicConfig(format=f"{program}: %(message)s", level=logging.ERROR, force=True)
    logging.getLogger("parallel_tracker").setLevel(logging.INFO)


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    """Pass its value to `io.writers.check_outputs`."""
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")


def at_least(minimum: float) -> Callable[[str], float]:
    """An argparse type for a number of `minimum`'s own type."""

    def number(text: str) -> float:
        value = type(minimum)(text)
        if not value >= minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}, not {text}")
        return value

    return number
