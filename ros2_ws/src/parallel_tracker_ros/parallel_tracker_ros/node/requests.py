"""The services and topics through which targets are picked, added and removed."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from geometry_msgs.msg import Point, PointStamped
from parallel_tracker_msgs.msg import Target
from parallel_tracker_msgs.srv import PickTarget, RemoveTarget, SetTarget
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from parallel_tracker import Box, TrackerError
from parallel_tracker.camera.decoding import view_message
from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.live.session import Session
from parallel_tracker.live.sightings import Accepted
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import box_of, target_message
from parallel_tracker_ros.node import HAS_VISION_MSGS
from parallel_tracker_ros.node.debug_image import DebugImage, Shown

if HAS_VISION_MSGS:
    from parallel_tracker_ros.node.detections import Detection2DArray, detected_boxes

# rqt_image_view publishes clicks under the name of the topic that it shows, with this added.
CLICK_SUFFIX = "_mouse_left"

log = logging.getLogger(__name__)


class Requests:
    """Answers requests about targets, one at a time and in the order that they came.

    They run on a thread of their own. Finding the object under a click takes several frames' time,
    and meanwhile ROS's thread must go on receiving images.
    """

    def __init__(self, node: Node, debug: DebugImage, on_clear: Callable[[], object]) -> None:
        self.session: Session | None = None
        """Set while the node is active."""
        self._node, self._on_clear = node, on_clear
        self._thread, self._in_turn = ThreadPoolExecutor(1), MutuallyExclusiveCallbackGroup()

        self._serve(SetTarget, topics.SET_TARGET, partial(self._take, add=False))
        self._serve(SetTarget, topics.ADD_TARGET, partial(self._take, add=True))
        self._serve(PickTarget, topics.PICK, self._pick)
        self._serve(RemoveTarget, topics.REMOVE_TARGET, self._remove)
        self._serve(Trigger, topics.CLEAR_TARGET, self._clear)
        self._listen(Target, f"~/{topics.TARGET}", partial(self._take_box, add=False), topics.QOS)
        self._listen(PointStamped, f"~/{topics.CLICK}", self._click_on_frame)
        camera = node.resolve_topic_name(topics.IMAGE).removesuffix(topics.COMPRESSED)
        for suffix in (CLICK_SUFFIX, topics.COMPRESSED + CLICK_SUFFIX):
            self._listen(Point, camera + suffix, lambda point: self._click(point, Shown()))
            self._listen(Point, debug.topic + suffix, lambda point: self._click(point, debug.shown))
        if HAS_VISION_MSGS:
            node.create_subscription(
                Detection2DArray, topics.DETECTOR, self._on_detections, topics.ANY_PUBLISHER_QOS
            )

    def _take(self, request: SetTarget.Request, add: bool) -> SetTarget.Response:
        return SetTarget.Response(**_success(self._take_box(request.target, add)))

    def _take_box(self, target: Target, add: bool) -> Accepted:
        drawn_on = target.image_width, target.image_height
        return self._active.picker.take_box(box_of(target), stamp_ns(target.header), add, drawn_on)

    def _pick(self, request: PickTarget.Request) -> PickTarget.Response:
        session = self._active
        seen = (Frame(view_message(each), stamp_ns(each.header)) for each in request.pictures)
        accepted = session.picker.pick(
            box_of(request), stamp_ns(request.header), request.add, seen=seen
        )
        return PickTarget.Response(**_success(accepted), target=target_message(accepted))

    def _click_on_frame(self, click: PointStamped) -> None:
        self._click(click.point, Shown(stamp_ns(click.header)))

    def _click(self, point: Point, shown: Shown) -> None:
        self._active.picker.pick(Box(point.x, point.y, 0, 0), shown.stamp_ns, drawn_on=shown.size)

    def _remove(self, request: RemoveTarget.Request) -> RemoveTarget.Response:
        self._active.targets.remove(request.track_id)
        return RemoveTarget.Response(success=True)

    def _clear(self, _: Trigger.Request) -> Trigger.Response:
        self._on_clear()
        if session := self.session:
            session.targets.clear()
        return Trigger.Response(success=True)

    def _on_detections(self, message: Any) -> None:
        if session := self.session:
            session.picker.note_detections(stamp_ns(message.header), detected_boxes(message))

    @property
    def _active(self) -> Session:
        if (session := self.session) is None:
            raise TrackerError("the node is not active")
        return session

    def _serve(self, kind: Any, name: str, handle: Callable[[Any], Any]) -> None:
        async def answer(request: Any, _: Any) -> Any:
            outcome = await self._off_thread(handle, request)
            is_refused = isinstance(outcome, TrackerError)
            return kind.Response(message=str(outcome)) if is_refused else outcome

        self._node.create_service(kind, f"~/{name}", answer, callback_group=self._in_turn)

    def _listen(
        self,
        kind: type,
        name: str,
        handle: Callable[[Any], Any],
        qos: Any = topics.ANY_PUBLISHER_QOS,
    ) -> None:
        async def receive(message: Any) -> None:
            await self._off_thread(handle, message)

        self._node.create_subscription(kind, name, receive, qos, callback_group=self._in_turn)

    async def _off_thread(self, handle: Callable[[Any], Any], request: Any) -> Any:
        """What `handle` returns, or the `TrackerError` with which it refuses."""
        executor = self._node.executor
        ended = Future(executor=executor)

        def wake(_: object) -> None:
            ended.set_result(None)
            executor.wake()

        job = self._thread.submit(handle, request)
        job.add_done_callback(wake)
        await ended
        try:
            return job.result()
        except TrackerError as error:
            log.warning("refused a target: %s", error)
            return error

    def close(self) -> None:
        self._thread.shutdown()


def _success(accepted: Accepted) -> dict[str, object]:
    text = f"following {accepted.box} as track {accepted.track_id}"
    return {"success": True, "message": text, "track_id": accepted.track_id}
