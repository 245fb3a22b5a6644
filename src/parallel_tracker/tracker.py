"""The public faces of tracking: `Tracker` for one target and `MultiTracker` for several."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from parallel_tracker.box import Box, visible_target
from parallel_tracker.camera.frames import Frame, Image, Picture
from parallel_tracker.errors import SettingError, TrackerError
from parallel_tracker.model.engines import Engine
from parallel_tracker.model.engines.choice import AUTO, choose_engine
from parallel_tracker.model.folder import Model
from parallel_tracker.model.network import Network
from parallel_tracker.model.picker import shipped_picker
from parallel_tracker.result import Result
from parallel_tracker.selection.choice import select
from parallel_tracker.settings import DEFAULT_THREADS, LIVE_SETTINGS
from parallel_tracker.tracking.loop import step
from parallel_tracker.tracking.rules import Rules
from parallel_tracker.tracking.scene import Scene
from parallel_tracker.tracking.track import Track


class _Tracking:
    """What both faces have: a network, the settings and some tracks."""

    def __init__(
        self,
        *,
        model: str | Path | Model | None = None,
        engine: str | Engine = AUTO,
        threads: int = DEFAULT_THREADS,
        search_size: int = 0,
        mode: str = Rules.mode,
        template_update_interval: int = Rules.template_update_interval,
        template_update_threshold: float = Rules.template_update_threshold,
        return_confidence: float = Rules.return_confidence,
        search_timeout: float = Rules.search_timeout,
    ) -> None:
        """`settings.py` describes the keywords. An open engine brings its own model and size."""
        self._rules = Rules(
            mode,
            template_update_interval,
            template_update_threshold,
            return_confidence,
            search_timeout,
        )
        if isinstance(engine, str):
            model = model if isinstance(model, Model) else Model.load(model)
            head = self._rules.parts.head_of(model)
            engine = choose_engine(engine, model, head, search_size, threads)
        self._network = Network(engine)
        self._tracks: dict[int, Track] = {}

    @property
    def engine(self) -> Engine:
        """It holds no target, so other trackers on the same thread may be given it too."""
        return self._network.engine

    @property
    def model(self) -> Model:
        return self._network.model

    def select(self, frame: Picture, gesture: Iterable[float]) -> Box:
        """The box of the object under a click (x, y), or in a rough box (x, y, w, h).

        It changes nothing, and any thread may call it. `NoObjectError` says that nothing is there.
        """
        return select(frame, gesture, shipped_picker())

    def use_engine(self, engine: Engine) -> None:
        """Go on with another engine of the same model. Every target is kept."""
        self._network = Network(engine)

    def change_settings(self, **settings: Any) -> None:
        """Give new values to settings that can change between frames."""
        if fixed := settings.keys() - LIVE_SETTINGS:
            raise SettingError(f"{min(fixed)} cannot change: only {', '.join(LIVE_SETTINGS)} can")
        self._rules = replace(self._rules, **settings)

    def mark_unseen(self, seconds: float) -> None:
        """Count time without frames. If the next stamp shows the same gap, it counts once."""
        for track in self._tracks.values():
            track.machine.clock.report_gap(seconds)

    def _new_track(self, frame: Picture, box: Iterable[float], stamp: float | None) -> Track:
        scene = Scene(frame)
        return Track(scene, visible_target(box, *scene.size), stamp, self._network, self._rules)

    def _step(self, tracks: Collection[Track], frame: Picture, stamp: float | None) -> None:
        step(tracks, Scene(frame), stamp, self._network, self._rules)


class Tracker(_Tracking):
    """Follows one target, from one thread at a time."""

    def init(self, frame: Picture, box: Iterable[float], stamp: float | None = None) -> Result:
        """Start on the part of `box` (x, y, w, h) inside `frame`. A refusal changes nothing."""
        self._tracks[0] = self._new_track(frame, box, stamp)
        return self._tracks[0].result

    def update(self, frame: Picture, stamp: float | None = None) -> Result:
        """Find the target in the next frame. `stamp` is its time in seconds."""
        if not self._tracks:
            raise TrackerError("there is no target: call init() before update()")
        self._step(self._tracks.values(), frame, stamp)
        return self._tracks[0].result

    def templates(self) -> list[Image]:
        """Pictures of the first, long-term and recent templates, with the box as alpha."""
        return self._tracks[0].templates.images if self._tracks else []

    def follow(
        self, frames: Iterable[Frame], box: Iterable[float]
    ) -> Iterator[tuple[Frame, Result]]:
        """`init` on the first frame and `update` on the rest."""
        for index, frame in enumerate(frames):
            image, stamp = frame.image, frame.stamp
            yield frame, self.update(image, stamp) if index else self.init(image, box, stamp)


class MultiTracker(_Tracking):
    """Follows several targets on one engine, from one thread at a time.

    No two of its tracks say TRACKING of the same object.
    """

    _last_id = 0

    def add(self, frame: Picture, box: Iterable[float], stamp: float | None = None) -> int:
        """Start on another target, as `Tracker.init` does. Its id counts from 1, never reused."""
        track = self._new_track(frame, box, stamp)
        self._last_id += 1
        self._tracks[self._last_id] = track
        return self._last_id

    def update(self, frame: Picture, stamp: float | None = None) -> dict[int, Result]:
        """Find every target in the next frame."""
        self._step(self._tracks.values(), frame, stamp)
        return self.results

    def remove(self, track_id: int) -> None:
        self._track(track_id)
        del self._tracks[track_id]

    def catch_up(self, track_id: int, frame: Picture, stamp: float | None = None) -> Result:
        """Give one track a frame that the others have had, since it was added on an older one."""
        track = self._track(track_id)
        self._step([track], frame, stamp)
        return track.result

    @property
    def results(self) -> dict[int, Result]:
        """Each track's latest, in the order that they were added."""
        return {track_id: track.result for track_id, track in self._tracks.items()}

    def templates(self, track_id: int) -> list[Image]:
        """Pictures of a track's first, long-term and recent templates, with the box as alpha."""
        return self._track(track_id).templates.images

    def _track(self, track_id: int) -> Track:
        if track_id not in self._tracks:
            raise TrackerError(f"there is no track {track_id}")
        return self._tracks[track_id]
