"""Files that show what was tracked."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from parallel_tracker.errors import SettingError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Before any work is done: refuse outputs that cannot be made, or that are also inputs."""
    files = [output for output in outputs if output]
    for output in files:
        if output.is_dir() or not output.parent.is_dir():
            raise SettingError(f"output {output} is not a file in an existing folder")
    resolved = [output.resolve() for output in files]
    if repeated := [output for output in files if resolved.count(output.resolve()) > 1]:
        raise SettingError(f"two outputs are both named {repeated[0]}")
    existing = [output for output in files if output.exists()]
    for source in inputs:
        for output in existing:
            if source.exists() and output.samefile(source):
                raise SettingError(f"output {output} would overwrite the input {source}")
