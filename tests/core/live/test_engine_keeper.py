import time
from collections.abc import Callable
from dataclasses import replace

import pytest

from parallel_tracker import Box, State
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import SettingError
from parallel_tracker.live.engine_keeper import MAX_FAILURES, EngineKeeper
from parallel_tracker.model.engines import Engine
from parallel_tracker.model.engines.choice import choose_engine
from parallel_tracker.model.engines.onnx_runtime import OnnxRuntimeEngine
from parallel_tracker.model.folder import FP16, Model
from parallel_tracker.model.graphs import DENSE
from tests.core.live.rig import DEFAULTS


def test_a_gpu_that_was_asked_for_by_name_and_keeps_failing_ends_the_process() -> None:
    keeper = EngineKeeper(DEFAULTS)
    keeper.tracker.engine.name = "gpu"
    for has_failed in [True] * (MAX_FAILURES - 1) + [False] + [True] * (MAX_FAILURES - 1):
        keeper.note_outcome(has_failed)
    assert keeper.description == "gpu fp32"
    with pytest.raises(RuntimeError, match="keeps failing"):
        keeper.note_outcome(has_failed=True)


@pytest.mark.parametrize(("search_size", "sizes"), [(0, [160, 320, 160]), (320, [320] * 3)])
def test_tracking_goes_on_from_engine_to_engine_and_the_search_size_follows(
    search_size: int, sizes: list[int], frames: list[Frame], box: Box
) -> None:
    keeper = EngineKeeper(DEFAULTS | {"engine": "auto", "search_size": search_size})
    if keeper.description != "cpu fp32":
        pytest.skip("needs a machine with no GPU")
    tracker, model, seen = keeper.tracker, Model.load(), []
    track_id = tracker.add(frames[0].image, box)

    def track() -> None:
        assert tracker.update(frames[0].image)[track_id].state is State.TRACKING
        seen.append(tracker.engine.search_size)

    def change_to(open_engine: Callable[[], Engine]) -> None:
        keeper.prepare(open_engine)
        assert keeper.description == "cpu fp32, building tensorrt"
        track()
        while "building" in keeper.description:
            time.sleep(0.01)
            keeper.hand_over()

    # The GPU's graphs at the GPU's size, run on the CPU.
    gpu_size = replace(model, gpu_search_size=320).search_size(search_size, on_gpu=True)
    change_to(lambda: OnnxRuntimeEngine(model, DENSE, gpu_size, precision=FP16))
    assert keeper.description == "cpu fp16"
    track()
    tracker.engine.name = "gpu"
    keeper.note_outcome(has_failed=True)
    with pytest.raises(SettingError):
        change_to(lambda: choose_engine("abacus", model, DENSE, 0, 1))
    assert seen == sizes
