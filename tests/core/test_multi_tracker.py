from collections import Counter

import numpy as np
import pytest

from parallel_tracker import Box, MultiTracker, State, Tracker, TrackerError
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import EngineError
from parallel_tracker.model.engines.onnx_runtime import OnnxRuntimeEngine
from parallel_tracker.model.folder import Model
from parallel_tracker.model.graphs import DENSE, NEAR, TEMPLATES, Tensors


@pytest.fixture(scope="module")
def pair(frames: list[Frame], box: Box) -> tuple[list[Frame], list[Box]]:
    """The flight above a copy of it in other colours, and the car in each."""
    stacked = [f._replace(image=np.vstack([f.image, f.image[..., ::-1]])) for f in frames]
    return stacked, [box, box.shifted(0, frames[0].image.shape[0])]


class Watched(OnnxRuntimeEngine):
    """Counts its runs, and how often each template was encoded."""

    def __init__(self) -> None:
        super().__init__(Model.load(), DENSE)
        self.runs: Counter[object] = Counter()
        self.is_broken = False

    def run(self, graph: str, tensors: Tensors) -> Tensors:
        self.runs[(graph, tensors[graph].tobytes()) if graph in TEMPLATES else graph] += 1
        outputs = super().run(graph, tensors)
        return (
            {name: each * np.nan for name, each in outputs.items()} if self.is_broken else outputs
        )


def test_targets_on_one_engine_get_the_results_and_the_cost_of_separate_trackers(
    pair: tuple[list[Frame], list[Box]],
) -> None:
    frames, boxes = pair
    # The lens is covered for long enough that the search takes turns with its templates.
    covered = [frames[-1]._replace(image=frames[0].image // 255)] * 70
    frames = [Frame(f.image, n * 10**9 // 30) for n, f in enumerate(frames + covered)]
    alone = [Watched(), Watched()]
    expected = [
        [result for _, result in Tracker(engine=engine).follow(frames, box)][1:]
        for engine, box in zip(alone, boxes, strict=True)
    ]
    trackers = MultiTracker(engine=(shared := Watched()))
    assert [trackers.add(frames[0].image, box, 0.0) for box in boxes] == [1, 2]
    found = [trackers.update(frame.image, frame.stamp) for frame in frames[1:]]
    assert [[each[track_id] for each in found] for track_id in (1, 2)] == expected
    assert {each.state for each in found[20].values()} == {State.TRACKING}
    assert shared.runs == alone[0].runs + alone[1].runs
    assert {count for key, count in shared.runs.items() if key not in (DENSE, NEAR)} == {1}


def test_two_trackers_can_take_turns_on_one_engine(pair: tuple[list[Frame], list[Box]]) -> None:
    frames, boxes = pair
    engine = Tracker().engine
    in_turns = zip(*(Tracker(engine=engine).follow(frames, box) for box in boxes), strict=True)
    apart = zip(*(Tracker().follow(frames, box) for box in boxes), strict=True)
    assert [[r for _, r in each] for each in in_turns] == [[r for _, r in each] for each in apart]


def test_no_two_tracks_claim_one_object(frames: list[Frame], box: Box) -> None:
    """Of two identical cars, one leaves. Its track must not settle on the other."""
    trackers, height = MultiTracker(), frames[0].image.shape[0]
    twins = np.vstack([frames[0].image] * 2)
    stays, _, _ = (trackers.add(twins, each) for each in (box, box.shifted(0, height), box))
    twins[height:] = 114
    for _ in range(80):
        results = trackers.update(twins)
        assert [n for n, each in results.items() if each.state is State.TRACKING] == [stays]


def test_ids_are_not_reused_and_a_refusal_changes_nothing(frames: list[Frame], box: Box) -> None:
    trackers, image = MultiTracker(), frames[0].image
    assert trackers.update(image) == {}
    trackers.remove(trackers.add(image, box))
    with pytest.raises(TrackerError, match="outside"):
        trackers.add(image, (900, 0, 10, 10))
    with pytest.raises(TrackerError, match="there is no track 1"):
        trackers.remove(1)
    assert trackers.add(image, box) == 2
    assert list(trackers.update(image)) == [2]


def test_a_track_added_on_an_older_frame_catches_up_alone(
    pair: tuple[list[Frame], list[Box]],
) -> None:
    frames, (one, other) = pair
    trackers = MultiTracker()
    trackers.add(frames[0].image, one, frames[0].stamp)
    *_, before = (trackers.update(frame.image, frame.stamp) for frame in frames[1:6])
    late = trackers.add(frames[0].image, other, frames[0].stamp)
    for frame in frames[1:6]:
        trackers.catch_up(late, frame.image, frame.stamp)
    *_, (_, expected) = Tracker().follow(frames[:6], other)
    assert trackers.results == {**before, late: expected}


def test_a_failed_frame_counts_as_unseen_and_leaves_nothing_behind(
    frames: list[Frame], box: Box
) -> None:
    trackers = MultiTracker(engine=(engine := Watched()))
    trackers.add(frames[0].image, box)
    engine.is_broken = True
    with pytest.raises(EngineError, match="not finite"):
        trackers.update(frames[1].image)
    assert trackers.results[1].state is State.COASTING
    engine.is_broken = False
    assert trackers.update(frames[1].image)[1].state is State.TRACKING
