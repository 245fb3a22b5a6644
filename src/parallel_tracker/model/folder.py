"""A model folder: ONNX graphs and a manifest that describes them."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from parallel_tracker.errors import ModelError
from parallel_tracker.model.crops import TEMPLATE_SIZE
from parallel_tracker.model.graphs import TEMPLATES

FORMAT_VERSION = 2
SHIPPED_MODEL = Path(__file__).parent / "onboard"
MANIFEST = "model.json"
FP32, FP16 = "fp32", "fp16"


@dataclass(frozen=True)
class Model:
    folder: Path
    preset: str
    search_size: int
    heads: tuple[str, ...]
    precisions: tuple[str, ...]

    @classmethod
    def load(cls, folder: str | Path | None = None) -> Model:
        """Open and verify a model folder, by default the shipped one."""
        folder = Path(folder).expanduser() if folder else SHIPPED_MODEL
        if not folder.exists():
            raise ModelError(f"model folder {folder} does not exist")
        if not (folder / MANIFEST).is_file():
            raise ModelError(
                f"{folder} is not a model folder: it has no {MANIFEST} "
                "(parallel-tracker-export makes one from a checkpoint)"
            )
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"model {folder} has format version {manifest['format_version']} and this "
                    f"release reads up to {FORMAT_VERSION}: upgrade parallel-tracker"
                )
            if manifest["format_version"] < FORMAT_VERSION:
                raise ModelError(f"model {folder} is out of date: export its checkpoint again")
            if manifest["crop_sizes"]["template"] != TEMPLATE_SIZE:
                raise ModelError(f"model {folder} does not take {TEMPLATE_SIZE} px templates")
            model = cls(
                folder,
                manifest["preset"],
                int(manifest["crop_sizes"]["search"]),
                tuple(manifest["heads"]),
                tuple(manifest["precisions"]),
            )
            for name, digest in model.digests.items():
                if manifest["sha256"][name] != digest:
                    raise ModelError(f"{folder / name} is damaged: its hash is not {MANIFEST}'s")
            return model
        except OSError as error:
            raise ModelError(f"cannot read model file {error.filename}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / MANIFEST} is damaged: {error!r}") from None

    @property
    def graphs(self) -> tuple[str, ...]:
        return *TEMPLATES, *self.heads

    @property
    def gpu_precision(self) -> str:
        return FP16 if FP16 in self.precisions else FP32

    @property
    def files(self) -> list[Path]:
        """The manifest, then the graphs."""
        graphs = [self.file(graph, each) for each in self.precisions for graph in self.graphs]
        return [self.folder / MANIFEST, *graphs]

    @cached_property
    def digests(self) -> dict[str, str]:
        """The SHA-256 of each graph's file."""
        _, *files = self.files
        return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}

    def file(self, graph: str, precision: str) -> Path:
        return self.folder / f"{graph}.{precision}.onnx"

    def write_manifest(self) -> None:
        """Describe the graphs that are in the folder."""
        manifest = {
            "format_version": FORMAT_VERSION,
            "preset": self.preset,
            "heads": self.heads,
            "precisions": self.precisions,
            "crop_sizes": {"template": TEMPLATE_SIZE, "search": self.search_size},
            "sha256": self.digests,
        }
        (self.folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
