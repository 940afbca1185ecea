"""Plays a bag's camera, calibration and TF topics, and a clock. Never anything that moves a robot."""

from __future__ import annotations

import time
from itertools import islice
from pathlib import Path

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from rosbags.typesys import Stores, get_typestore
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage

from ocl_ros.camera.bags import Bag
from ocl_ros.camera.topics import INFO, TF_TYPES, is_static
from ocl_ros.nodes.base import STATIC_TF
from ocl_ros.nodes.live_camera import MESSAGE_CLASSES
from ocl_ros.nodes.spin import ros_running
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.signals import Stop
from ocl_ros.wire.building import live_message
from ocl_ros.wire.common import time_fields
from ocl_ros.wire.sensors import merged_tf_fields

_TICK = 0.08  # real seconds between /clock messages, each of which wakes every node
_OUR_OUTPUTS = ("ocl_ros/msg/SlotArray", "ocl_ros/msg/SceneGraph", "ocl_ros/msg/WorldModel")


class Player(Node):
    def __init__(self, bag: Bag, stop: Stop) -> None:
        super().__init__("ocl_player")
        self._bag, self._stop = bag, stop
        self._ros2_types = get_typestore(Stores.ROS2_JAZZY)
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self._outputs = {
            topic: self.create_publisher(
                MESSAGE_CLASSES.get(kind, TFMessage),
                "/" + topic.lstrip("/"),
                STATIC_TF if is_static(topic) else 100 if topic in bag.tf else 10,
            )
            for topic, kind in (bag.cameras | bag.tf).items()
        }

    def wait_for_nodes(self) -> None:
        self.get_logger().info("waiting for a subscriber to the images")
        images = [self._outputs[t] for t, kind in self._bag.cameras.items() if kind != INFO]
        while not any(out.get_subscription_count() for out in images) and not self._stop.wait(0.1):
            pass
        self._stop.wait(1.0)  # for the other topics and nodes to connect

    def set_sim_time(self) -> None:
        """On the ocl_ros nodes that are running."""
        request = SetParameters.Request(
            parameters=[Parameter("use_sim_time", value=True).to_parameter_msg()]
        )
        for topic, kinds in self.get_topic_names_and_types():
            for node in (
                self.get_publishers_info_by_topic(topic) if kinds[0] in _OUR_OUTPUTS else ()
            ):
                service = f"{node.node_namespace.rstrip('/')}/{node.node_name}/set_parameters"
                client = self.create_client(SetParameters, service)
                if client.wait_for_service(1.0):
                    rclpy.spin_until_future_complete(
                        self, client.call_async(request), timeout_sec=1.0
                    )

    def play(self, *, rate: float, start: float, loop: bool) -> None:
        bag, first = self._bag, self._bag.start + round(start * SECOND)
        for topic in filter(is_static, bag.tf):  # as one message, which no queue is too short for
            merged = merged_tf_fields(bag.static_transforms([topic]))
            self._outputs[topic].publish(live_message(TFMessage, merged))
        infos = [topic for topic, kind in bag.cameras.items() if kind == INFO]
        for topic in infos if start else ():  # it may have been sent only once
            for _, _, data in islice(bag.raw([topic]), 1):
                self._publish(topic, data)
        moving = [topic for topic in self._outputs if not is_static(topic)]
        while self._play_once(moving, first, rate) and loop:
            pass
        if bag.partial:
            self.get_logger().warning(bag.partial)
        self._stop.wait(0.5)  # for the last messages to be delivered

    def _play_once(self, topics: list[str], first: int, rate: float) -> bool:
        began, ticked = time.monotonic(), None
        for topic, recorded, data in self._bag.raw(topics, first):
            if self._stop.wait(
                max(began + (recorded - first) / SECOND / rate - time.monotonic(), 0)
            ):
                return False
            if ticked is None or time.monotonic() - ticked >= _TICK:
                self._clock_out.publish(live_message(Clock, {"clock": time_fields(recorded)}))
                ticked = time.monotonic()
            self._publish(topic, data)
        if ticked is None:
            raise InputError(f"{self._bag.path} ends before the start that was asked for")
        return not self._stop.wait(0.05)

    def _publish(self, topic: str, data: bytes) -> None:
        if self._bag.ros1:
            try:
                data = bytes(
                    self._ros2_types.ros1_to_cdr(data, self._bag.cameras.get(topic, TF_TYPES[0]))
                )
            except Exception:  # the converter fails in many ways
                self.get_logger().warning(f"skipping broken messages, as on {topic}", once=True)
                return
        self._outputs[topic].publish(bytes(data))


def play(path: Path, *, rate: float, start: float, loop: bool, wait: bool) -> None:
    with Bag(path) as bag, ros_running([]) as stop:
        if all(kind == INFO for kind in bag.cameras.values()):
            raise InputError(f"{path} has no image topic")
        player = Player(bag, stop)
        try:
            if wait:
                player.wait_for_nodes()
                player.set_sim_time()
            player.get_logger().info(f"playing {path}")
            player.play(rate=rate, start=start, loop=loop)
        finally:
            player.destroy_node()
