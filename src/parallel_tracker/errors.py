"""Errors that a user can cause and fix. Each message is one line that names the cause."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class TrackerError(Exception):
    """Base of every error that the commands and the node report without a traceback."""


class BoxError(TrackerError, ValueError):
    """A box is malformed, empty, not finite or outside the image."""


class NoObjectError(TrackerError):
    """A click or a rough box is on nothing that could be followed."""


class FrameError(TrackerError, ValueError):
    """An image cannot be tracked in."""


class LensError(TrackerError, ValueError):
    """What is known of a camera's lens gives no line of sight for a pixel."""


class SettingError(TrackerError, ValueError):
    """An option has a value that it cannot take."""


class ModelError(TrackerError):
    """A model folder or checkpoint is missing, damaged or too new."""


class EngineError(TrackerError):
    """An engine is not installed, has no hardware to run on, or failed."""

    def __init__(self, cause: str, install: str = "") -> None:
        super().__init__(f"{cause}; {install}" if install else cause)
        self.cause, self.install = cause, install


class SourceError(TrackerError):
    """A video, image folder, bag or box file cannot be read."""


class OutputError(TrackerError):
    """A result cannot be written, for example because the disk is full."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Name the install command when an optional dependency is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TrackerError(
            f"{sys.executable} lacks {error.name}: in the project's folder, "
            f"run make setup EXTRAS={extra} (or pip install '.[{extra}]')"
        ) from None
