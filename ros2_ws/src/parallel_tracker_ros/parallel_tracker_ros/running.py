"""The start and end of a ROS program."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import rclpy
from rclpy.signals import SignalHandlerOptions

from parallel_tracker.cli.running import reported_errors

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _Stopped(BaseException):
    pass


@contextmanager
def ros_program(name: str) -> Iterator[None]:
    """Run with ROS up. SIGINT and SIGTERM end it cleanly, and a user's error with one line.

    rclpy's own handlers would shut ROS down under a thread that is still publishing. These run
    between Python statements, so the program must wake now and then.
    """
    with reported_errors(name), suppress(_Stopped):
        for number in _STOP_SIGNALS:
            signal.signal(number, _stop)
        rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
        try:
            yield
        finally:
            _ignore_signals()
            rclpy.shutdown()


def _stop(*_: object) -> None:
    # Under `ros2 launch`, Ctrl-C arrives twice.
    _ignore_signals()
    raise _Stopped


def _ignore_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
