"""Files that show what was tracked."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from parallel_tracker.errors import SettingError


def refuse_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Raise if an output is one of the inputs, under any name, or is named twice."""
    files = [output for output in outputs if output]
    if len({output.resolve() for output in files}) < len(files):
        raise SettingError(f"two outputs are both named {files[0]}")
    existing = [output for output in files if output.exists()]
    for source in inputs:
        for output in existing:
            if source.exists() and output.samefile(source):
                raise SettingError(f"output {output} would overwrite the input {source}")
