"""The scene graph at one moment, and what the context says about it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import UNKNOWN, Distribution, best

Kind = Literal["room", "region", "group", "object", "part"]
CONTAINS = "contains"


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


@dataclass(frozen=True)
class Relation:
    """Reads as `ids[0] name ids[1]`: a cup is on a table."""

    name: str
    ids: tuple[int, ...]
    score: float = 1.0


@dataclass(frozen=True)
class SceneClass:
    rooms: Distribution = field(default_factory=dict)
    evidence: tuple[str, ...] = ()  # what spoke most for the likeliest room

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
    look: Distribution = field(default_factory=dict)  # the room that recent pictures suggest

    def of_kind(self, kind: Kind) -> list[Node]:
        return [node for node in self.nodes if node.kind == kind]

    def annotated(self, scene_class: SceneClass, relations: tuple[Relation, ...]) -> SceneGraph:
        """With the room's name, and those relations whose objects are still here."""
        label, score = best(scene_class.rooms or {UNKNOWN: 0.0})
        nodes = tuple(
            replace(n, label=label, score=score, raw=scene_class.rooms) if n.kind == "room" else n
            for n in self.nodes
        )
        ids = {node.id for node in nodes}
        hierarchy = tuple(edge for edge in self.edges if edge.name == CONTAINS)
        current = tuple(relation for relation in relations if ids.issuperset(relation.ids))
        return replace(self, nodes=nodes, edges=hierarchy + current)
