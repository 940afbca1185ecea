"""The scene graph node: slots in, the lasting graph out."""

from __future__ import annotations

import math
import time
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from ocl_ros import msg, srv
from ocl_ros.camera.headers import stamp_of
from ocl_ros.graph.keeping import Keeper
from ocl_ros.graph.stage import Mapper
from ocl_ros.nodes.base import LATCHED, StageNode
from ocl_ros.nodes.teacher import Teacher
from ocl_ros.values.configs import GraphConfig
from ocl_ros.values.scene import SceneGraph
from ocl_ros.views.markers import scene_markers
from ocl_ros.wire.scene import SceneMessages, read_relations, read_scene_class
from ocl_ros.wire.sensors import tf_fields
from ocl_ros.wire.slots import read_slots
from ocl_ros.wire.standard import markers_fields, objects_fields

_QUIET = 2.0  # seconds without slots, after which a large map is shown whole


class SceneGraphNode(StageNode):
    OUTPUTS: ClassVar = {
        "scene_graph": (msg.SceneGraph, LATCHED),
        "vicinity": (msg.SceneGraph, 2),
        "objects": (Detection3DArray, 10),
        "markers": (MarkerArray, 2),
        "/tf_static": (TFMessage, LATCHED),
    }

    def acquire(self) -> None:
        # A map that is not restored must not have the epoch of an earlier run's.
        self._mapper = Mapper(self.config(GraphConfig), epoch=int(time.time()))
        self._keeper = Keeper(self._mapper, self.get_fully_qualified_name())
        if self._keeper.restored:
            self.get_logger().info(f"going on with the map in {self._keeper.restored}")
        self._scene, self._messages = SceneGraph(), SceneMessages(msg.SceneGraph)
        self._vicinities: dict[int, list[int]] = {}  # the ids in the last few, by stamp
        self._behind = False  # the last snapshot was not whole
        self._unshown_since: float | None = None  # when the first slots came that none has shown
        self._heard = self._whole_at = self._saved_at = -math.inf
        self._anchor, self._drawn = "", False

    def release(self) -> None:
        self._keeper.close()

    def connect(self) -> None:
        self.listen(msg.SlotArray, "slots", self._on_slots, 10)
        self.listen(msg.RelationArray, "relations", self._on_relations, LATCHED)
        self.listen(msg.SceneClass, "scene_class", self._on_scene_class, LATCHED)
        self.serve(srv.Save, "save", self._save)
        self.serve(srv.Load, "load", self._load)
        self.serve(Trigger, "reset", self._reset)
        self._teacher = Teacher(self, self._mapper, lambda: self._publish(whole=True))
        self.every(0.25, self._catch_up)
        self.until_inactive(self._keeper.autosave)
        if not self._mapper.map.blank:
            self._publish(whole=True)

    def waiting_for(self) -> str:
        return self.resolve_topic_name("slots")

    def health(self) -> tuple[list[str], dict[str, str]]:
        figures = {"objects": str(len(self._mapper.map.objects)), "frame": self._scene.frame}
        return [*self._keeper.warnings(), *self._mapper.warnings()], figures

    def _on_slots(self, message: Any) -> None:
        slots = read_slots(message)
        self._mapper.update(slots)
        self._heard = time.monotonic()
        self._unshown_since = self._unshown_since or self._heard
        self.count_result()
        if self._mapper.due:
            self._publish()
        self._anchor_view(self._scene.frame or (self._mapper.map.latest or slots).camera)

    def _on_relations(self, message: Any) -> None:
        if message.epoch == self._mapper.epoch:
            among = self._vicinities.get(stamp_of(message))
            self._keeper.annotations.relate(read_relations(message.relations), among)
            self._drawn &= bool(self._mapper.whole_interval)

    def _on_scene_class(self, message: Any) -> None:
        if message.epoch == self._mapper.epoch:
            self._keeper.annotations.name(read_scene_class(message))
            self._drawn &= bool(self._mapper.whole_interval)

    def _catch_up(self) -> None:
        """Does by the wall's clock what the data's cannot, once that has stopped or goes in circles."""
        now, mapper = time.monotonic(), self._mapper
        if self._unshown_since and now - self._unshown_since > 1 / mapper.config.rate:
            self._publish()
        elif self._behind and now - self._heard > _QUIET:
            self._publish(whole=True)
            self._keeper.autosave(self._scene)
        if not self._unshown_since and not self._behind:
            self._autosave()
        watched = self.wanted("markers") and bool(self._anchor)
        if watched and not self._drawn:
            scene = self._keeper.annotations.on(self._scene, whole=False)
            self.send("markers", markers_fields(scene_markers(scene), self._anchor))
        self._drawn = watched

    def _publish(self, *, whole: bool = False) -> None:
        now, mapper = time.monotonic(), self._mapper
        whole |= now - self._whole_at >= mapper.whole_interval or mapper.epoch != self._scene.epoch
        scene, self._unshown_since = mapper.snapshot(whole=whole), None
        self._keeper.lease_ids()
        self._behind, self._vicinities = not whole, dict(list(self._vicinities.items())[-16:])
        if whole:
            self._vicinities.pop(scene.stamp, None)
        else:
            self._vicinities[scene.stamp] = [node.id for node in scene.nodes]
        message = self._messages.fields(
            self._keeper.annotations.on(scene, whole=whole), whole=whole
        )
        self.send("scene_graph" if whole else "vicinity", message)
        if whole:
            self._scene, self._whole_at, self._drawn = scene, now, False
            if self.wanted("objects"):
                self.send("objects", objects_fields(scene))
            self._anchor_view(scene.frame or self._anchor)
            self._autosave()

    def _autosave(self) -> None:
        """Only while the last snapshot is whole, and no frame has come since."""
        if time.monotonic() - self._saved_at >= self._mapper.config.autosave and self._scene.nodes:
            self._keeper.autosave(self._scene)
            self._saved_at = time.monotonic()

    def _anchor_view(self, frame: str) -> None:
        """RViz opens in `ocl_view`, which is whichever frame the graph is in."""
        if frame != self._anchor:
            self._anchor, view = frame, f"{self.get_namespace()}/view".strip("/").replace("/", "_")
            self.send("/tf_static", tf_fields(0, frame, view, np.eye(4)))

    def _save(self, request: Any) -> str:
        path = self._keeper.save(request.name)
        self._publish(whole=True)
        return str(path)

    def _load(self, request: Any) -> str:
        path, kept = self._keeper.load(request.name)
        self._teacher.clear_forgotten()
        self._publish(whole=True)
        count, frame = len(self._mapper.map.objects), self._scene.frame or "no frame"
        return self._outcome(f"{path} has {count} objects in {frame}", kept)

    def _reset(self, _: Any) -> str:
        kept = self._keeper.reset()
        self._publish(whole=True)
        return self._outcome("the map is empty", kept)

    def _outcome(self, news: str, kept: Path | None) -> str:
        before = f"; the map before is kept as {kept.stem}" if kept else ""
        return f"{news}; its epoch is {self._mapper.epoch}{before}"
