"""The page's requests, as calls of the tracker node's services."""

import time
from collections.abc import Sequence
from threading import Event
from typing import Any

from parallel_tracker_msgs.srv import PickTarget, RemoveTarget
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from std_srvs.srv import Trigger

from parallel_tracker.errors import TrackerError
from parallel_tracker.operator.console.desk import Seen, Status, Still
from parallel_tracker.operator.console.pictures import as_jpeg
from parallel_tracker.operator.console.watch import Watch
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import byte_array, header_of

# The tracker takes its first template from this picture, so it must lose no detail that matters.
SEEN_QUALITY = 95
ANSWER_TIMEOUT_S = 10.0


class NodeDesk:
    """A `Desk` for a tracker node. Its calls wait while another thread spins `node`."""

    def __init__(self, node: Node, tracker: str, watch: Watch) -> None:
        self._watch = watch
        self._pick = node.create_client(PickTarget, f"{tracker}/{topics.PICK}")
        self._remove = node.create_client(RemoveTarget, f"{tracker}/{topics.REMOVE_TARGET}")
        self._clear = node.create_client(Trigger, f"{tracker}/{topics.CLEAR_TARGET}")
        self._waits: set[Event] = set()

    def status(self) -> Status:
        return self._watch.status(time.monotonic())

    def pick(self, gesture: Sequence[float], seen: Seen, add: bool) -> int:
        """The frames go with the request, because the node keeps only the last two seconds."""
        first = Still(as_jpeg(seen.image, quality=SEEN_QUALITY), seen.stamp_ns)
        pictures = [
            CompressedImage(header=header_of(stamp_ns, ""), format="jpeg", data=byte_array(jpeg))
            for jpeg, stamp_ns in (first, *seen.later)
        ]
        fields = dict(zip(("x", "y", "width", "height"), gesture, strict=False))
        request = PickTarget.Request(
            header=pictures[0].header, add=add, pictures=pictures, **fields
        )
        return self._call(self._pick, request).track_id

    def remove(self, track_id: int) -> None:
        self._call(self._remove, RemoveTarget.Request(track_id=track_id))

    def clear(self) -> None:
        self._call(self._clear, Trigger.Request())

    def start(self) -> None:
        raise TrackerError("the node is always started")

    def close(self) -> None:
        """End the calls that are waiting, since nothing will bring their answers now."""
        for wait in self._waits.copy():
            wait.set()

    def _call(self, client: Any, request: Any) -> Any:
        if not client.service_is_ready():
            raise TrackerError("the tracker node is not running")
        is_over = Event()
        self._waits.add(is_over)
        future = client.call_async(request)
        future.add_done_callback(lambda _: is_over.set())
        is_over.wait(ANSWER_TIMEOUT_S)
        self._waits.remove(is_over)
        if not future.done():
            client.remove_pending_request(future)
            raise TrackerError("the tracker node did not answer")
        if not future.result().success:
            raise TrackerError(future.result().message)
        return future.result()
