"""The programs that start a whole ROS system of their own.

Importing rclpy loads the middleware, so each one is imported only after that has been chosen.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from parallel_tracker_ros.transport import choose_own_middleware


def _on_own_middleware(module: str, function: str) -> Callable[..., Any]:
    def start(*arguments: Any) -> Any:
        choose_own_middleware()
        return getattr(import_module(f"{__package__}.{module}"), function)(*arguments)

    return start


demo = _on_own_middleware("demo", "main")
console_demo = _on_own_middleware("console_demo", "main")
check = _on_own_middleware("check", "main")
benchmark = _on_own_middleware("benchmark", "measure")
operator_benchmark = _on_own_middleware("benchmark", "measure_with_operator")
