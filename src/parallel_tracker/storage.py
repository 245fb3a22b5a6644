"""Where the project keeps files, and how it replaces them only once the new ones are complete."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "parallel-tracker"


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """The path of a folder to create. Its files move into `folder` unless the block raises."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as parent:
        # The draft has the same name as the folder, because a bag names its files after that.
        draft = Path(parent, folder.resolve().name)
        yield draft
        for file in list(draft.iterdir()):
            file.replace(folder / file.name)
