"""Files that show what was tracked, and the check that comes before a command writes any."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from parallel_tracker.errors import OutputError, SettingError


def check_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[Path],
    *,
    overwrite: bool = False,
    folders: Iterable[Path | None] = (),
) -> None:
    """Before any work is done, refuse outputs that cannot be made or that would destroy something.

    `outputs` are the files that the command will write, and `folders` those that it will create
    for them. None stands for an option that was not given. An existing file needs `overwrite`,
    unless it is empty or a device such as /dev/null. One of `inputs` is never replaced.
    """
    files, made = list(filter(None, outputs)), list(filter(None, folders))
    for folder in made:
        if not next(each for each in (folder, *folder.parents) if each.exists()).is_dir():
            raise SettingError(f"output {folder} is not a folder, and cannot be made one")
    places = {folder.resolve() for folder in made}
    for file in files:
        has_folder = file.parent.is_dir() or file.parent.resolve() in places
        if file.is_dir() or file.resolve() in places or not has_folder:
            raise SettingError(f"output {file} is not a file in an existing folder")
    uses = Counter(file.resolve() for file in files)
    if repeated := [file for file in files if uses[file.resolve()] > 1]:
        raise SettingError(f"two outputs are both named {repeated[0]}")
    existing = {_identity(file): file for file in files if file.is_file()}
    for source in inputs if existing else ():
        if source.exists() and (same := existing.get(_identity(source))):
            raise SettingError(f"output {same} would overwrite the input {source}")
    if not overwrite and (kept := [file for file in existing.values() if file.stat().st_size]):
        raise SettingError(f"output {kept[0]} exists; give --overwrite to replace it")


@contextmanager
def writing(output: Path | str, *library_errors: type[Exception]) -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into an error that names the output."""
    errors: tuple[type[Exception], ...] = (OSError, *library_errors)
    try:
        yield
    except errors as error:
        cause = getattr(error, "strerror", None) or error
        raise OutputError(f"cannot write {output}: {cause}") from None


def _identity(file: Path) -> tuple[int, int]:
    """The same for every name of a file, links included."""
    status = file.stat()
    return status.st_dev, status.st_ino
