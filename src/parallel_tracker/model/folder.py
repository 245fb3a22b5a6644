"""A model folder: ONNX graphs, the weights that they share, and a manifest that describes them."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from parallel_tracker.errors import ModelError, SettingError
from parallel_tracker.model.calibration import Calibration, Thresholds, Weights
from parallel_tracker.model.crops import TEMPLATE_SIZE
from parallel_tracker.model.graphs import DENSE, NEAR, TEMPLATES

FORMAT_VERSION = 3
# This format has one search size, one candidate a look, and a copy of the weights in each graph.
SINGLE_SIZE_FORMAT = 2
SHIPPED_MODEL = Path(__file__).parent / "onboard"
MANIFEST = "model.json"
FP32, FP16 = "fp32", "fp16"


@dataclass(frozen=True)
class Model:
    """Says what a model folder holds and what its outputs mean. It never changes."""

    folder: Path
    preset: str
    precisions: tuple[str, ...]
    search_sizes: tuple[int, ...]
    gpu_search_size: int
    """A GPU's default. A CPU's is the smallest."""
    candidates: dict[str, int]
    """For each head, the rows of its output."""
    appearance_size: int
    """The length of the appearance vector that ends each row."""
    near_size: int = 0
    """Of the region for a target whose place is well known. 0 if it has no graph for that."""
    calibration: Calibration = field(default_factory=Calibration)
    thresholds: Thresholds = field(default_factory=Thresholds)
    format_version: int = FORMAT_VERSION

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
            model = cls._described_by(manifest, folder)
            for name, digest in model.digests.items():
                if manifest["sha256"][name] != digest:
                    raise ModelError(f"{folder / name} is damaged: its hash is not {MANIFEST}'s")
            return model
        except OSError as error:
            raise ModelError(f"cannot read model file {error.filename}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / MANIFEST} is damaged: {error!r}") from None

    @classmethod
    def _described_by(cls, manifest: dict[str, Any], folder: Path) -> Model:
        version = manifest["format_version"]
        if version > FORMAT_VERSION:
            raise ModelError(
                f"model {folder} has format version {version} and this release reads up to "
                f"{FORMAT_VERSION}: upgrade parallel-tracker"
            )
        sizes = manifest["crop_sizes"]
        if sizes["template"] != TEMPLATE_SIZE:
            raise ModelError(f"model {folder} does not take {TEMPLATE_SIZE} px templates")
        named = folder, manifest["preset"], tuple(manifest["precisions"])
        if version == SINGLE_SIZE_FORMAT:
            size, heads = int(sizes["search"]), dict.fromkeys(manifest["heads"], 1)
            return cls(*named, (size,), size, heads, appearance_size=0, format_version=version)
        return cls(
            *named,
            tuple(map(int, sizes["search"])),
            int(sizes["search_on_gpu"]),
            dict(manifest["outputs"]["candidates"]),
            int(manifest["outputs"]["appearance_size"]),
            int(sizes.get("near", 0)),
            Calibration(
                **{name: Weights(**each) for name, each in manifest["calibration"].items()}
            ),
            Thresholds(**manifest["thresholds"]),
        )

    @property
    def heads(self) -> tuple[str, ...]:
        return tuple(self.candidates)

    @property
    def graphs(self) -> tuple[str, ...]:
        heads = (self.head_graph(head, size) for head in self.heads for size in self.search_sizes)
        return *TEMPLATES, *heads, *([NEAR] if self.near_size else [])

    @property
    def gpu_precision(self) -> str:
        return FP16 if FP16 in self.precisions else FP32

    @property
    def files(self) -> list[Path]:
        """The manifest, then the graphs and their weights."""
        files = [self.file(graph, each) for each in self.precisions for graph in self.graphs]
        if self.format_version != SINGLE_SIZE_FORMAT:
            files += map(self.weights_file, self.precisions)
        return [self.folder / MANIFEST, *files]

    @cached_property
    def digests(self) -> dict[str, str]:
        """The SHA-256 of each file but the manifest."""
        _, *files = self.files
        return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}

    def search_size(self, wanted: int, on_gpu: bool) -> int:
        """The size that the `search_size` setting stands for. 0 is the device's default."""
        if wanted and wanted not in self.search_sizes:
            sizes = " or ".join(map(str, self.search_sizes))
            raise SettingError(f"search_size must be {sizes} for this model, not {wanted}")
        return int(wanted) or (self.gpu_search_size if on_gpu else min(self.search_sizes))

    def head_graph(self, head: str, search_size: int) -> str:
        return head if self.format_version == SINGLE_SIZE_FORMAT else f"{head}.{search_size}"

    def graphs_for(self, head: str, search_size: int) -> dict[str, str]:
        """The graphs that an engine loads, by the names that it runs them under.

        The near region saves time, so whoever has chosen a larger search region goes without it.
        """
        has_near = self.near_size and (head, search_size) == (DENSE, min(self.search_sizes))
        names = *TEMPLATES, *([NEAR] if has_near else [])
        return {**{name: name for name in names}, head: self.head_graph(head, search_size)}

    def file(self, graph: str, precision: str) -> Path:
        return self.folder / f"{graph}.{precision}.onnx"

    def weights_file(self, precision: str) -> Path:
        return self.folder / f"weights.{precision}.bin"

    def write_manifest(self) -> None:
        """Describe the graphs that are in the folder."""
        manifest = {
            "format_version": FORMAT_VERSION,
            "preset": self.preset,
            "precisions": self.precisions,
            "crop_sizes": {
                "template": TEMPLATE_SIZE,
                "search": self.search_sizes,
                "search_on_gpu": self.gpu_search_size,
                "near": self.near_size,
            },
            "outputs": {"candidates": self.candidates, "appearance_size": self.appearance_size},
            "calibration": {
                name: each._asdict() for name, each in self.calibration._asdict().items()
            },
            "thresholds": asdict(self.thresholds),
            "sha256": self.digests,
        }
        (self.folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
