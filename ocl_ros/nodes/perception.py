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
from ocl_ros.nodes.pupil import Pupil
from ocl_ros.nodes.worker import NewestWins
from ocl_ros.perception.runtimes import spares_cores
from ocl_ros.perception.stage import Encoded, Perception
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.world_model import WorldModel
from ocl_ros.wire.sight import sight_messages
from ocl_ros.wire.world_model import read_world_model


class PerceptionNode(StageNode):
    """The executor only pairs messages. One thread runs the backbone, and another all that follows."""

    OUTPUTS: ClassVar = {
        "slots": (msg.SlotArray, 10),
        "detections": (Detection2DArray, 10),
        "slot_image": (Image, 2),
        "overlay": (Image, 2),
        "reconstruction": (Image, 2),
        "slot_reconstructions": (Image, 2),
        "/tf": (TFMessage, 10),
    }

    def acquire(self) -> None:
        self._camera_config = self.config(CameraConfig)
        self._perception = Perception(self.config(PerceptionConfig))
        self.get_logger().info(f"running on {self._perception.device_note}")

    def connect(self) -> None:
        self._world: WorldModel | None = None
        self._problems: set[str] = set()
        self._lacking: tuple[str, ...] = ()  # of the last frame, however long ago that was
        self._skipped = 0
        self._pupil = Pupil(self, self._perception)
        self._finishing = NewestWins(self._finish)
        self.until_inactive(self._finishing.close)
        self._encoding = NewestWins(self._encode, interval=self._interval)
        self.until_inactive(self._encoding.close)
        self._camera = LiveCamera(self, self._camera_config, self._encoding.put)
        self.until_inactive(self._camera.close)
        self.listen(msg.WorldModel, "world_model", self._on_world_model, LATCHED)

    def retune(self, values: dict[str, Any]) -> None:
        self._perception.config = config_from(PerceptionConfig, values)

    def waiting_for(self) -> str:
        return self._camera.waiting_for

    def health(self) -> tuple[list[str], dict[str, str]]:
        problems, self._problems = self._problems, set()
        dropped = self._encoding.dropped + self._finishing.dropped + self._camera.losses.count
        figures = {
            "device": self._perception.device_note,
            "dropped": dropped,
            "skipped": self._skipped,
        }
        return sorted({*problems, *self._lacking, *self._perception.learner.faults}), {
            key: str(value) for key, value in figures.items()
        }

    def _interval(self) -> float:
        rate = self._perception.config.max_rate
        return 1 / rate if rate else 0.0

    def _on_world_model(self, message: Any) -> None:
        self._world = read_world_model(message)

    def _skip(self, error: InputError) -> None:
        self._skipped += 1
        self._problems.add(f"skipped a frame: {error}")

    def _encode(self, capture: Capture) -> None:
        self._problems.update(capture.lacking)
        self._lacking = capture.lacking
        # Overlapping the two halves takes a core more than the network's own.
        finish = self._finish if spares_cores(self._perception.config) else self._finishing.put
        try:
            finish(self._perception.encode([capture()])[0])
        except InputError as error:
            self._skip(error)

    def _finish(self, encoded: Encoded) -> None:
        try:
            sight = self._perception.perceive(encoded, self._world)
        except InputError as error:
            self._skip(error)
            return
        self._pupil.keep(sight)
        for topic, message in sight_messages(sight, self.wanted):
            self.send(topic, message)
        self.count_result()
