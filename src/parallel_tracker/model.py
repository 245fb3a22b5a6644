"""A model folder: two ONNX graphs and a manifest that describes them."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from parallel_tracker.crops import TEMPLATE_SIZE
from parallel_tracker.errors import ModelError

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).parent / "models" / "onboard"
MANIFEST = "model.json"
TEMPLATE_GRAPH = "template.onnx"
FRAME_GRAPH = "frame.onnx"

# The graphs' tensors. Whatever the template graph puts out, the frame graph takes by name.
TEMPLATES_INPUT = "templates"
SEARCH_INPUT = "search"
PRIOR_INPUT = "motion_prior"
FRAME_OUTPUTS = ("corners", "confidence")


@dataclass(frozen=True)
class Model:
    folder: Path
    preset: str
    precision: str
    search_size: int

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
            if manifest["crop_sizes"]["template"] != TEMPLATE_SIZE:
                raise ModelError(f"model {folder} does not take {TEMPLATE_SIZE} px templates")
            for name, digest in _digests(folder).items():
                if manifest["sha256"][name] != digest:
                    raise ModelError(f"{folder / name} is damaged: its hash is not {MANIFEST}'s")
            search_size = int(manifest["crop_sizes"]["search"])
            return cls(folder, manifest["preset"], manifest["precision"], search_size)
        except OSError as error:
            raise ModelError(f"cannot read model file {error.filename}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / MANIFEST} is damaged: {error!r}") from None

    def write_manifest(self) -> None:
        """Describe the graphs that are in the folder."""
        manifest = {
            "format_version": FORMAT_VERSION,
            "preset": self.preset,
            "precision": self.precision,
            "crop_sizes": {"template": TEMPLATE_SIZE, "search": self.search_size},
            "sha256": _digests(self.folder),
        }
        (self.folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def _digests(folder: Path) -> dict[str, str]:
    return {
        name: hashlib.sha256((folder / name).read_bytes()).hexdigest()
        for name in (TEMPLATE_GRAPH, FRAME_GRAPH)
    }
