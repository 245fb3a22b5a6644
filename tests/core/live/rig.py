"""A real session on one thread, with a clock that the test moves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from parallel_tracker import Box, State
from parallel_tracker.camera.frames import Frame, Image, Picture
from parallel_tracker.live.engine_keeper import EngineKeeper
from parallel_tracker.live.faults import Faults
from parallel_tracker.live.health import Health
from parallel_tracker.live.session import Session, Shot
from parallel_tracker.live.settings import STREAM_SETTINGS
from parallel_tracker.live.sightings import Event, Sightings
from parallel_tracker.live.watchdog import WATCH_PERIOD_S
from parallel_tracker.model.graphs import Tensors
from parallel_tracker.settings import SETTINGS

DEFAULTS = {name: setting.default for name, setting in SETTINGS.items()} | {"engine": "cpu"}


class Rig:
    def __init__(self) -> None:
        self.now = 100.0
        self.settings = DEFAULTS | {name: each.default for name, each in STREAM_SETTINGS.items()}
        self.initial_box: Box | None = None
        self.events: list[Event] = []
        self.published: list[Sightings] = []
        self.beats: list[Sightings] = []

    def start(self) -> None:
        keeper, ids = EngineKeeper(DEFAULTS), count(1)
        self.session = Session(
            keeper, self.settings, self, Faults(), lambda: next(ids), lambda: self.initial_box
        )
        self.picker, self.targets = self.session.picker, self.session.targets
        self.health = Health(self.session, lambda: "no images", "mend the link")

    def show(self, frame: Frame | Picture, after_s: float = 1 / 30) -> Sightings:
        """Let time pass, and track an image. One without a stamp gets the clock's."""
        self.wait(after_s)
        frame = frame if isinstance(frame, Frame) else Frame(frame, int(1e9 * self.now))
        self.session.offer(Shot(frame.stamp_ns, frame.frame_id, lambda: frame.image))
        self.session.step()
        return self.published[-1]

    def state(self, frame: Frame | Picture, after_s: float = 1 / 30) -> State:
        return self.show(frame, after_s).primary.state

    def wait(self, seconds: float) -> None:
        end = self.now + seconds
        while self.now < end:
            self.now = min(self.now + WATCH_PERIOD_S, end)
            self.session.watch()

    @contextmanager
    def during_run(self, number: int, action: Callable[[], object]) -> Iterator[None]:
        """Call `action` inside one run of the engine, counted from 0."""
        engine, runs = self.session.keeper.tracker.engine, count()
        real = engine.run

        def run(graph: str, tensors: Tensors) -> Tensors:
            if next(runs) == number:
                action()
            return real(graph, tensors)

        engine.run = run
        yield
        engine.run = real
        assert next(runs) > number

    def monotonic(self) -> float:
        return self.now

    def on_event(self, event: Event) -> None:
        self.events.append(event)

    def on_sightings(self, frame: Frame, sightings: Sightings, templates: list[Image]) -> None:
        self.published.append(sightings)

    def on_heartbeat(self, last_frame: Frame, sightings: Sightings) -> None:
        self.beats.append(sightings)

    def on_done(self, shot: Shot) -> None:
        pass
