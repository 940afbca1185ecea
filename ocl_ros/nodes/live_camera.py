"""Finds the camera among the live topics, and pairs its messages into captures."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from ocl_ros.camera.pairing import Capture, Pairing
from ocl_ros.camera.topics import (
    COMPRESSED,
    IMAGE,
    INFO,
    CameraTopics,
    choose_topics,
    could_be_camera,
)
from ocl_ros.camera.transforms import Transforms
from ocl_ros.nodes.base import STATIC_TF
from ocl_ros.nodes.losses import Losses
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError

MESSAGE_CLASSES = {IMAGE: Image, COMPRESSED: CompressedImage, INFO: CameraInfo}
_GRACE = 1.0  # seconds from the first image for the other topics to speak, before choosing
_SURVEY = 0.25  # seconds


class LiveCamera:
    """Every topic that could be a camera's is heard once; only the chosen ones go on being heard."""

    def __init__(
        self, node: Node, config: CameraConfig, deliver: Callable[[Capture], None]
    ) -> None:
        self._node, self._config, self._deliver = node, config, deliver
        self.losses = Losses()
        self._transforms = Transforms()
        self._offered: dict[str, str] = {}  # the type of each topic that has a publisher
        self._subscriptions: dict[str, Any] = {}
        self._heard: dict[str, tuple[Any, int]] = {}  # each topic's latest message, and its arrival
        self._deadline: float | None = None  # of a choice that is due
        self._pairing: Pairing | None = None
        self._obstacle = ""  # to the last choice
        self._provisional = False  # whether it counted a topic whose publisher had only just gone
        # The time of day at the start, and steady from then on: a robot's clock is often set late.
        self._epoch = time.time_ns() - time.monotonic_ns()
        self._fixed = [
            node.create_subscription(TFMessage, topic, partial(self._on_tf, static=static), qos)
            for topic, static, qos in (("/tf", False, 200), ("/tf_static", True, STATIC_TF))
        ]
        if config.detector_topic:  # at best effort, which hears either kind of publisher
            qos = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
            topic = "/" + config.detector_topic.lstrip("/")
            self._fixed.append(
                node.create_subscription(Detection2DArray, topic, self._on_detections, qos)
            )
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_SURVEY, self._survey, clock=steady)
        self._survey()

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in (*self._fixed, *self._subscriptions.values()):
            self._node.destroy_subscription(subscription)

    @property
    def topics(self) -> CameraTopics | None:
        return self._pairing.topics if self._pairing else None

    @property
    def waiting_for(self) -> str:
        offered = ", ".join(sorted(self._offered))
        listing = f"there are only {offered}" if offered else "there is no image topic at all"
        if self.topics:
            gone = self.topics.colour not in self._offered
            return f"images on {self.topics.colour}" + f", which has no publisher; {listing}" * gone
        silent = ", ".join(sorted(self._subscriptions.keys() - self._heard.keys()))
        if self._obstacle:
            return f"a camera: {self._obstacle}" + f"; nothing has come on {silent}" * bool(silent)
        return f"a camera: nothing has come on {silent}" if silent else f"a camera: {listing}"

    def _now(self) -> int:
        return self._epoch + time.monotonic_ns()

    def _survey(self) -> None:
        self._offered = {
            topic: kinds[0]
            for topic, kinds in self._node.get_topic_names_and_types()
            if could_be_camera(topic, kinds[0]) and self._node.count_publishers(topic)
        }
        named = ["/" + t.lstrip("/") for t in (self._config.color_topic, self._config.depth_topic)]
        for topic, kind in self._offered.items():
            # Subscribing to a raw topic's compressed twin would make its driver compress.
            raw = self._offered.get(topic.rpartition("/")[0]) == IMAGE
            twin = kind == COMPRESSED and raw and topic not in named
            if topic in self._subscriptions or not (twin or topic in self._heard):
                self._subscribe(topic)
        if not self._heard and self._config != CameraConfig():
            self._select()  # which fails, and so names what was asked for
        if self._provisional:
            self._deadline = self._deadline or time.monotonic()
        self._choose()
        self._flush()

    def _subscribe(self, topic: str) -> None:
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
        self._subscriptions[topic] = self._node.create_subscription(
            MESSAGE_CLASSES[self._offered[topic]],
            topic,
            partial(self._on_message, topic),
            qos,
            event_callbacks=self.losses.callbacks(),
        )

    def _drop(self, topic: str) -> None:
        if topic in self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop(topic))

    def _on_tf(self, message: Any, *, static: bool) -> None:
        self._transforms.add(message, static=static, time=self._now())
        self._flush()

    def _on_detections(self, message: Any) -> None:
        if self._pairing:
            self._pairing.add(self._config.detector_topic, message, self._now())
        self._flush()

    def _on_message(self, topic: str, message: Any) -> None:
        if topic not in self._heard:
            self._deadline = self._deadline or time.monotonic() + _GRACE
        self._heard[topic] = message, self._now()
        if self._pairing and topic in self._pairing.topics:
            self._pairing.add(topic, *self._heard[topic])
        self._choose()
        self._flush()

    def _select(self) -> CameraTopics | None:
        first = {topic: message for topic, (message, _) in self._heard.items()}
        try:
            return choose_topics(first, self._config, self._node.get_namespace())
        except InputError as error:
            self._obstacle = str(error)
            return None

    def _choose(self) -> None:
        silent = (self._subscriptions.keys() & self._offered.keys()) - self._heard.keys()
        if self._deadline is None or (silent and time.monotonic() < self._deadline):
            return
        self._deadline, recent = None, self._now() - round(3e9 * _GRACE)
        # A camera that has gone must not stand in the way of one that has come.
        for topic, (_, arrival) in list(self._heard.items()):
            if topic not in self._offered and arrival < recent:
                del self._heard[topic]
                self._drop(topic)
        self._provisional = bool(self._heard.keys() - self._offered.keys())
        if (topics := self._select()) is None:
            return
        for topic in self._heard:
            if topic not in topics:
                self._drop(topic)
            elif topic in self._offered:
                self._subscribe(topic)
        if topics != self.topics:
            self._node.get_logger().info(topics.describe("color_topic"))
            self._pairing = Pairing(topics, self._transforms, self._config)
            for topic, (message, arrival) in self._heard.items():
                if topic in topics:
                    self._pairing.add(topic, message, arrival)
        elif self._pairing:
            self._pairing.topics = topics  # the same, but for what else there is

    def _flush(self) -> None:
        for capture in self._pairing.ready(self._now()) if self._pairing else ():
            self._deliver(capture)
