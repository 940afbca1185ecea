"""Finds the camera among the live topics, and pairs its messages into captures."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from ocl_ros.camera.pairing import Capture, Pairing
from ocl_ros.camera.topics import COMPRESSED, IMAGE, INFO, choose_topics, could_be_camera
from ocl_ros.camera.transforms import Transforms
from ocl_ros.nodes.base import STATIC_TF, StageNode
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError

MESSAGE_CLASSES = {IMAGE: Image, COMPRESSED: CompressedImage, INFO: CameraInfo}
_GRACE = 1.0  # seconds from the first image for the other topics to speak, before choosing


class LiveCamera:
    """Every topic that could be a camera's is heard once; only the chosen ones go on being heard."""

    def __init__(
        self, node: StageNode, config: CameraConfig, deliver: Callable[[Capture], None]
    ) -> None:
        self._node, self._config, self._deliver = node, config, deliver
        self._transforms = Transforms()
        self._subscriptions: dict[str, Any] = {}
        self._kinds: dict[str, str] = {}
        self._heard: dict[str, Any] = {}  # a message of each topic
        self._deadline: float | None = None  # of a choice that is due
        self._pairing: Pairing | None = None
        self.waiting_for = "a camera: there is no image topic at all"
        node.listen(TFMessage, "/tf", partial(self._on_tf, static=False), 200)
        node.listen(TFMessage, "/tf_static", partial(self._on_tf, static=True), STATIC_TF)
        node.every(0.5, self._survey)
        node.until_inactive(self._drop_all)

    def _survey(self) -> None:
        topics = {
            topic: kinds[0]
            for topic, kinds in self._node.get_topic_names_and_types()
            if could_be_camera(topic, kinds[0]) and self._node.count_publishers(topic)
        }
        named = (self._config.color_topic, self._config.depth_topic)
        for topic, kind in topics.items():
            # Subscribing to a raw topic's compressed twin would make its driver compress.
            twin = topics.get(topic.rpartition("/")[0]) == IMAGE and topic not in named
            if not twin and (topic in self._subscriptions or topic not in self._heard):
                self._subscribe(topic, kind)
        if topics and not self._heard:
            self.waiting_for = f"a first message on any of {', '.join(sorted(topics))}"
        self._choose()
        self._flush()

    def _subscribe(self, topic: str, kind: str) -> None:
        """Large images get lost at best effort, and a reliable reader hears no best-effort camera."""
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(topic)]
        qos = QoSProfile(depth=5)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if offers and all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if topic in self._subscriptions and self._subscriptions[topic].qos_profile == qos:
            return
        self._drop(topic)
        self._kinds[topic], hear = kind, partial(self._on_message, topic)
        self._subscriptions[topic] = self._node.create_subscription(
            MESSAGE_CLASSES[kind], topic, hear, qos
        )

    def _drop(self, topic: str) -> None:
        if topic in self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop(topic))

    def _drop_all(self) -> None:
        for topic in list(self._subscriptions):
            self._drop(topic)

    def _on_tf(self, message: Any, *, static: bool) -> None:
        self._transforms.add(message, static=static)
        self._flush()

    def _on_message(self, topic: str, message: Any) -> None:
        if topic not in self._heard:
            self._deadline = self._deadline or time.monotonic() + _GRACE
        self._heard[topic] = message
        if self._pairing and topic in self._pairing.topics:
            self._pairing.add(topic, message, time.time_ns())
        self._choose()
        self._flush()

    def _choose(self) -> None:
        silent = self._subscriptions.keys() - self._heard.keys()
        if self._deadline is None or (silent and time.monotonic() < self._deadline):
            return
        self._deadline, current = None, self._pairing.topics if self._pairing else None
        try:
            topics = choose_topics(self._heard, self._config)
        except InputError as error:
            self.waiting_for = f"a camera: {error}"
            return
        for topic in self._heard:
            if topic in topics:
                self._subscribe(topic, self._kinds[topic])
            else:
                self._drop(topic)
        if topics != current:
            self._node.get_logger().info(f"{topics}")
            self._pairing = Pairing(topics, self._transforms, self._config.world_frame)
            self.waiting_for = f"images on {topics.colour}"
            for topic, message in self._heard.items():
                if topic in topics:
                    self._pairing.add(topic, message, time.time_ns())

    def _flush(self) -> None:
        for capture in self._pairing.ready(time.time_ns()) if self._pairing else ():
            self._deliver(capture)
