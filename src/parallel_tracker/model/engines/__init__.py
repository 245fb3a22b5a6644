"""Engines run a model's graphs."""

from __future__ import annotations

from typing import Protocol

from parallel_tracker.model.folder import Model
from parallel_tracker.model.graphs import Tensors


class Engine(Protocol):
    """Runs the graphs that `Model.graphs_for` names, for any one thread at a time."""

    name: str
    precision: str
    model: Model
    head: str
    search_size: int

    def run(self, graph: str, tensors: Tensors) -> Tensors:
        """A graph's outputs, which depend only on those of `tensors` that it takes.

        The outputs are the caller's to keep, but not to change. May raise `EngineError`.
        """
