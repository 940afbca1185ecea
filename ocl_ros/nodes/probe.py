"""A running system as seen from outside: when each image was played, and what came of it."""

from __future__ import annotations

import struct
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo

from ocl_ros import msg
from ocl_ros.nodes.spin import ros_running
from ocl_ros.values.errors import OclError
from ocl_ros.values.signals import Stop
from ocl_ros.wire.building import Fields, live_message

Times = dict[tuple[int, int], float]  # by stamp
_PATIENCE = 120.0  # seconds


class Listener:
    """An image's calibration is published with it, and is far cheaper to listen to."""

    def __init__(self, node: Node, info_topic: str, stop: Stop) -> None:
        self.played: Times = {}
        self.answered: Times = {}
        self.ages: list[tuple[float, float]] = []  # when slots came, and how long after their image
        self.counts = Counter[str]()  # by topic
        self._graph, self._stop, self._executor = b"", stop, SingleThreadedExecutor()
        node.create_subscription(CameraInfo, info_topic, self._on_info, 100, raw=True)
        node.create_subscription(msg.SlotArray, "/ocl/slots", self._on_slots, 100, raw=True)
        self._node = node
        self._executor.add_node(node)

    def follow_the_map(self) -> None:
        for topic, kind in (("scene_graph", msg.SceneGraph), ("world_model", msg.WorldModel)):
            note = partial(self._on_result, topic)
            self._node.create_subscription(kind, f"/ocl/{topic}", note, 10, raw=True)

    def spin(self) -> bool:
        """False once a signal has come."""
        self._executor.spin_once(0.2)
        return bool(rclpy.ok()) and not self._stop.asked

    def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            if not self.spin() or time.monotonic() > deadline:
                raise OclError("the nodes did not answer")

    def call(self, kind: Any, name: str, request: Fields) -> float:
        """The seconds that a service takes to succeed."""
        client = self._node.create_client(kind, f"/ocl/{name}")
        self.until(client.service_is_ready)
        began, answer = time.monotonic(), client.call_async(kind.Request(**request))
        self.until(answer.done)
        if not answer.result().success:
            raise OclError(f"{name} failed: {answer.result().message}")
        return time.monotonic() - began

    def graph(self) -> tuple[set[int], int]:
        """The objects' ids in the latest scene graph, and its epoch."""
        scene = (
            deserialize_message(self._graph, msg.SceneGraph) if self._graph else msg.SceneGraph()
        )
        return {node.id for node in scene.nodes if node.kind == "object"}, scene.epoch

    def _on_info(self, data: bytes) -> None:
        self.played[_stamp(data)] = time.monotonic()

    def _on_slots(self, data: bytes) -> None:
        self.answered[_stamp(data)] = now = time.monotonic()
        self.counts["slots"] += 1
        if _stamp(data) in self.played:
            self.ages.append((now, now - self.played[_stamp(data)]))

    def _on_result(self, topic: str, data: bytes) -> None:
        self.counts[topic] += 1
        if topic == "scene_graph":
            self._graph = data


@contextmanager
def listening(info_topic: str) -> Iterator[Listener]:
    with ros_running([]) as stop:
        node = Node("ocl_probe", start_parameter_services=False)
        try:
            yield Listener(node, info_topic, stop)
        finally:
            node.destroy_node()


def watch(info_topic: str, running: Callable[[], bool]) -> tuple[Times, Times]:
    with listening(info_topic) as heard:
        while running() and heard.spin():
            pass
    return heard.played, heard.answered


def delivered(kind: Any, fields: Fields) -> Any:
    """A message as its subscriber gets it, at all of the cost but the transport's."""
    return deserialize_message(serialize_message(live_message(kind, fields)), kind)


def _stamp(data: bytes) -> tuple[int, int]:
    """Every stamped message begins with its stamp, after CDR's four bytes."""
    return struct.unpack_from("<iI", data, 4)
