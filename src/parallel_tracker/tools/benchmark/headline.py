"""Whole flights through `Tracker.update()`, taking turns with TrackerNano on the same frames."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice
from statistics import fmean

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.result import State
from parallel_tracker.tools.benchmark.footage import labelled_images
from parallel_tracker.tools.benchmark.job import Job
from parallel_tracker.tools.benchmark.rows import Row, times_as_long
from parallel_tracker.tools.benchmark.scenes import REAL, SIZES, Case, Scene
from parallel_tracker.tools.benchmark.timing import TURN_FRAMES, Stopwatch, TimedEngine
from parallel_tracker.tools.evaluation.peers import NANO
from parallel_tracker.tools.generated.flight import FRAME_COUNT, RATE_HZ, GeneratedFlight
from parallel_tracker.tracker import Tracker

# Unless a number is asked for, the sequences share this many frames, which take half a minute.
ALL_FRAMES = 4000
# A track works harder in its first second, which must not be most of what is timed.
MIN_SEQUENCE_FRAMES = 100


def measure(scene: Scene, job: Job) -> Iterator[Row]:
    """Times every frame after each flight's first, stamped at 30 Hz whatever its own rate."""
    size, footage, engine = scene.case.size, job.footage, TimedEngine(job.engine)
    tracker = Tracker(**job.settings_with(engine))
    nano = job.peers[NANO]() if NANO in job.peers else None
    ours, theirs = Stopwatch(engine), Stopwatch()
    our_overlaps, their_overlaps, states = [], [], []
    frames = job.frames or max(ALL_FRAMES // max(len(footage), 1), MIN_SEQUENCE_FRAMES)
    flights = [labelled_images(each, SIZES[size]) for each in footage] or [_generated(size)]
    while flights:
        # A flight that is let go closes its video.
        flight = enumerate(islice(flights.pop(0), 1 + frames))
        _, (first, box) = next(flight)
        tracker.init(first, box, 0.0)
        if nano:
            nano.init(first, box)
        while turn := list(islice(flight, TURN_FRAMES)):
            for index, (image, label) in turn:
                result = ours.time(tracker.update, image, index / RATE_HZ)
                states.append(result.state)
                our_overlaps += _overlaps(result.box, label)
            if nano:
                for _, (image, label) in turn:
                    their_overlaps += _overlaps(theirs.time(nano.update, image), label)

    case = Case(size, REAL if footage else "usual")
    figures = {"frames": len(states), "mean_iou": _mean(our_overlaps)}
    if nano:
        figures["mean_to_nano"], figures["p99_to_nano"] = times_as_long(ours.stages, theirs.stages)
    share = states.count(State.TRACKING) / len(states)
    yield Row("python", job.engine_name, case, ours.stages, share, figures)
    if nano:
        yield Row("python", NANO, case, theirs.stages, None, {"mean_iou": _mean(their_overlaps)})


def _generated(size: str) -> Iterator[tuple[Image, Box]]:
    flight = GeneratedFlight(*SIZES[size])
    return ((flight.frame(index).image[:, :], flight.box(index)) for index in range(FRAME_COUNT))


def _overlaps(box: Box, label: Box) -> list[float]:
    """The IoU, or nothing for a frame without the target."""
    return [] if math.isnan(label.width) else [box.overlap(label)]


def _mean(overlaps: list[float]) -> float:
    return round(fmean(overlaps or [0]), 3)
