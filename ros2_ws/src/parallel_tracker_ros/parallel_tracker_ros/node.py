"""The tracker node: camera images in, boxes out."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
from parallel_tracker_msgs.msg import TrackedBox
from parallel_tracker_msgs.srv import SetTarget
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from parallel_tracker import Tracker
from parallel_tracker.errors import BoxError, FrameError
from parallel_tracker.frames import Frame, decode_message, stamp_ns
from parallel_tracker.live.follower import Follower
from parallel_tracker.live.mailbox import Mailbox
from parallel_tracker_ros import parameters, topics
from parallel_tracker_ros.camera import CameraSubscription
from parallel_tracker_ros.messages import box_message, box_of
from parallel_tracker_ros.running import on_stop_signal, ros_program


class TrackerNode(Node):
    def __init__(self) -> None:
        super().__init__(topics.NODE_NAME)
        self._initial_box = parameters.initial_box(self)
        tracker = Tracker(**parameters.tracker_settings(self))
        self._follower = Follower(tracker)
        self._images: Mailbox[Any] = Mailbox()
        self._last_refusal = ""

        self._boxes = self.create_publisher(TrackedBox, f"~/{topics.BBOX}", topics.BBOX_QOS)
        self._done = self.create_publisher(Header, f"~/{topics.FRAME_DONE}", topics.FRAME_DONE_QOS)
        self.create_service(SetTarget, "~/set_target", self._set_target)
        self.create_service(Trigger, "~/clear_target", self._clear_target)
        camera = CameraSubscription(self, topics.IMAGE, self._images.put)
        self.get_logger().info(
            f"{tracker.model.preset} model on the {tracker.engine.name} engine, "
            f"listening to {camera.topic}"
        )

    def run(self) -> None:
        """Serve ROS on this thread and track on another. A failure of either ends both."""
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        # No exception on a signal: one raised inside a finaliser of rclpy's would be dropped.
        on_stop_signal(self._images.close)
        with ThreadPoolExecutor(max_workers=1) as pool:
            worker = pool.submit(self._work)
            try:
                while not worker.done():
                    executor.spin_once()
            finally:
                self._images.close()
            worker.result()

    def _work(self) -> None:
        for message in self._images:
            try:
                frame = Frame(decode_message(message), stamp_ns(message.header))
            except FrameError as error:
                self._report_refusal(str(error))
            else:
                self._apply_initial_box(frame)
                track_id, result = self._follower.process(frame)
                self._boxes.publish(box_message(message.header, frame, track_id, result))
            self._done.publish(message.header)

    def _apply_initial_box(self, frame: Frame) -> None:
        box, self._initial_box = self._initial_box, None
        if box is not None:
            try:
                track_id = self._follower.start_on(frame, box)
                self.get_logger().info(f"following {box} as track {track_id}")
            except BoxError as error:
                self.get_logger().error(f"initial_bbox: {error}")

    def _report_refusal(self, cause: str) -> None:
        if cause != self._last_refusal:
            self.get_logger().error(f"refused an image: {cause}")
        self._last_refusal = cause

    def _set_target(
        self, request: SetTarget.Request, response: SetTarget.Response
    ) -> SetTarget.Response:
        target = request.target
        box, drawn_on = box_of(target), (target.image_width, target.image_height)
        try:
            response.track_id = self._follower.set_target(box, stamp_ns(target.header), drawn_on)
        except BoxError as error:
            response.message = str(error)
            self.get_logger().warning(f"refused a target: {error}")
        else:
            response.success = True
            response.message = f"following {box} as track {response.track_id}"
            self.get_logger().info(response.message)
        return response

    def _clear_target(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._initial_box = None
        self._follower.clear_target()
        response.success = True
        return response


def main() -> None:
    # OpenCV's pool spins between jobs, and gains nothing on a 320 px crop.
    cv2.setNumThreads(0)
    with ros_program("tracker_node"):
        TrackerNode().run()
