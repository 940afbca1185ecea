"""The scene graph as RViz markers: boxes, labels, headings, relations and the rooms."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ocl_ros.values.geometry import Box
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.views.colours import Rgb, label_colour

Point = tuple[float, float, float]

RELATION_COLOURS = {
    "on": (1.0, 0.85, 0.1),
    "proximity": (0.55, 0.55, 0.6),
    "mutual_visibility": (0.1, 0.8, 0.45),
    "near": (0.4, 0.4, 0.75),
    "seated_at": (0.95, 0.45, 0.2),
    "inside": (0.85, 0.4, 0.85),
    "under": (0.3, 0.75, 0.9),
}
_WHITE, _GREY, _LIT = (1.0, 1.0, 1.0), (0.6, 0.6, 0.62), (1.0, 1.0, 0.0)
_HALO = 0.1  # metres


@dataclass(frozen=True)
class Marker:
    namespace: str
    id: int
    shape: Literal["cube", "arrow", "text", "lines"]
    box: Box  # its pose and scale
    colour: Rgb
    opacity: float = 1.0
    text: str = ""
    points: tuple[Point, ...] = ()


def scene_markers(scene: SceneGraph) -> list[Marker]:
    markers, anchors = [], {}
    for node in scene.nodes:
        if node.extent and node.kind == "object":
            markers += _object_markers(node, node.extent)
            anchors[node.id] = (*node.extent.centre[:2], node.extent.top)
        elif node.extent and node.kind == "region":
            markers.append(Marker("regions", node.id, "cube", node.extent, _GREY, 0.2))
    lines: dict[str, list[Point]] = defaultdict(list)
    for edge in scene.edges:
        if edge.name in RELATION_COLOURS and all(end in anchors for end in edge.ids):
            lines[edge.name] += [anchors[end] for end in edge.ids]
    for name, points in lines.items():
        width = 0.006 if name in ("near", "proximity") else 0.015
        pen = Box((0.0, 0.0, 0.0), (width, 0.0, 0.0))
        markers.append(Marker(name, 0, "lines", pen, RELATION_COLOURS[name], points=tuple(points)))
    for room, (x, y, top) in room_anchors(scene):
        name = f"{room.label}:{room.score:.0%}"
        markers.append(_text("room", room.id, (x, y, top + 0.6), 0.3, name))
    return markers


def highlights(objects: Sequence[Node]) -> list[Marker]:
    """A bright shell round each of an answer's objects."""
    return [
        Marker(
            "answer",
            node.id,
            "cube",
            replace(box, size=(x + _HALO, y + _HALO, z + _HALO)),
            _LIT,
            0.6,
        )
        for node in objects
        if (box := node.extent)
        for x, y, z in [box.size]
    ]


def room_anchors(scene: SceneGraph) -> list[tuple[Node, Point]]:
    """Each room that has placed objects, with their middle at the height of the tallest."""
    anchors = []
    for room, members in scene.rooms() if scene.of_kind("room") else ():
        if boxes := [node.extent for node in members if node.extent and node.kind == "object"]:
            x, y = (sum(box.centre[axis] for box in boxes) / len(boxes) for axis in (0, 1))
            anchors.append((room, (x, y, max(box.top for box in boxes))))
    return anchors


def _object_markers(node: Node, box: Box) -> list[Marker]:
    colour, (x, y, _) = label_colour(node.label), box.centre
    height = min(max(0.15 * math.hypot(*box.size), 0.05), 0.12)
    markers = [
        Marker("boxes", node.id, "cube", box, colour, 0.55 if node.in_view else 0.35),
        _text("labels", node.id, (x, y, box.top + height), height, f"{node.label}#{node.id}"),
    ]
    if node.heading is not None:
        arrow = replace(box, centre=(x, y, box.top), size=(0.4, 0.04, 0.04), yaw=node.heading)
        markers.append(Marker("headings", node.id, "arrow", arrow, _WHITE))
    return markers


def _text(namespace: str, number: int, place: Point, height: float, text: str) -> Marker:
    """Without spaces, which RViz 2 draws very wide."""
    return Marker(namespace, number, "text", Box(place, (height,) * 3), _WHITE, text=text)
