"""The tracking thread, which runs while the node is active."""

import logging
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.clock import Clock
from std_msgs.msg import Header

from parallel_tracker.box import Box
from parallel_tracker.camera.decoding import view_message
from parallel_tracker.camera.frames import Frame, image_size, stamp_ns
from parallel_tracker.camera.lens import is_calibrated, ray_from_fov, ray_from_info
from parallel_tracker.errors import EngineError, FrameError, LensError
from parallel_tracker.live.engine_keeper import EngineKeeper
from parallel_tracker.live.faults import Faults
from parallel_tracker.live.feed import FeedWatch
from parallel_tracker.live.follower import Follower, Sighting
from parallel_tracker.live.mailbox import Mailbox
from parallel_tracker.live.meter import Meter
from parallel_tracker.settings import LIVE_SETTINGS
from parallel_tracker_ros.node.camera import Camera
from parallel_tracker_ros.node.debug_image import DebugImage
from parallel_tracker_ros.node.outputs import Outputs
from parallel_tracker_ros.node.parameters import Parameters
from parallel_tracker_ros.node.targets import Targets

# How often the box says LOST while there are no images, and how often that is looked into.
HEARTBEAT_S = 0.5
POLL_S = 0.05


class Wiring(NamedTuple):
    """The parts that last as long as the node."""

    parameters: Parameters
    outputs: Outputs
    targets: Targets
    debug: DebugImage
    faults: Faults
    clock: Clock


class _Arrival(NamedTuple):
    message: Any
    number: int
    time: float


class Worker:
    def __init__(
        self,
        wiring: Wiring,
        keeper: EngineKeeper,
        follower: Follower,
        open_camera: Callable[[Callable[[Any], None]], Camera],
    ) -> None:
        self._wiring, self._keeper, self.follower = wiring, keeper, follower
        self.images: Mailbox[_Arrival] = Mailbox()
        self.meter = Meter(time.monotonic())
        self.sighting = follower.blind()
        """The last that was published."""
        self._feed = FeedWatch(wiring.faults)
        self._frame_id, self._frame_size = "", (0, 0)
        self._last_frame_at: float | None = None
        self._last_heartbeat_at = self._last_look_at = 0.0
        self._has_been_blind = False
        self.camera = open_camera(self._receive)

    def run(self) -> None:
        """Track until `images` is closed."""
        while not self.images.is_closed:
            self._keeper.hand_over()
            if arrival := self.images.take(POLL_S):
                self.meter.taken(time.monotonic(), arrival.number)
                self._process(arrival)
                self._wiring.outputs.done(arrival.message.header)
            self._beat_if_blind()

    def _receive(self, message: Any) -> None:
        now = time.monotonic()
        self.images.put(_Arrival(message, self.meter.arrived(now, stamp_ns(message.header)), now))

    def _process(self, arrival: _Arrival) -> None:
        _, outputs, targets, debug, faults, _ = self._wiring
        header = arrival.message.header
        try:
            frame = Frame(view_message(arrival.message), stamp_ns(header))
        except FrameError as error:
            self.meter.refused += 1
            faults.report(f"refused an image: {error}", logging.ERROR)
            return
        self._frame_id, self._frame_size = header.frame_id, image_size(frame.image)
        targets.before(header, frame)
        unchanged_s = self._feed.check(frame, arrival.message.data, arrival.time)

        start = time.monotonic()
        sighting = self.sighting = self._sight(frame, unchanged_s)
        update_s = time.monotonic() - start
        outputs.box(header, self._frame_size, sighting)
        self._last_frame_at = time.monotonic()
        self.meter.answered(arrival.time, update_s, self._last_frame_at)

        if sighting.result is not None and sighting.is_tracking:
            self._publish_bearing(header, sighting.result.box)
        outputs.detections(header, sighting)
        debug.offer(header, frame.image, sighting.result, self.follower.tracker.templates())

    def _sight(self, frame: Frame, unchanged_s: float) -> Sighting:
        parameters, faults = self._wiring.parameters, self._wiring.faults
        now = time.monotonic()
        if 0 < parameters["frozen_timeout"] < unchanged_s:
            faults.report("the feed is frozen: the camera or its driver has hung", logging.ERROR)
            self._has_been_blind, self._last_look_at = True, now - unchanged_s
            return self.follower.blind()
        self.follower.tracker.change_settings(**{name: parameters[name] for name in LIVE_SETTINGS})
        if self._has_been_blind:
            self.follower.tracker.mark_unseen(now - self._last_look_at)
        self._has_been_blind, self._last_look_at = False, now
        try:
            sighting = self.follower.process(frame)
        except EngineError as error:
            faults.report(str(error), logging.ERROR)
            self._keeper.note_outcome(has_failed=True)
            return self.follower.blind()
        self._keeper.note_outcome(has_failed=False)
        return sighting

    def _publish_bearing(self, header: Header, box: Box) -> None:
        parameters, outputs, _, _, faults, _ = self._wiring
        info, size = self.camera.info, self._frame_size
        try:
            if is_calibrated(info):
                ray = ray_from_info(box.centre, size, info, self.camera.is_rectified)
            elif parameters["horizontal_fov"]:
                ray = ray_from_fov(box.centre, size, parameters["horizontal_fov"])
            else:
                raise LensError("there is no calibrated camera_info, nor a horizontal_fov")
        except LensError as error:
            if outputs.wants_bearing:
                faults.report(f"no bearing: {error}")
        else:
            outputs.bearing(header, ray)

    def _beat_if_blind(self) -> None:
        """A consumer must not go on steering by the last box of a camera that has stopped."""
        now, timeout_s = time.monotonic(), self._wiring.parameters["image_timeout"]
        if self._last_frame_at is None or not 0 < timeout_s < now - self._last_frame_at:
            return
        if now - self._last_heartbeat_at >= HEARTBEAT_S - POLL_S / 2:
            self._has_been_blind = True
            self._last_heartbeat_at, self.sighting = now, self.follower.blind()
            header = Header(stamp=self._wiring.clock.now().to_msg(), frame_id=self._frame_id)
            self._wiring.outputs.box(header, self._frame_size, self.sighting)
            self._wiring.outputs.detections(header, self.sighting)
