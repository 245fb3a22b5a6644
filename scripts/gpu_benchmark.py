"""Benchmark both presets on each GPU engine here, and `paper` beside eager PyTorch."""

import json
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch

from parallel_tracker.model.crops import TEMPLATE_SIZE
from parallel_tracker.model.engines.tensorrt.cuda import Gpu
from parallel_tracker.model.folder import FP16, FP32
from parallel_tracker.tools.cli.main import main as command
from parallel_tracker.tools.cli.running import reported_errors
from parallel_tracker_export.folder import export_model
from parallel_tracker_training.checkpoint import Checkpoint
from parallel_tracker_training.network.model import ParallelTracker
from parallel_tracker_training.network.presets import PAPER

RESULTS = Path("out")
WARM_UP_PASSES, TIMED_PASSES = 10, 50


@torch.inference_mode()
def eager_ms(network: ParallelTracker, device: str) -> float:
    """The time from crop to box in FP32. The templates are encoded once, as an engine does."""
    network.to(device).eval()
    templates = torch.zeros(2, TEMPLATE_SIZE, TEMPLATE_SIZE, 4, device=device)
    memory = network.encode_templates(templates)
    search = torch.zeros(1, PAPER.search_size, PAPER.search_size, 3, dtype=torch.uint8)
    seconds = []
    for _ in range(WARM_UP_PASSES + TIMED_PASSES):
        start = time.perf_counter()
        for output in network(search.to(device), memory):
            output.cpu()
        seconds.append(time.perf_counter() - start)
    return 1e3 * median(seconds[WARM_UP_PASSES:])


def bench(cases: str, results: Path, *options: str) -> None:
    command(["bench", *cases.split(), *options, "--overwrite", f"--json={results}"])


def compare() -> None:
    RESULTS.mkdir(exist_ok=True)
    bench("--parts headline python node --sizes 720p 1080p", RESULTS / "gpu_onboard.json")
    torch.manual_seed(0)
    network, results = ParallelTracker(PAPER), RESULTS / "gpu_paper.json"
    with TemporaryDirectory() as folder:
        checkpoint, model = Path(folder, "paper.safetensors"), Path(folder, "model")
        Checkpoint(network).save(checkpoint)
        export_model(checkpoint, model, (FP32, FP16))
        # Its weights are random. In this mode a frame is one look, whatever that finds.
        cases = "--parts python node --sizes 720p --targets usual --states tracking --formats bgr8"
        bench(cases, results, "--mode=paper", f"--model={model}")
    # The PyTorch that pip gives a Jetson cannot use its GPU.
    eager = eager_ms(network, "cuda") if torch.cuda.is_available() else None
    print(f"paper in eager PyTorch FP32: {eager:.2f} ms" if eager else "PyTorch finds no GPU")
    for row in json.loads(results.read_text())["results"]:
        if row["interface"] == "node":
            print(f"{row['engine']}: {row['boxes_hz']:.1f} boxes a second; 25 are required")
        elif eager and row["stages"]:
            print(f"{row['engine']}: {eager / row['median_ms']:.1f} times as fast; the aim is 5")


if __name__ == "__main__":
    with reported_errors("gpu_benchmark"):
        print(f"Benchmarking on {Gpu().name}")
        compare()
