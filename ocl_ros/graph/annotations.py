"""What the context has said of one epoch's map, kept for the parts that it is no longer shown."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import chain

from ocl_ros.values.labels import Distribution, best
from ocl_ros.values.scene import CONTAINS, ROBOT, Relation, SceneClass, SceneGraph


class Annotations:
    def __init__(self, scene: SceneGraph) -> None:
        """Starts from the rooms' names and the relations that the scene has."""
        self.epoch = scene.epoch
        self._kinds: dict[int, Distribution] = {
            room.id: room.raw if best(room.raw)[0] == room.label else {room.label: room.score}
            for room in scene.of_kind("room")
        }
        self._relations: dict[int, list[Relation]] = {}  # by their first id
        self._passing: list[Relation] = []  # from where the robot last was
        self.relate((edge for edge in scene.edges if edge.name != CONTAINS), ())

    def name(self, scene_class: SceneClass) -> None:
        self._kinds |= {**scene_class.elsewhere, scene_class.room: scene_class.rooms}

    def relate(self, relations: Iterable[Relation], among: Collection[int] | None) -> None:
        """These are all the relations among some ids, or with None, all that there are.

        Changes, which have one id, are news and no edges of the graph.
        """
        new: dict[int, list[Relation]] = {}
        self._passing = []
        for relation in relations:
            if relation.viewpoint == ROBOT:
                self._passing.append(relation)
            elif len(relation.ids) > 1:
                new.setdefault(relation.ids[0], []).append(relation)
        if among is None:
            self._relations = new
            return
        inside = set(among)
        for key in inside | new.keys():
            own = new.get(key, [])
            told = {(relation.name, relation.ids) for relation in own}
            self._relations[key] = own + [
                old
                for old in self._relations.get(key, ())
                if not inside.issuperset(old.ids) and (old.name, old.ids) not in told
            ]

    def on(self, scene: SceneGraph, *, whole: bool = True) -> SceneGraph:
        """What a whole scene no longer has is forgotten."""
        ids = [node.id for node in scene.nodes]
        kinds = {key: self._kinds[key] for key in ids if key in self._kinds}
        relations = {key: self._relations[key] for key in ids if key in self._relations}
        if whole:
            self._kinds, self._relations = kinds, relations
        return scene.named(kinds).related(chain(*relations.values(), self._passing))
