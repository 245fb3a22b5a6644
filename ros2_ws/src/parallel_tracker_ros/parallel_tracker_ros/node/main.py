"""The tracker node: camera images in, boxes out."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import cv2
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from parallel_tracker import TrackerError
from parallel_tracker.live.engine_keeper import EngineKeeper
from parallel_tracker.live.faults import Faults
from parallel_tracker.live.health import REPORT_PERIOD_S, Health, Report
from parallel_tracker.live.respawns import TrackIds
from parallel_tracker.live.session import Session
from parallel_tracker.live.watchdog import WATCH_PERIOD_S
from parallel_tracker.settings import SETTINGS
from parallel_tracker_ros import topics
from parallel_tracker_ros.node.bearing import Bearing
from parallel_tracker_ros.node.camera import DROP_FIX, Camera
from parallel_tracker_ros.node.debug_image import DebugImage
from parallel_tracker_ros.node.diagnostics import Diagnostics
from parallel_tracker_ros.node.outputs import Publishers
from parallel_tracker_ros.node.parameters import Parameters
from parallel_tracker_ros.node.requests import Requests
from parallel_tracker_ros.running import every, log_to_ros, on_stop_signal, ros_program

# A tracking thread that has not ended after this long is held by an engine that has hung.
STOP_TIMEOUT_S = 4.0
NOT_ACTIVE = Report(logging.WARNING, "the node is not active", {})
SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE

log = logging.getLogger(__name__)


class _Active(NamedTuple):
    """The parts that exist only while the node is active."""

    session: Session
    camera: Camera
    health: Health
    thread: Thread


class TrackerNode(LifecycleNode):
    """Wires a camera and requests for targets to a `Session`, and the session to publishers.

    Configuring loads the model. Only an active node listens to the camera or has targets.
    """

    def __init__(self) -> None:
        super().__init__(topics.NODE_NAME)
        log_to_ros(self)
        self._settings, self._faults, self._ids = Parameters(self), Faults(), TrackIds()
        self._debug = DebugImage(self, self._settings.values)
        self._bearing = Bearing(self, self._settings.values, self._faults)
        self._outputs = Publishers(self, self._bearing, self._debug)
        self._diagnostics = Diagnostics(self)
        self._requests = Requests(self, self._debug, on_clear=self._settings.take_initial_box)
        self._keeper: EngineKeeper | None = None
        self._active: _Active | None = None
        self._is_stopping = False
        self._failure: BaseException | None = None

        every(self, WATCH_PERIOD_S, self._watch)
        every(self, REPORT_PERIOD_S, self._report)

    def run(self) -> None:
        """Serve ROS on this thread until a signal comes, or another thread fails."""
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        # A signal only sets a flag, since an exception raised in one of rclpy's finalisers is lost.
        on_stop_signal(lambda: setattr(self, "_is_stopping", True))
        drawing = self._start_thread(self._debug.run)
        try:
            self._begin()
            while not (self._is_stopping or self._failure):
                try:
                    executor.spin_once()
                except rclpy_implementation.RCLError as error:
                    # rclpy raises this for a request to make a transition that is not open.
                    log.error(" ".join(str(error).split()))
            if self._failure:
                raise self._failure
        finally:
            self._deactivate()
            self._requests.close()
            self._debug.close()
            drawing.join()

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        return _outcome_of(self._load)

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return _outcome_of(self._activate)

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._deactivate()
        return SUCCESS

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._deactivate()
        self._keeper, self._settings.is_locked = None, False
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def _begin(self) -> None:
        values = self._settings.values
        if values["autostart"]:
            # Loading comes ahead of the transition, which would turn an error's cause into a code.
            self._load()
        if values["first_start_file"] and self._ids.resume(Path(values["first_start_file"])):
            log.warning("the node has been respawned, and starts without a target")
            self._settings.take_initial_box()
        if values["autostart"]:
            self.trigger_configure()
            if self.trigger_activate() != SUCCESS:
                raise TrackerError("the node could not activate itself")

    def _load(self) -> None:
        values = self._settings.values
        self._keeper = self._keeper or EngineKeeper({name: values[name] for name in SETTINGS})
        self._settings.is_locked = True

    def _activate(self) -> None:
        assert self._keeper is not None
        session = Session(
            self._keeper,
            self._settings.values,
            self._outputs,
            self._faults,
            self._ids.next,
            self._settings.take_initial_box,
        )
        camera = Camera(self, session.offer)
        health = Health(session, camera.explain_silence, DROP_FIX)
        self._requests.session, self._bearing.camera = session, camera
        self._active = _Active(session, camera, health, self._start_thread(session.run))
        log.info("%s model, listening to %s", self._keeper.tracker.model.preset, camera.topic)

    def _deactivate(self) -> None:
        active, self._active, self._requests.session = self._active, None, None
        if active is not None:
            active.camera.close()
            active.session.close()
            active.thread.join(STOP_TIMEOUT_S)
            if active.thread.is_alive():
                log.error("the engine has hung, and needs a new process")
                # An ordinary exit would free the engine under the thread that is still in it.
                os._exit(os.EX_SOFTWARE)

    def _watch(self) -> None:
        if self._active is not None:
            self._active.camera.match()
            self._active.session.watch()

    def _report(self) -> None:
        report = self._active.health.report() if self._active else NOT_ACTIVE
        self._diagnostics.publish(report, self._keeper.description if self._keeper else "")

    def _start_thread(self, work: Callable[[], None]) -> Thread:
        """Start a thread whose error ends the node."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._failure = self._failure or error

        thread = Thread(target=guarded)
        thread.start()
        return thread


def _outcome_of(transition: Callable[[], None]) -> TransitionCallbackReturn:
    """Run a transition and log its error, which rclpy would swallow without a word."""
    try:
        transition()
    except Exception as error:
        log.error("%s", error if isinstance(error, TrackerError) else repr(error))
        return FAILURE
    return SUCCESS


def main() -> None:
    # OpenCV's own threads spin between jobs, and gain nothing on an image as small as a crop.
    cv2.setNumThreads(0)
    with ros_program("tracker_node"):
        TrackerNode().run()
