"""Plays a bag's camera, calibration and TF topics, and a clock. Never anything that moves a robot."""

from __future__ import annotations

import threading
import time
from pathlib import Path
from typing import Any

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
from ocl_ros.wire.building import live_message
from ocl_ros.wire.common import time_fields

_TICK = 0.08  # real seconds between /clock messages, each of which wakes every node
_OUR_OUTPUTS = ("ocl_ros/msg/SlotArray", "ocl_ros/msg/SceneGraph", "ocl_ros/msg/WorldModel")


class Player(Node):
    def __init__(self, bag: Bag, stop: threading.Event) -> None:
        super().__init__("ocl_player")
        self._bag, self._stop = bag, stop
        self._ros2_types = get_typestore(Stores.ROS2_JAZZY)
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self._outputs = {
            c.topic: self.create_publisher(
                MESSAGE_CLASSES.get(c.msgtype, TFMessage),
                "/" + c.topic.lstrip("/"),
                STATIC_TF if is_static(c.topic) else 100 if c in bag.tf else 10,
            )
            for c in (*bag.cameras, *bag.tf)
        }

    def wait_for_nodes(self) -> None:
        self.get_logger().info("waiting for a subscriber to the images")
        images = [self._outputs[c.topic] for c in self._bag.cameras if c.msgtype != INFO]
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
        static = [connection for connection in bag.tf if is_static(connection.topic)]
        for connection, _, data in bag.raw(static):  # wherever in the bag they are
            self._publish(connection, data)
        while (
            self._play_once([c for c in (*bag.cameras, *bag.tf) if c not in static], first, rate)
            and loop
        ):
            pass
        self._stop.wait(0.5)  # for the last messages to be delivered

    def _play_once(self, connections: list[Any], first: int, rate: float) -> bool:
        began, ticked = time.monotonic(), None
        for connection, recorded, data in self._bag.raw(connections, first):
            if self._stop.wait(
                max(began + (recorded - first) / SECOND / rate - time.monotonic(), 0)
            ):
                return False
            if ticked is None or time.monotonic() - ticked >= _TICK:
                self._clock_out.publish(live_message(Clock, {"clock": time_fields(recorded)}))
                ticked = time.monotonic()
            self._publish(connection, data)
        if ticked is None:
            raise InputError(f"{self._bag.path} ends before the start that was asked for")
        return not self._stop.wait(0.05)

    def _publish(self, connection: Any, data: bytes) -> None:
        if self._bag.ros1:
            kind = TF_TYPES[0] if connection.msgtype in TF_TYPES else connection.msgtype
            data = bytes(self._ros2_types.ros1_to_cdr(data, kind))
        self._outputs[connection.topic].publish(bytes(data))


def play(path: Path, *, rate: float, start: float, loop: bool, wait: bool) -> None:
    with Bag(path) as bag, ros_running([]) as stop:
        if all(connection.msgtype == INFO for connection in bag.cameras):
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
