"""The start and end of a ROS program."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import rclpy
from rclpy.signals import SignalHandlerOptions

from parallel_tracker.cli.running import reported_errors
from parallel_tracker.errors import SettingError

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
        on_stop_signal(_interrupt)
        try:
            rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise SettingError(" ".join(str(error).split())) from None
        try:
            yield
        finally:
            # Under `ros2 launch`, Ctrl-C arrives twice.
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            rclpy.shutdown()


def on_stop_signal(action: Callable[[], None]) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: action())


def _interrupt() -> None:
    raise _Stopped
