"""The perception node: camera topics in, slots out."""

from __future__ import annotations

from typing import Any, ClassVar

from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from ocl_ros import msg
from ocl_ros.camera.pairing import Capture
from ocl_ros.nodes.base import LATCHED, StageNode
from ocl_ros.nodes.live_camera import LiveCamera
from ocl_ros.nodes.parameters import config_from
from ocl_ros.nodes.worker import NewestWins
from ocl_ros.perception.stage import Encoded, Perception, Sight
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.geometry import inverse
from ocl_ros.values.world_model import WorldModel
from ocl_ros.views.overlay import draw_overlay
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.sensors import image_fields, tf_fields
from ocl_ros.wire.slots import slots_fields
from ocl_ros.wire.standard import detections_fields
from ocl_ros.wire.world_model import read_world_model


class PerceptionNode(StageNode):
    """The executor only pairs messages. One thread runs the backbone, and another all that follows."""

    OUTPUTS: ClassVar = {
        "slots": (msg.SlotArray, 10),
        "detections": (Detection2DArray, 10),
        "slot_image": (Image, 2),
        "overlay": (Image, 2),
        "/tf": (TFMessage, 10),
    }

    def acquire(self) -> None:
        self._camera_config = self.config(CameraConfig)
        self._perception = Perception(self.config(PerceptionConfig))
        self.get_logger().info(f"running on {self._perception.device_note}")

    def connect(self) -> None:
        self._world: WorldModel | None = None
        self._problems: set[str] = set()
        self._skipped = 0
        self._finishing = NewestWins(self._finish)
        self.until_inactive(self._finishing.close)
        self._encoding = NewestWins(self._encode)
        self.until_inactive(self._encoding.close)
        self._camera = LiveCamera(self, self._camera_config, self._encoding.put)
        self.listen(msg.WorldModel, "world_model", self._on_world_model, LATCHED)

    def retune(self, values: dict[str, Any]) -> None:
        self._perception.config = config_from(PerceptionConfig, values)

    def waiting_for(self) -> str:
        return self._camera.waiting_for

    def health(self) -> tuple[list[str], dict[str, str]]:
        problems, self._problems = self._problems, set()
        dropped = self._encoding.dropped + self._finishing.dropped
        figures = {
            "device": self._perception.device_note,
            "dropped": dropped,
            "skipped": self._skipped,
        }
        return sorted(problems), {key: str(value) for key, value in figures.items()}

    def _on_world_model(self, message: Any) -> None:
        self._world = read_world_model(message)

    def _skip(self, error: InputError) -> None:
        self._skipped += 1
        self._problems.add(f"skipped a frame: {error}")

    def _encode(self, capture: Capture) -> None:
        self._problems.update(capture.lacking)
        try:
            self._finishing.put(self._perception.encode([capture()])[0])
        except InputError as error:
            self._skip(error)

    def _finish(self, encoded: Encoded) -> None:
        try:
            self._publish(self._perception.perceive(encoded, self._world))
        except InputError as error:
            self._skip(error)

    def _publish(self, sight: Sight) -> None:
        slots = sight.slots
        if slots.pose is not None and not slots.fixed:
            self.send("/tf", tf_fields(slots.stamp, slots.camera, slots.frame, inverse(slots.pose)))
        self.send("slots", slots_fields(slots))
        self.count_result()
        if self.wanted("detections"):
            self.send("detections", detections_fields(slots))
        if self.wanted("slot_image") or self.wanted("overlay"):
            header, ids = header_fields(slots.stamp, slots.camera), sight.slot_image()
            if self.wanted("slot_image"):
                self.send("slot_image", image_fields(header, ids))
            if self.wanted("overlay"):
                self.send(
                    "overlay", image_fields(header, draw_overlay(sight.frame.bgr, slots, ids))
                )
