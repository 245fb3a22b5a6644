"""Checkpoints: safetensors files that describe their own network. Nothing is unpickled."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from parallel_tracker.errors import ModelError
from parallel_tracker_training.data.kept_back import KeptBack
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.network.presets import Preset

# Version 2 added `kept_back`, and the preset's `psh_reads_second` and `appearance_width`.
FORMAT_VERSION = 2
SHIPPED_CHECKPOINT = Path(__file__).parent / "checkpoints" / "onboard.safetensors"
_DESCRIPTION = "parallel_tracker"
_NETWORK = "network/"
_OPTIMISER = "optimiser/"


@dataclass
class Checkpoint:
    """A network, and how far its training has come."""

    network: ParallelTracker
    step: int = 0
    recipe: dict[str, Any] = field(default_factory=dict)
    optimiser: dict[str, Tensor] = field(default_factory=dict)
    """Keyed `parameter name/moment`. Empty in a checkpoint that holds weights alone."""
    kept_back: list[KeptBack] = field(default_factory=list)

    def save(self, path: Path) -> None:
        """Replace `path` in one step, so that a run killed while saving still resumes."""
        tensors = {_NETWORK + name: value for name, value in self.network.state_dict().items()}
        tensors |= {_OPTIMISER + name: value for name, value in self.optimiser.items()}
        description = {
            "format_version": FORMAT_VERSION,
            "preset": asdict(self.network.preset),
            "step": self.step,
            "recipe": self.recipe,
            "kept_back": self.kept_back,
        }
        partial = path.with_name(path.name + ".partial")
        save_file(
            {name: value.contiguous() for name, value in tensors.items()},
            partial,
            {_DESCRIPTION: json.dumps(description)},
        )
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        if not path.is_file():
            raise ModelError(f"checkpoint {path} is not a file")
        try:
            with safe_open(path, "pt") as file:
                description = json.loads((file.metadata() or {})[_DESCRIPTION])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, KeyError, ValueError) as error:
            raise ModelError(f"{path} is not a ParallelTracker checkpoint: {error}") from None
        if description["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path} has format version {description['format_version']} and this release "
                f"reads up to {FORMAT_VERSION}: upgrade parallel-tracker"
            )
        sizes = description["preset"].items()
        preset: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in sizes}
        network = ParallelTracker(Preset(**preset))
        network.load_state_dict(_under(_NETWORK, tensors))
        return cls(
            network.eval(),
            description["step"],
            description["recipe"],
            _under(_OPTIMISER, tensors),
            [KeptBack(*each) for each in description.get("kept_back", ())],
        )


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
