"""Every topic of the three nodes, written to a bag as a pipeline runs."""

from __future__ import annotations

import numpy as np

from ocl_ros.camera.topics import IMAGE, INFO, TF_TYPES
from ocl_ros.context.stage import Understanding
from ocl_ros.perception.stage import Sight
from ocl_ros.pipeline import Pipeline
from ocl_ros.values.frame import SECOND, DataClock
from ocl_ros.views.markers import scene_markers
from ocl_ros.wire.bag_writer import BagWriter
from ocl_ros.wire.building import Fields
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.scene import relations_fields, scene_class_fields, scene_fields
from ocl_ros.wire.sensors import camera_info_fields, tf_fields
from ocl_ros.wire.sight import sight_messages
from ocl_ros.wire.standard import markers_fields, objects_fields
from ocl_ros.wire.world_model import world_model_fields

KINDS = {
    "slots": "ocl_ros/msg/SlotArray",
    "detections": "vision_msgs/msg/Detection2DArray",
    "slot_image": IMAGE,
    "overlay": IMAGE,
    "reconstruction": IMAGE,
    "slot_reconstructions": IMAGE,
    "camera_info": INFO,
    "scene_graph": "ocl_ros/msg/SceneGraph",
    "vicinity": "ocl_ros/msg/SceneGraph",
    "objects": "vision_msgs/msg/Detection3DArray",
    "markers": "visualization_msgs/msg/MarkerArray",
    "relations": "ocl_ros/msg/RelationArray",
    "scene_class": "ocl_ros/msg/SceneClass",
    "world_model": "ocl_ros/msg/WorldModel",
    "/tf": TF_TYPES[0],
    "/tf_static": TF_TYPES[0],
}
_LATCHED = ("scene_graph", "relations", "scene_class", "world_model")


class ResultBag:
    """With the camera's pose and calibration, so that it can be viewed without its input."""

    def __init__(self, writer: BagWriter, pipeline: Pipeline) -> None:
        self._writer, self._pipeline = writer, pipeline
        self._clock = DataClock()  # a bag's time must not go back, though its input's may
        self._start: int | None = None
        self._written: Understanding | None = None
        self._camera = self._anchor = ""

    def add(self, sight: Sight) -> None:
        slots = sight.slots
        self._start = slots.stamp if self._start is None else self._start
        self._clock.advance(slots.stamp)
        self._camera = slots.camera
        if slots.fixed and slots.pose is not None:
            self._write("/tf", tf_fields(slots.stamp, slots.frame, slots.camera, slots.pose))
        if slots.intrinsics:
            header = header_fields(slots.stamp, slots.camera)
            self._write("camera_info", camera_info_fields(header, slots.intrinsics))
        for topic, fields in sight_messages(sight, lambda _: True):
            self._write(topic, fields)
        self.add_scene()

    def add_scene(self) -> None:
        """The pipeline's latest snapshot, if it is new. Asking for more would change its results."""
        understanding = self._pipeline.understanding
        if understanding is None or understanding is self._written:
            return
        vicinity = self._pipeline.latest_vicinity
        self._written, scene = understanding, vicinity or self._pipeline.latest_scene
        if self._anchor != (anchor := scene.frame or self._camera):
            self._anchor = anchor
            self._write("/tf_static", tf_fields(0, anchor, "ocl_view", np.eye(4)))
        self._write("vicinity" if vicinity else "scene_graph", scene_fields(scene))
        if not vicinity:
            self._write("objects", objects_fields(scene))
            self._write("markers", markers_fields(scene_markers(scene), anchor))
        self._write("relations", relations_fields(understanding.relations, scene))
        self._write("scene_class", scene_class_fields(understanding.scene_class, scene))
        self._write("world_model", world_model_fields(understanding.world))

    def _write(self, topic: str, fields: Fields) -> None:
        time = max(self._start or 0, 0) + round(self._clock.now * SECOND)
        name = topic if topic[0] == "/" else f"/ocl/{topic}"
        self._writer.write(name, KINDS[topic], time, fields, latched=topic in _LATCHED)
