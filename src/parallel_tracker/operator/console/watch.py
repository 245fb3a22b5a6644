"""A live tracker as the page knows it: by its images, boxes and health reports."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from parallel_tracker.camera.frames import Picture
from parallel_tracker.operator.console.desk import Alarm, Show, Status, View
from parallel_tracker.result import Result, State

# Images or boxes have stopped after this long. A camera of 1 Hz stays under it.
SILENT_S = 1.5
# Reports come once a second, and a new subscription can take as long as this to be matched.
REPORTS_SILENT_S = FIRST_MESSAGE_S = 3.5
# Once no image has met its boxes for `SILENT_S`, the video goes on without waiting for them. It
# then shows the newest boxes, if they are no older than this.
FRESH_S = 0.7
# Images that wait for their boxes take no more than this, which is eight raw frames of 4K.
MAX_WAITING_BYTES = 200 * 10**6
# The part whose reports show that the tracker is alive. Others, such as bridges, can only warn.
TRACKING_PART = "tracking"
# The label and the wording of each figure of a report that an operator has a use for.
FIGURES = {
    "input_rate_hz": ("Camera", "{:.0f} frames/s"),
    "output_rate_hz": ("Tracker", "{:.0f} frames/s"),
    "latency_median_ms": ("From image to box", "{:.0f} ms"),
}


class Arrival(NamedTuple):
    """An image from the camera. Each `time` in this module is a `time.monotonic()`."""

    decode: Callable[[], Picture]
    stamp_ns: int
    nbytes: int
    time: float


class Boxes(NamedTuple):
    """What the tracker found in one image."""

    results: Mapping[int, Result]
    primary_id: int
    stamp_ns: int
    time: float


class Report(NamedTuple):
    """The health of one part of the tracker. `problem` is empty when all is well."""

    problem: str
    is_error: bool
    values: Mapping[str, str]
    time: float


_NO_BOXES = Boxes({}, 0, -1, -math.inf)


class Watch:
    """Pairs each image with its own boxes, and notices what has stopped.

    One thread gives it what arrives, and any may ask for the `status`.
    """

    def __init__(self, tracker_name: str, show: Show) -> None:
        """`tracker_name` starts a sentence, as "The node /tracker" does."""
        self._tracker_name, self._show = tracker_name, show
        self._reports: dict[str, Report] = {}
        self._images: deque[Arrival] = deque()
        self._boxes = _NO_BOXES
        self._image_at = self._paired_at = self._shown_image_at = -math.inf
        self._listening_since = self._images_since = math.inf

    def listen(self, now: float) -> None:
        """Images and boxes are expected from now on."""
        self._listening_since = self._paired_at = now

    def rest(self) -> None:
        """None are expected, and the next viewer must not be shown the old ones."""
        self._listening_since = self._images_since = math.inf
        self._boxes, self._image_at = _NO_BOXES, -math.inf
        self._images.clear()
        self._show(None)

    def on_image(self, image: Arrival) -> None:
        images, boxes = self._images, self._boxes
        if image.time - self._image_at > SILENT_S:
            self._images_since = image.time
        self._image_at = image.time
        images.append(image)
        while len(images) > 1 and (
            image.time - images[0].time > SILENT_S
            or sum(each.nbytes for each in images) > MAX_WAITING_BYTES
        ):
            images.popleft()
        is_fresh = image.time - boxes.time < FRESH_S
        if is_fresh and boxes.stamp_ns == image.stamp_ns:
            self._pair(image, boxes)
        elif min(image.time - self._paired_at, image.time - self._images_since) > SILENT_S:
            self._show_in_order(image, boxes if is_fresh else _NO_BOXES)

    def on_boxes(self, boxes: Boxes) -> None:
        self._boxes = boxes
        for image in reversed(self._images):
            if image.stamp_ns == boxes.stamp_ns:
                self._pair(image, boxes)
                break

    def on_report(self, part: str, report: Report) -> None:
        # A new dict, because `status` may be reading the old one.
        self._reports = {**self._reports, part: report}

    def status(self, now: float) -> Status:
        boxes = self._boxes
        reports = {
            k: each for k, each in self._reports.items() if now - each.time < REPORTS_SILENT_S
        }
        own = reports.get(TRACKING_PART)
        alarm = self._alarm(now, boxes, own)
        problems = [
            each.problem if each is own else f"{part}: {each.problem}"
            for part, each in reports.items()
            if each.problem
        ]
        return Status(
            boxes.results,
            boxes.primary_id,
            alarm=alarm,
            warnings=[each for each in problems if alarm is None or each != alarm.detail],
            figures=_figures(own.values if own else {}),
        )

    def _pair(self, image: Arrival, boxes: Boxes) -> None:
        while self._images.popleft() is not image:
            pass
        self._paired_at = max(image.time, boxes.time)
        self._show_in_order(image, boxes)

    def _show_in_order(self, image: Arrival, boxes: Boxes) -> None:
        """Late boxes must not take the video back to an image that it has gone past."""
        if image.time >= self._shown_image_at:
            self._shown_image_at = image.time
            self._show(View(image.decode, image.stamp_ns, boxes.results, boxes.primary_id))

    def _alarm(self, now: float, boxes: Boxes, report: Report | None) -> Alarm | None:
        name = self._tracker_name
        if report is None and now - boxes.time > SILENT_S:
            if TRACKING_PART in self._reports or boxes is not _NO_BOXES:
                return Alarm("Tracker has stopped", f"{name} has fallen silent.")
            return Alarm("No tracker", f"{name} has not been heard from yet.")
        is_settled = now - self._listening_since > FIRST_MESSAGE_S
        silent_s = now - self._image_at
        if math.isinf(silent_s) and is_settled:
            return Alarm("No video", "No image has arrived from the camera.")
        if SILENT_S < silent_s < math.inf:
            return Alarm("Camera has stopped", f"The last image came {silent_s:.0f} s ago.")
        is_tracking = any(each.state is State.TRACKING for each in boxes.results.values())
        if report is not None and report.is_error and not is_tracking:
            return Alarm("Tracking has stopped", report.problem)
        is_expected = is_settled or boxes is not _NO_BOXES
        if is_expected and self._image_at - max(boxes.time, self._images_since) > SILENT_S:
            return Alarm("Tracker is not answering", "Images arrive, but it gives no boxes.")
        return None


def _figures(values: Mapping[str, str]) -> dict[str, str]:
    figures = {
        label: wording.format(float(values[name]))
        for name, (label, wording) in FIGURES.items()
        if name in values
    }
    return figures | ({"Engine": values["engine"]} if "engine" in values else {})
