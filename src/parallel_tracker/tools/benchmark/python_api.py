"""`Tracker.update()` by stage, taking turns with OpenCV's trackers."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import Any

from parallel_tracker.camera.frames import Image
from parallel_tracker.tools.benchmark.rows import TOTAL, Row, Timing
from parallel_tracker.tools.benchmark.scenes import Scene
from parallel_tracker.tools.benchmark.timing import TURN_FRAMES, TimedEngine
from parallel_tracker.tools.evaluation.peers import Peer
from parallel_tracker.tracker import Tracker
from parallel_tracker.tracking.clock import DEFAULT_PERIOD_S

# A slow tracker stops early, after about this long for each frame that was asked for.
BUDGET_PER_FRAME_S = 0.02


class _Run:
    """One tracker going round the scene."""

    def __init__(
        self, scene: Scene, update: Callable[[Image], Any], spent: dict[str, float]
    ) -> None:
        self._images, self._update, self._spent = cycle(scene.timed(scene.images)), update, spent
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.results: list[Any] = []
        self.cpu_s = 0.0

    def lead_in(self, frames: int) -> None:
        for image in islice(self._images, frames):
            self._update(image)

    def take_turn(self, frames: int) -> None:
        cpu_start = time.process_time()
        for image in islice(self._images, frames):
            self._spent.update(dict.fromkeys(self._spent, 0.0))
            start = time.perf_counter()
            self.results.append(self._update(image))
            total = time.perf_counter() - start
            rest = {"rest": total - sum(self._spent.values())} if self._spent else {}
            for stage, seconds in {TOTAL: total, **self._spent, **rest}.items():
                self.seconds[stage].append(seconds)
        self.cpu_s += time.process_time() - cpu_start

    def row(self, engine: str, scene: Scene, share: float | None) -> Row:
        totals = self.seconds[TOTAL]
        figures = {"mean_ms": 1e3 * sum(totals) / len(totals), "cores": self.cpu_s / sum(totals)}
        stages = {stage: Timing.of(seconds) for stage, seconds in self.seconds.items()}
        return Row("python", engine, scene.case, stages, share, figures)


def measure(
    scene: Scene, settings: dict[str, Any], frames: int, peers: dict[str, Callable[[], Peer]]
) -> Iterator[Row]:
    tracker = Tracker(**settings)
    timed = TimedEngine(tracker.engine)
    tracker.use_engine(timed)
    tracker.init(scene.images[0], scene.box)
    ours = _Run(scene, tracker.update, timed.spent)
    ours.lead_in(scene.lead_in_frames(1 / DEFAULT_PERIOD_S))
    theirs = {}
    # No peer searches for a target that it has lost.
    for name, make in peers.items() if scene.case.state == "tracking" else ():
        peer = make()
        peer.init(scene.images[0], scene.box)
        theirs[name] = _Run(scene, peer.update, {})
        theirs[name].lead_in(1)

    for done in range(0, frames, TURN_FRAMES):
        for run in (ours, *theirs.values()):
            if not done or sum(run.seconds[TOTAL]) < frames * BUDGET_PER_FRAME_S:
                run.take_turn(min(TURN_FRAMES, frames - done))
    engine = f"{timed.name} {timed.precision}"
    yield ours.row(engine, scene, scene.share_as_meant(ours.results))
    for name, run in theirs.items():
        yield run.row(name, scene, None)
