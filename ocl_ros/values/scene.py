"""The scene graph at one moment, and what the context says about it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import UNKNOWN, Distribution, best

Kind = Literal["room", "region", "group", "object", "part"]
CONTAINS = "contains"
ROBOT, ANCHOR = "robot", "anchor"  # viewpoints: the observer's, and that of one who faces ids[1]


@dataclass(frozen=True)
class Node:
    id: int
    kind: Kind
    label: str
    score: float = 1.0
    raw: Distribution = field(default_factory=dict)  # over labels, from images alone; sums to 1
    primed: Distribution = field(default_factory=dict)  # the same, given the world model
    extent: Box | None = None
    heading: float | None = None  # the way a seated person would face
    uncertainty: float | None = None  # of the position, in metres
    last_seen: int | None = None  # a stamp
    in_view: bool = False
    box: tuple[float, float, float, float] | None = None  # in the latest image, if it is in view
    slot: int | None = None  # likewise
    alias: str = ""  # another vocabulary's finer name for it, such as `office_chair`
    look: Distribution = field(default_factory=dict)  # the kind that a room's pictures suggest
    descriptor: tuple[float, ...] = ()  # a unit vector: the mean of a room's pictures

    @property
    def category(self) -> str:
        """Its label; or, if that is a taught name, what the images say that it is."""
        return self.label if self.label in self.raw or not self.raw else best(self.raw)[0]

    def share(self, labels: Collection[str]) -> float:
        """The chance, from images alone, that it is one of these."""
        if not self.raw:
            return float(self.label in labels)
        return sum(share for label, share in self.raw.items() if label in labels)


@dataclass(frozen=True)
class Relation:
    """Reads as `ids[0] name ids[1]`: a cup is on a table. `between` has three ids, and a change one."""

    name: str
    ids: tuple[int, ...]
    score: float = 1.0
    viewpoint: str = ""  # of a relation that depends on one


@dataclass(frozen=True)
class SceneClass:
    rooms: Distribution = field(default_factory=dict)
    evidence: tuple[str, ...] = ()  # what spoke most for the likeliest room
    remembered: tuple[str, ...] = ()  # the rooms in memory that had most say
    room: int = 0  # the id of the room that this is about: the robot's
    elsewhere: Mapping[int, Distribution] = field(default_factory=dict)  # the other rooms', by id

    @property
    def label(self) -> str:
        return best(self.rooms)[0]


@dataclass(frozen=True)
class SceneGraph:
    nodes: tuple[Node, ...] = ()
    edges: tuple[Relation, ...] = ()
    stamp: int = 0
    frame: str = ""  # of all 3D values, z up; empty if there are none
    fixed: bool = False  # `frame` stands still
    epoch: int = 0  # changes when the map starts afresh
    observer: np.ndarray | None = None  # the camera's pose in `frame`
    look: Distribution = field(default_factory=dict)  # that of the robot's room

    def of_kind(self, kind: Kind) -> list[Node]:
        return [node for node in self.nodes if node.kind == kind]

    def rooms(self) -> list[tuple[Node, list[Node]]]:
        """Each room with its objects and regions, the robot's first. It holds what no room claims."""
        rooms = self.of_kind("room") or [Node(0, "room", UNKNOWN)]
        members: dict[int, list[Node]] = {room.id: [] for room in rooms}
        parents = (
            {e.ids[1]: e.ids[0] for e in self.edges if e.name == CONTAINS} if rooms[1:] else {}
        )
        for node in self.nodes:
            if node.kind in ("object", "region"):
                parent = parents.get(node.id, -1)  # a room, or a group in one
                members.get(parents.get(parent, parent), members[rooms[0].id]).append(node)
        here = replace(rooms[0], look=rooms[0].look or self.look)
        return [(room, members[room.id]) for room in (here, *rooms[1:])]

    def named(self, kinds: Mapping[int, Distribution]) -> SceneGraph:
        """With these kinds for the rooms that have these ids."""

        def name(room: Node) -> Node:
            label, score = best(kinds[room.id])
            return replace(room, label=label, score=score, raw=kinds[room.id])

        nodes = (name(n) if n.kind == "room" and n.id in kinds else n for n in self.nodes)
        return replace(self, nodes=tuple(nodes))

    def related(self, relations: Iterable[Relation]) -> SceneGraph:
        """With its hierarchy, and those of these relations whose objects are still here."""
        ids = {node.id for node in self.nodes}
        hierarchy = (edge for edge in self.edges if edge.name == CONTAINS)
        return replace(self, edges=(*hierarchy, *(r for r in relations if ids.issuperset(r.ids))))
