"""The context node: the scene graph in; relations, the room and the world model out."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

from visualization_msgs.msg import MarkerArray

from ocl_ros import msg, srv
from ocl_ros.context.stage import Context
from ocl_ros.nodes.base import LATCHED, StageNode
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.scene import SceneGraph
from ocl_ros.views.markers import highlights
from ocl_ros.wire.answers import answer_fields
from ocl_ros.wire.building import Fields
from ocl_ros.wire.scene import read_scene_graph, relations_fields, scene_class_fields
from ocl_ros.wire.standard import markers_fields
from ocl_ros.wire.world_model import world_model_fields

_HIGHLIGHT = 30  # seconds


class ContextNode(StageNode):
    OUTPUTS: ClassVar = {
        "relations": (msg.RelationArray, LATCHED),
        "scene_class": (msg.SceneClass, LATCHED),
        "world_model": (msg.WorldModel, LATCHED),
        "highlights": (MarkerArray, 2),
    }

    def acquire(self) -> None:
        self._stage = Context(self.config(ContextConfig))
        self._scene: SceneGraph | None = None
        self._whole = True  # or it is a vicinity
        self._fault = ""

    def connect(self) -> None:
        self.listen(
            msg.SceneGraph, "scene_graph", partial(self._on_scene_graph, whole=True), LATCHED
        )
        self.listen(msg.SceneGraph, "vicinity", partial(self._on_scene_graph, whole=False), 2)
        self.serve(srv.Ask, "ask", self._ask)
        self.serve(srv.TeachRoom, "teach_room", self._teach_room)
        self.serve(srv.SetGoal, "set_goal", self._set_goal)

    def waiting_for(self) -> str:
        return self.resolve_topic_name("scene_graph")

    def health(self) -> tuple[list[str], dict[str, str]]:
        return [self._fault] * bool(self._fault), {}

    def _on_scene_graph(self, message: Any, *, whole: bool) -> None:
        self._scene, self._whole = read_scene_graph(message), whole
        self._update(related=True)

    def _ask(self, request: Any) -> Fields:
        answer, scene = self._stage.ask(request.question), self._scene or SceneGraph()
        if self.wanted("highlights"):
            lit = highlights(answer.objects)
            self.send("highlights", markers_fields(lit, scene.frame, seconds=_HIGHLIGHT))
        return answer_fields(answer, scene)

    def _teach_room(self, request: Any) -> str:
        path = self._stage.teach_room(request.name)
        self._update()
        return str(path)

    def _set_goal(self, request: Any) -> str:
        label = self._stage.set_goal(request.goal)
        self._update()
        return f"looking for: {label}" if label else "there is no goal"

    def _update(self, *, related: bool = False) -> None:
        if (scene := self._scene) is None:
            return
        self.count_result()
        try:
            understanding, self._fault = self._stage(scene, whole=self._whole), ""
        except InputError as error:  # from a user's production, or a scene that is past a limit
            self._fault = str(error)
            return
        self.send("world_model", world_model_fields(understanding.world))
        if related:
            self.send("relations", relations_fields(understanding.relations, scene))
        self.send("scene_class", scene_class_fields(understanding.scene_class, scene))
