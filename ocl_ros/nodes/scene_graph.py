"""The scene graph node: slots in, the lasting graph out."""

from __future__ import annotations

import re
import time
from typing import Any, ClassVar

import numpy as np
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from ocl_ros import msg, srv
from ocl_ros.graph.stage import Mapper
from ocl_ros.nodes.base import LATCHED, StageNode
from ocl_ros.values.configs import GraphConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import home_folder
from ocl_ros.values.scene import Relation, SceneClass, SceneGraph
from ocl_ros.values.scene_file import write_scene
from ocl_ros.views.markers import scene_markers
from ocl_ros.wire.scene import read_relations, read_scene_class, scene_fields
from ocl_ros.wire.sensors import tf_fields
from ocl_ros.wire.slots import read_slots
from ocl_ros.wire.standard import markers_fields, objects_fields


class SceneGraphNode(StageNode):
    OUTPUTS: ClassVar = {
        "scene_graph": (msg.SceneGraph, LATCHED),
        "objects": (Detection3DArray, 10),
        "markers": (MarkerArray, 2),
        "/tf_static": (TFMessage, LATCHED),
    }

    def acquire(self) -> None:
        # Ids start again with the node, so its epochs must not repeat an earlier run's.
        self._mapper = Mapper(self.config(GraphConfig), epoch=int(time.time()))
        self._scene = SceneGraph()
        self._scene_class = SceneClass()
        self._relations: tuple[Relation, ...] = ()
        self._unshown_since: float | None = None  # when slots last came that no snapshot has shown
        self._anchor, self._drawn = "", False

    def connect(self) -> None:
        self.listen(msg.SlotArray, "slots", self._on_slots, 10)
        self.listen(msg.RelationArray, "relations", self._on_relations, LATCHED)
        self.listen(msg.SceneClass, "scene_class", self._on_scene_class, LATCHED)
        self.serve(srv.Save, "save", self._save)
        self.serve(Trigger, "reset", self._reset)
        self.every(0.25, self._catch_up)

    def waiting_for(self) -> str:
        return self.resolve_topic_name("slots")

    def health(self) -> tuple[list[str], dict[str, str]]:
        return [], {"objects": str(len(self._scene.of_kind("object"))), "frame": self._scene.frame}

    def _on_slots(self, message: Any) -> None:
        slots = read_slots(message)
        self._mapper.update(slots)
        self._unshown_since = time.monotonic()
        self.count_result()
        if self._mapper.due:
            self._publish()
        self._anchor_view(self._scene.frame or slots.camera)

    def _on_relations(self, message: Any) -> None:
        if message.epoch == self._scene.epoch:
            self._relations, self._drawn = read_relations(message.relations), False

    def _on_scene_class(self, message: Any) -> None:
        if message.epoch == self._scene.epoch:
            self._scene_class, self._drawn = read_scene_class(message), False

    def _catch_up(self) -> None:
        """Shows the last frames once the data has stopped, and draws for whoever has begun to watch."""
        if (
            self._unshown_since
            and time.monotonic() - self._unshown_since > 1 / self._mapper.config.rate
        ):
            self._publish()
        watched = self.wanted("markers") and bool(self._anchor)
        if watched and not self._drawn:
            self.send("markers", markers_fields(scene_markers(self._annotated()), self._anchor))
        self._drawn = watched

    def _annotated(self) -> SceneGraph:
        return self._scene.annotated(self._scene_class, self._relations)

    def _publish(self) -> None:
        scene = self._mapper.snapshot()
        if scene.epoch != self._scene.epoch:
            self._scene_class, self._relations = SceneClass(), ()
        self._scene, self._unshown_since, self._drawn = scene, None, False
        self.send("scene_graph", scene_fields(self._annotated()))
        if self.wanted("objects"):
            self.send("objects", objects_fields(scene))

    def _anchor_view(self, frame: str) -> None:
        """RViz opens in `ocl_view`, which is whichever frame the graph is in."""
        if frame != self._anchor:
            self._anchor, view = frame, f"{self.get_namespace()}/view".strip("/").replace("/", "_")
            self.send("/tf_static", tf_fields(0, frame, view, np.eye(4)))

    def _save(self, request: Any) -> str:
        # Anyone on the ROS graph can call this, so it takes a name and never a path.
        if not re.fullmatch(r"[\w-]{0,100}", request.name):
            raise InputError("a name is up to 100 letters, digits, - and _")
        path = home_folder() / "scenes" / f"{request.name or 'scene'}.json"
        self._publish()
        write_scene(self._annotated(), path)
        return str(path)

    def _reset(self, _: Any) -> str:
        self._mapper.reset()
        self._publish()
        return f"the map is empty; its epoch is {self._mapper.epoch}"
