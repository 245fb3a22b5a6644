"""`update()` and `select()` in this process, on the messages that a camera would send."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from types import SimpleNamespace
from typing import Any

from parallel_tracker.camera.decoding import view_message
from parallel_tracker.errors import NoObjectError
from parallel_tracker.tools.benchmark.job import Job
from parallel_tracker.tools.benchmark.rows import PROCESSOR, Row, times_as_long
from parallel_tracker.tools.benchmark.scenes import BGR, Scene
from parallel_tracker.tools.benchmark.timing import TURN_FRAMES, Stopwatch, TimedEngine
from parallel_tracker.tracker import MultiTracker
from parallel_tracker.tracking.clock import DEFAULT_PERIOD_S

# Two seconds at 30 Hz, which take in the work that a track does only now and then.
FRAMES = 64
# A slow peer stops early, after about this long for each frame that was asked for.
PEER_BUDGET_PER_FRAME_S = 0.005
# `select` takes about as long as this many frames, so it is timed that much less often.
FRAMES_PER_SELECT = 8
# A box that is drawn by hand is about this much too large.
ROUGHNESS = 1.4


class _Run:
    """One tracker going round the scene."""

    def __init__(
        self, inputs: Sequence[Any], update: Callable[[Any], Any], watch: Stopwatch, lead_in: int
    ) -> None:
        self._inputs, self._update, self.watch = cycle(inputs), update, watch
        self.answers: list[Any] = []
        self._spent_s = 0.0
        for each in islice(self._inputs, lead_in):
            update(each)

    def take_turn(self, frames: int, budget_s: float = math.inf) -> None:
        """Stops early once all of its turns together have taken `budget_s`."""
        for _ in range(frames):
            if self._spent_s < budget_s:
                self.answers.append(self.watch.time(self._update, next(self._inputs)))
                self._spent_s += self.watch.seconds[PROCESSOR][-1]


def measure(scene: Scene, job: Job) -> Iterator[Row]:
    """A row for each format. Any other than `bgr8` takes turns with that, and is compared to it."""
    frames = job.frames or FRAMES
    plain = _ours(scene, job, BGR)
    # No peer searches for a target that it has lost, or follows several.
    has_peers = scene.case.state == "tracking" and len(scene.boxes) == 1
    for name in job.formats:
        if name == BGR:
            ours, others = plain, _peers(scene, job) if has_peers else {}
        else:
            ours, others = _ours(scene, job, name), {BGR: plain}
        plain.watch.seconds.clear()
        plain.answers.clear()
        for done in range(0, frames, TURN_FRAMES):
            turn = min(TURN_FRAMES, frames - done)
            ours.take_turn(turn)
            for run in others.values():
                run.take_turn(turn, math.inf if run is plain else frames * PEER_BUDGET_PER_FRAME_S)
        stages, figures = ours.watch.stages, {}
        if others.pop(BGR, None):
            figures["mean_to_bgr8"], _ = times_as_long(stages, plain.watch.stages)
        share = scene.share_as_meant([one for each in ours.answers for one in each.values()])
        case = scene.case._replace(format=name)
        yield Row("python", job.engine_name, case, stages, share, figures)
        for peer, run in others.items():
            yield Row("python", peer, case, run.watch.stages, None, {})


def measure_select(scene: Scene, job: Job) -> Iterator[Row]:
    """A click on the target and a rough box around it. The picker always runs on the CPU."""
    tracker, box = MultiTracker(**job.settings_with(job.engine)), scene.boxes[0]

    def select(message: Any, gesture: Sequence[float]) -> float:
        """The IoU of what is picked with the target."""
        try:
            return tracker.select(view_message(message), gesture).overlap(box)
        except NoObjectError:
            return 0.0

    gestures = {"click": box.centre, "rough box": box.scaled(ROUGHNESS).moved_to(box.centre)}
    for name in job.formats:
        message = SimpleNamespace(**scene.message_fields(name)[0])
        for state, gesture in gestures.items():
            # The first call loads the picker.
            watch, overlap = Stopwatch(), select(message, gesture)
            for _ in range(0, job.frames or FRAMES, FRAMES_PER_SELECT):
                watch.time(select, message, gesture)
            case = scene.case._replace(state=state, format=name)
            yield Row("python", "picker", case, watch.stages, None, {"iou": round(overlap, 2)})


def _ours(scene: Scene, job: Job, format_name: str) -> _Run:
    engine = TimedEngine(job.engine)
    tracker = MultiTracker(**job.settings_with(engine))
    messages = [SimpleNamespace(**fields) for fields in scene.message_fields(format_name)]
    for box in scene.boxes:
        tracker.add(view_message(messages[0]), box)
    return _Run(
        scene.timed(messages),
        lambda message: tracker.update(view_message(message)),
        Stopwatch(engine),
        scene.lead_in_frames(1 / DEFAULT_PERIOD_S),
    )


def _peers(scene: Scene, job: Job) -> dict[str, _Run]:
    runs = {}
    for name, make in job.peers.items():
        peer = make()
        peer.init(scene.images[0], scene.boxes[0])
        runs[name] = _Run(scene.timed(scene.images), peer.update, Stopwatch(), lead_in=1)
    return runs
