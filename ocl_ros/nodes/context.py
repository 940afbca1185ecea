"""The context node: the scene graph in; relations, the room and the world model out."""

from __future__ import annotations

from typing import Any, ClassVar

from ocl_ros import msg
from ocl_ros.context.stage import Context
from ocl_ros.nodes.base import LATCHED, StageNode
from ocl_ros.values.configs import ContextConfig
from ocl_ros.wire.scene import read_scene_graph, relations_fields, scene_class_fields
from ocl_ros.wire.world_model import world_model_fields


class ContextNode(StageNode):
    OUTPUTS: ClassVar = {
        "relations": (msg.RelationArray, LATCHED),
        "scene_class": (msg.SceneClass, LATCHED),
        "world_model": (msg.WorldModel, LATCHED),
    }

    def acquire(self) -> None:
        self._context = Context(self.config(ContextConfig))

    def connect(self) -> None:
        self.listen(msg.SceneGraph, "scene_graph", self._on_scene_graph, LATCHED)

    def waiting_for(self) -> str:
        return self.resolve_topic_name("scene_graph")

    def _on_scene_graph(self, message: Any) -> None:
        scene = read_scene_graph(message)
        understanding = self._context(scene)
        self.send("world_model", world_model_fields(understanding.world))
        self.send("relations", relations_fields(understanding.relations, scene))
        self.send("scene_class", scene_class_fields(understanding.scene_class, scene))
        self.count_result()
