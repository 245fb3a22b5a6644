"""The tracker node: camera images in, boxes out."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from parallel_tracker import TrackerError
from parallel_tracker.live.engine_keeper import EngineKeeper
from parallel_tracker.live.faults import Faults
from parallel_tracker.live.follower import Follower
from parallel_tracker.settings import SETTINGS
from parallel_tracker_ros import topics
from parallel_tracker_ros.node import diagnostics
from parallel_tracker_ros.node.camera import Camera
from parallel_tracker_ros.node.debug_image import DebugImage
from parallel_tracker_ros.node.outputs import Outputs
from parallel_tracker_ros.node.parameters import INITIAL_BBOX, Parameters
from parallel_tracker_ros.node.targets import Targets
from parallel_tracker_ros.node.worker import Wiring, Worker
from parallel_tracker_ros.running import log_to_ros, on_stop_signal, ros_program

MATCH_PERIOD_S = 0.1
SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE

log = logging.getLogger(__name__)


class TrackerNode(LifecycleNode):
    """Configuring loads the model. Only an active node listens to the camera or has a target."""

    def __init__(self) -> None:
        super().__init__(topics.NODE_NAME)
        log_to_ros(self)
        parameters = Parameters(self)
        debug = DebugImage(self, parameters)
        self._wiring = Wiring(
            parameters, Outputs(self), Targets(self, debug), debug, Faults(), self.get_clock()
        )
        self._threads = ThreadPoolExecutor(max_workers=2)
        self._keeper: EngineKeeper | None = None
        self._worker: Worker | None = None
        self._tracking: Future[None] | None = None
        self._targets_accepted = 0
        self._has_been_active = self._is_stopping = False
        self._failure: BaseException | None = None

        health = diagnostics.Diagnostics(self, self._wiring)
        # A steady clock, because simulated time may be paused, or not running yet.
        every = partial(self.create_timer, clock=Clock(clock_type=ClockType.STEADY_TIME))
        every(MATCH_PERIOD_S, lambda: self._worker and self._worker.camera.match())
        every(
            diagnostics.PERIOD_S,
            lambda: health.publish(self._worker, self._keeper.description if self._keeper else ""),
        )

    def run(self) -> None:
        """Serve ROS on this thread until a signal comes, or another thread fails."""
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        # No exception on a signal: one raised inside a finaliser of rclpy's would be dropped.
        on_stop_signal(lambda: setattr(self, "_is_stopping", True))
        try:
            self._start(self._wiring.debug.run)
            self._begin()
            while not (self._is_stopping or self._failure):
                try:
                    executor.spin_once()
                except rclpy_implementation.RCLError as error:
                    # rclpy raises this for a request to make a transition that is not open.
                    log.error(" ".join(str(error).split()))
        finally:
            self._wiring.debug.scenes.close()
            self._stop_tracking()
            self._threads.shutdown()
        if self._failure:
            raise self._failure

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        return _outcome_of(self._load)

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return _outcome_of(self._start_tracking)

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._stop_tracking()
        return SUCCESS

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._stop_tracking()
        self._keeper, self._wiring.parameters.is_locked = None, False
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def _begin(self) -> None:
        parameters = self._wiring.parameters
        if parameters["autostart"]:
            # Ahead of the transition, which would turn the cause of a failure into a code.
            self._load()
        if name := parameters["first_start_file"]:
            try:
                Path(name).unlink()
            except FileNotFoundError:
                log.warning("the node has been respawned, and starts without a target")
                self._has_been_active = True
        if parameters["autostart"]:
            self.trigger_configure()
            if self.trigger_activate() != SUCCESS:
                raise TrackerError("the node could not activate itself")

    def _load(self) -> None:
        parameters = self._wiring.parameters
        self._keeper = self._keeper or EngineKeeper({name: parameters[name] for name in SETTINGS})
        parameters.is_locked = True

    def _start(self, work: Callable[[], None]) -> "Future[None]":
        def note_failure(ended: "Future[None]") -> None:
            self._failure = self._failure or ended.exception()

        future = self._threads.submit(work)
        future.add_done_callback(note_failure)
        return future

    def _start_tracking(self) -> None:
        assert self._keeper is not None
        targets = self._wiring.targets
        targets.follower = follower = Follower(self._keeper.tracker, self._targets_accepted)
        if not self._has_been_active:
            targets.initial_box = self._wiring.parameters[INITIAL_BBOX]
        self._has_been_active = True
        self._worker = Worker(self._wiring, self._keeper, follower, partial(Camera, self))
        self._tracking = self._start(self._worker.run)
        preset = self._keeper.tracker.model.preset
        log.info("%s model, listening to %s", preset, self._worker.camera.topic)

    def _stop_tracking(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None and self._tracking is not None:
            worker.camera.close()
            worker.images.close()
            self._tracking.exception()
            self._targets_accepted = worker.follower.targets_accepted
        self._wiring.targets.follower = None


def _outcome_of(transition: Callable[[], None]) -> TransitionCallbackReturn:
    """rclpy would swallow an exception without a word."""
    try:
        transition()
    except Exception as error:
        log.error("%s", error if isinstance(error, TrackerError) else repr(error))
        return FAILURE
    return SUCCESS


def main() -> None:
    # OpenCV's pool spins between jobs, and gains nothing on a crop.
    cv2.setNumThreads(0)
    with ros_program("tracker_node"):
        TrackerNode().run()
