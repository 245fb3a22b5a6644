"""The node's services, as the MAVLink bridge calls them."""

from collections.abc import Callable

from parallel_tracker_msgs.srv import PickTarget, RemoveTarget
from rclpy.node import Node
from std_srvs.srv import Trigger

from parallel_tracker import Box
from parallel_tracker.operator.mavlink.picks import Answer
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import header_of


class TrackerServices:
    """A `TrackerClient`. The answers arrive on the thread that spins the node."""

    def __init__(self, node: Node) -> None:
        client, tracker = node.create_client, topics.NODE_NAME
        self._pick = client(PickTarget, f"{tracker}/{topics.PICK}")
        self._clear = client(Trigger, f"{tracker}/{topics.CLEAR_TARGET}")
        self._remove = client(RemoveTarget, f"{tracker}/{topics.REMOVE_TARGET}")

    def is_ready(self) -> bool:
        return self._pick.service_is_ready() and self._clear.service_is_ready()

    def pick(self, gesture: Box, stamp_ns: int, on_answer: Callable[[Answer], None]) -> None:
        def pass_on(response: PickTarget.Response) -> None:
            on_answer(Answer(response.success, response.message, response.track_id))

        request = PickTarget.Request(header=header_of(stamp_ns, ""), **gesture._asdict())
        self._pick.call_async(request).add_done_callback(lambda call: pass_on(call.result()))

    def clear(self, on_answer: Callable[[Answer], None]) -> None:
        self._clear.call_async(Trigger.Request()).add_done_callback(
            lambda call: on_answer(Answer(call.result().success, call.result().message))
        )

    def remove(self, track_id: int) -> None:
        self._remove.call_async(RemoveTarget.Request(track_id=track_id))
