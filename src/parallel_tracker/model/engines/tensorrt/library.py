"""The installed TensorRT: the full one or TensorRT-RTX."""

from __future__ import annotations

import logging
import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from parallel_tracker.errors import EngineError
from parallel_tracker.model.engines.tensorrt import turing

# The full TensorRT is preferred, because it times its kernels on the GPU that it builds for.
FULL, RTX = "tensorrt", "tensorrt_rtx_bindings"
INSTALL = "make setup EXTRAS=tensorrt (or pip install '.[tensorrt]')"

log = logging.getLogger(__name__)


class Library:
    """An installed TensorRT, which builds plans from graphs."""

    def __init__(self, module: Any) -> None:
        self.api = module
        self.is_rtx = module.__name__ == RTX
        self.name = f"{'TensorRT-RTX' if self.is_rtx else 'TensorRT'}-{module.__version__}"
        # TensorRT keeps the first logger that it is given for as long as the process lives.
        self.logger = _logger(module)

    @staticmethod
    @cache
    def find() -> Library:
        name = next(filter(find_spec, (FULL, RTX)), None)
        if name is None:
            raise EngineError(f"{sys.executable} has no TensorRT", INSTALL)
        try:
            library = Library(import_module(name))
        except ImportError as error:
            raise EngineError(f"TensorRT does not load: {error}") from None
        if not library.is_rtx and int(library.api.__version__.split(".")[0]) < 10:
            raise EngineError(f"{library.name} is too old: 10.3 is the least (JetPack 6.1)")
        return library

    def build(self, graph: Path, compute_capability: tuple[int, int] | None) -> bytes:
        """A plan of a graph, in the precisions that the graph states.

        The full TensorRT always builds for the GPU that is here. TensorRT-RTX builds for
        `compute_capability`, and without one for every GPU that is newer than Turing.
        """
        api = self.api
        builder = api.Builder(self.logger)
        network = builder.create_network(1 << int(api.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = api.OnnxParser(network, self.logger)
        if not parser.parse_from_file(str(graph)):
            cause = " ".join(str(parser.get_error(0)).split())
            raise EngineError(f"{self.name} cannot read the model: {cause}")
        config = builder.create_builder_config()
        config.max_aux_streams = 0
        if self.is_rtx:
            # Without this it may allocate as it runs, which a CUDA graph cannot record.
            config.set_flag(api.BuilderFlag.REQUIRE_USER_ALLOCATION)
            if compute_capability:
                # A GPU that this release has no name for can only be the one that is here.
                known, name = api.ComputeCapability, "SM{}{}".format(*compute_capability)
                config.num_compute_capabilities = 1
                config.set_compute_capability(getattr(known, name, known.CURRENT), 0)
            if compute_capability == turing.COMPUTE_CAPABILITY:
                turing.replace_fp32_products(api, network)
        plan = builder.build_serialized_network(network, config)
        if plan is None:
            raise EngineError(f"{self.name} could not build the model; it has logged why")
        return bytes(plan)


def _logger(api: Any) -> Any:
    """TensorRT's own logger prints to standard output, where a command's CSV may be going."""

    class Logger(api.ILogger):  # type: ignore[misc]
        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(api.ILogger.Severity.ERROR):
                log.error("TensorRT: %s", message)

    return Logger()
