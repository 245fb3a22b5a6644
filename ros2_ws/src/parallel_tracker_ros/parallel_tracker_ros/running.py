"""The start and end of a ROS program."""

import logging
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from parallel_tracker.camera.memory import reuse_image_memory
from parallel_tracker.errors import SettingError
from parallel_tracker.tools.cli.running import reported_errors

_STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
# A terminal that closes ends the program cleanly too, unless it was started with nohup.
if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
    _STOP_SIGNALS.append(signal.SIGHUP)


class _RosHandler(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy refuses to log two severities from one line of source, so each has its own.
        if record.levelno >= logging.ERROR:
            self._logger.error(record.getMessage())
        elif record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())


class _Stopped(BaseException):
    pass


@contextmanager
def ros_program(name: str) -> Iterator[None]:
    """Run with ROS up. A stop signal ends it cleanly, and a user's error with one line.

    rclpy's own handlers would shut ROS down under a thread that is still publishing. These run
    between Python statements, so the program must wake now and then.
    """
    with _crash_code(), reported_errors(name), suppress(_Stopped):
        on_stop_signal(_interrupt)
        reuse_image_memory()
        with ros_running(sys.argv):
            try:
                yield
            finally:
                # Under `ros2 launch` Ctrl-C arrives twice, and the second must not stop the exit.
                for number in _STOP_SIGNALS:
                    signal.signal(number, signal.SIG_IGN)


@contextmanager
def ros_running(arguments: list[str]) -> Iterator[None]:
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SettingError(" ".join(str(error).split())) from None
    try:
        yield
    finally:
        rclpy.shutdown()


def log_to_ros(node: Node) -> None:
    """Send what the project logs with Python's `logging` to the node's logger."""
    for package in ("parallel_tracker", __package__):
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).addHandler(_RosHandler(node))


def every(node: Node, period_s: float, action: Callable[[], object]) -> None:
    """A timer on the steady clock, because simulated time may be paused, or not running yet."""
    node.create_timer(period_s, action, clock=Clock(clock_type=ClockType.STEADY_TIME))


def spin_until_stopped(node: Node) -> None:
    """For a node with a timer. A signal lets the running callback finish, and then ends this."""
    signals: list[None] = []
    on_stop_signal(lambda: signals.append(None))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not signals:
        executor.spin_once()


def on_stop_signal(action: Callable[[], None]) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: action())


@contextmanager
def _crash_code() -> Iterator[None]:
    """Give a crash its own exit code. Launch does not respawn after 1, which is a user's error."""
    try:
        yield
    except Exception:
        traceback.print_exc()
        sys.exit(os.EX_SOFTWARE)


def _interrupt() -> None:
    raise _Stopped
