"""Times a running system from outside: when each image was played, and when its slots came."""

from __future__ import annotations

import struct
import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo

from ocl_ros import msg
from ocl_ros.nodes.spin import ros_running

Times = dict[tuple[int, int], float]  # by stamp


def watch(info_topic: str, running: Callable[[], bool]) -> tuple[Times, Times]:
    """An image's calibration is published with it, and is far cheaper to listen to."""
    played: Times = {}
    answered: Times = {}

    def note(times: Times) -> Callable[[Any], None]:
        # Every stamped message begins with its stamp, after CDR's four bytes.
        return lambda data: times.__setitem__(struct.unpack_from("<iI", data, 4), time.monotonic())

    with ros_running([]) as stop:
        node, executor = Node("ocl_probe", start_parameter_services=False), SingleThreadedExecutor()
        node.create_subscription(CameraInfo, info_topic, note(played), 100, raw=True)
        node.create_subscription(msg.SlotArray, "/ocl/slots", note(answered), 100, raw=True)
        executor.add_node(node)
        while rclpy.ok() and running() and not stop.asked:
            executor.spin_once(0.2)
        node.destroy_node()
    return played, answered
