"""A live session's health in words, with the likely cause of whatever is wrong."""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from parallel_tracker.live.faults import Faults
from parallel_tracker.live.meter import WINDOW_S, Reading
from parallel_tracker.live.session import Session
from parallel_tracker.live.sightings import Sightings
from parallel_tracker.result import State

REPORT_PERIOD_S = 1.0
# A camera that starts with the session needs this long, and its silence until then is not logged.
START_GRACE_S = 3.0
# An `image_timeout` of 0 keeps the boxes quiet about a stall, but it is reported after this long.
STALL_WITHOUT_TIMEOUT_S = 3.0
# A frame lost now and then does no harm.
MAX_LOST_SHARE = 0.1
# A camera has slowed down when its rate is under this share of its median over the last minute.
SLOWED_SHARE, RATES_KEPT = 0.5, 60
# The rate of a slow camera is taken over this many of its periods.
WINDOW_PERIODS = 3.5


class Report(NamedTuple):
    """How a session is doing."""

    level: int
    """As in `logging`. INFO means that all is well."""
    message: str
    values: dict[str, object]


class Health:
    """Reports on a session. Call `report` once every `REPORT_PERIOD_S`."""

    def __init__(self, session: Session, explain_silence: Callable[[], str], drop_fix: str) -> None:
        """The last two say why no images come, and what cures frames being lost on the way."""
        self._session, self._explain_silence, self._drop_fix = session, explain_silence, drop_fix
        self._rates: deque[float] = deque(maxlen=RATES_KEPT)
        self._logged = Faults()

    def report(self) -> Report:
        session, now = self._session, time.monotonic()
        meter, watchdog, sightings = session.meter, session.watchdog, session.sightings
        timeout_s = session.settings["image_timeout"] or STALL_WITHOUT_TIMEOUT_S
        busy_s = now - (watchdog.busy_since or now)
        if watchdog.is_too_long(busy_s, timeout_s):
            session.faults.report(
                f"the engine has hung: it has been on one image for {busy_s:.0f} s", logging.ERROR
            )
        reading = meter.read(now, max(WINDOW_S, WINDOW_PERIODS * watchdog.period_s))
        faults = session.faults.since(now - WINDOW_S - watchdog.period_s)
        last = meter.last_arrival
        is_silent = last is None or watchdog.is_too_long(now - last, timeout_s)
        flow = [self._explain_silence()] if is_silent else self._flow_problems(reading)
        # A replay in lockstep sets no timeout, and has no pace to keep.
        if session.settings["image_timeout"] and now - meter.started > START_GRACE_S:
            for problem in flow:
                self._logged.report(problem)
        problems = [fault.text for fault in faults] + flow
        if not (is_silent or any(fault.level >= logging.ERROR for fault in faults)):
            problems += _lost_targets(sightings)
        level = max(
            [logging.WARNING if problems else logging.INFO, *(fault.level for fault in faults)]
        )
        state = "IDLE" if sightings.primary is None else sightings.primary.state.name
        figures = {"input_rate_hz": reading.input_hz, "output_rate_hz": reading.output_hz}
        values = {
            "engine": session.keeper.description,
            "search_size": session.keeper.tracker.engine.search_size,
            "state": state,
            "track_id": sightings.primary_id,
            "targets": ", ".join(f"{n} {each.state.name}" for n, each in sightings.results.items()),
            **{name: f"{value:.2f}" for name, value in (figures | reading.timings_ms).items()},
            "received_frames": meter.received,
            "skipped_frames": meter.skipped,
            "refused_frames": meter.refused,
        }
        return Report(level, "; ".join(problems) or state, values)

    def _flow_problems(self, reading: Reading) -> list[str]:
        problems = []
        if self._session.meter.received > 2:
            self._rates.append(reading.input_hz)
            least_hz = max(self._session.settings["min_rate"], SLOWED_SHARE * median(self._rates))
            if reading.input_hz < least_hz:
                problems.append(
                    f"low rate of {reading.input_hz:.1f} Hz: the camera is slow, perhaps from a "
                    "long exposure, or its link is"
                )
        if reading.missing_share > MAX_LOST_SHARE:
            problems.append(
                f"{reading.missing_share:.0%} of frames are dropped before the node: "
                f"{self._drop_fix}"
            )
        if reading.skipped_share > MAX_LOST_SHARE:
            problems.append(
                f"{reading.skipped_share:.0%} of frames are skipped: the tracker is slower than "
                "the camera"
            )
        return problems


def _lost_targets(sightings: Sightings) -> list[str]:
    names = (
        "the target" if track_id == sightings.primary_id else f"track {track_id}"
        for track_id, result in sightings.results.items()
        if result.state is State.LOST
    )
    return [f"{name} is lost: it is hidden, out of view or much changed" for name in names]
