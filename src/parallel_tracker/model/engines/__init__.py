"""Engines run a model's graphs."""

from __future__ import annotations

from typing import Any, Protocol

from numpy.typing import NDArray


class Engine(Protocol):
    """Holds the two template graphs and one head's. Any one thread at a time may use it."""

    name: str
    precision: str
    head: str
    buffers: dict[str, NDArray[Any]]
    """The arrays of `graphs.public_tensors`, allocated once."""

    def run(self, graph: str) -> None:
        """Run a graph from `buffers` into `buffers`, and wait for it. May raise `EngineError`."""
