"""A short look at the live topics, as the perception node would see them."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.logging import LoggingSeverity
from rclpy.node import Node

from ocl_ros.camera.pairing import Capture
from ocl_ros.camera.topics import CameraTopics
from ocl_ros.nodes.live_camera import LiveCamera
from ocl_ros.nodes.spin import ros_running
from ocl_ros.values.configs import CameraConfig

_ENOUGH = 2.0  # seconds of frames, in which each node reports too


@dataclass(frozen=True)
class Survey:
    topics: CameraTopics | None
    waiting_for: str
    capture: Capture | None  # the latest
    rate: float  # captures a second
    lost: int
    nodes: dict[str, tuple[bool, str]]  # of ours: whether each is well, and what it says


def survey(config: CameraConfig, seconds: float) -> Survey:
    latest: deque[Capture] = deque(maxlen=1)
    times: deque[float] = deque(maxlen=1000)
    nodes: dict[str, tuple[bool, str]] = {}

    def on_capture(capture: Capture) -> None:
        latest.append(capture)
        times.append(time.monotonic())

    def on_diagnostics(message: Any) -> None:
        for status in message.status:
            if any(value.key == "waiting_for" for value in status.values):
                nodes[status.name] = status.level == status.OK, status.message

    with ros_running([]) as stop:
        node = Node("ocl_doctor", start_parameter_services=False)
        node.get_logger().set_level(LoggingSeverity.ERROR)
        node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 50)
        camera, end = LiveCamera(node, config, on_capture), time.monotonic() + seconds
        while (
            time.monotonic() < end
            and not stop.asked
            and not (times and times[-1] > times[0] + _ENOUGH)
        ):
            rclpy.spin_once(node, timeout_sec=0.1)
        rate = (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0
        capture = latest[0] if latest else None
        found = Survey(camera.topics, camera.waiting_for, capture, rate, camera.losses.count, nodes)
        node.destroy_node()
    return found
