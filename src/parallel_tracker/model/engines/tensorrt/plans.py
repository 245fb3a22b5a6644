"""An engine file: a zip of one TensorRT plan per graph, whose checksums show any damage."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile, ZipFile

from parallel_tracker.errors import EngineError
from parallel_tracker.model.folder import Model
from parallel_tracker.storage import staged

Plans: TypeAlias = dict[str, bytes]


def fingerprint(model: Model) -> str:
    return hashlib.sha256(json.dumps(model.digests).encode()).hexdigest()[:16]


def write_plans(file: Path, plans: Plans, model: Model) -> None:
    """The file is replaced in one step, so no reader sees it half written."""
    with staged(file.parent) as draft:
        draft.mkdir()
        with ZipFile(draft / file.name, "w") as archive:
            archive.comment = fingerprint(model).encode()
            for graph, plan in plans.items():
                archive.writestr(f"{graph}.plan", plan)


def read_plans(file: Path, model: Model) -> Plans:
    try:
        with ZipFile(file) as archive:
            if archive.comment != fingerprint(model).encode():
                raise EngineError(f"{file} was not built from the model {model.folder}")
            return {graph: archive.read(f"{graph}.plan") for graph in model.graphs}
    except (OSError, EOFError, BadZipFile, KeyError, RuntimeError, ValueError) as error:
        raise EngineError(f"{file} is damaged, or is not an engine file: {error}") from None
