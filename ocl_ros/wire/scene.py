"""ocl_ros/SceneGraph, RelationArray and SceneClass."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ocl_ros.camera.headers import frame_of, nanoseconds, stamp_of
from ocl_ros.values.labels import best
from ocl_ros.values.scene import Node, Relation, SceneClass, SceneGraph
from ocl_ros.wire import common
from ocl_ros.wire.building import Fields, field_class, live_message


def _about(scene: SceneGraph) -> Fields:
    return {"header": common.header_fields(scene.stamp, scene.frame), "epoch": scene.epoch}


def _observer(scene: SceneGraph) -> Fields:
    return {"observer": common.pose_fields(scene.observer) or common.NOWHERE}


def scene_fields(scene: SceneGraph) -> Fields:
    return (
        _about(scene)
        | _observer(scene)
        | {
            "fixed": scene.fixed,
            "nodes": [_node_fields(node) for node in scene.nodes],
            "edges": [_relation_fields(edge) for edge in scene.edges],
            "look": common.distribution_fields(scene.look),
        }
    )


class SceneMessages:
    """`scene_fields` for rclpy, with the nodes and edges that have not changed already built."""

    def __init__(self, kind: Any) -> None:
        self._node_kind, self._edge_kind = field_class(kind, "nodes"), field_class(kind, "edges")
        self._nodes: dict[int, tuple[Node, Any]] = {}
        self._edges: dict[Relation, Any] = {}

    def fields(self, scene: SceneGraph, *, whole: bool) -> Fields:
        """What a whole scene no longer has is forgotten."""
        nodes = {}
        for node in scene.nodes:
            built = self._nodes.get(node.id)
            if built is None or built[0] != node:
                built = node, live_message(self._node_kind, _node_fields(node))
            nodes[node.id] = built
        edges = {
            edge: self._edges.get(edge) or live_message(self._edge_kind, _relation_fields(edge))
            for edge in scene.edges
        }
        if whole:
            self._nodes, self._edges = nodes, edges
        else:
            self._nodes.update(nodes)
            self._edges.update(edges)
        return scene_fields(replace(scene, nodes=(), edges=())) | {
            "nodes": [message for _, message in nodes.values()],
            "edges": list(edges.values()),
        }


def read_scene_graph(message: Any) -> SceneGraph:
    located = frame_of(message) and not math.isnan(message.observer.position.x)
    return SceneGraph(
        nodes=tuple(_read_node(node) for node in message.nodes),
        edges=read_relations(message.edges),
        stamp=stamp_of(message),
        frame=frame_of(message),
        fixed=message.fixed,
        epoch=message.epoch,
        observer=common.read_pose(message.observer) if located else None,
        look=common.read_distribution(message.look),
    )


def _node_fields(node: Node) -> Fields:
    look, descriptor = common.distribution_fields(node.look), np.array(node.descriptor, np.float32)
    return ({"look": look, "descriptor": descriptor} if node.look else {}) | {
        "id": node.id,
        "kind": node.kind,
        "label": node.label,
        "score": node.score,
        "raw": common.distribution_fields(node.raw),
        "primed": common.distribution_fields(node.primed),
        "extent": common.box_fields(node.extent),
        "heading": math.nan if node.heading is None else node.heading,
        "uncertainty": math.nan if node.uncertainty is None else node.uncertainty,
        "last_seen": common.time_fields(node.last_seen or 0),
        "in_view": node.in_view,
        "box": list(node.box or (0.0,) * 4),
        "slot": node.slot or 0,
    }


def _read_node(message: Any) -> Node:
    return Node(
        id=message.id,
        kind=message.kind,
        label=message.label,
        score=message.score,
        raw=common.read_distribution(message.raw),
        primed=common.read_distribution(message.primed),
        extent=common.read_box(message.extent),
        heading=None if math.isnan(message.heading) else message.heading,
        uncertainty=None if math.isnan(message.uncertainty) else message.uncertainty,
        last_seen=nanoseconds(message.last_seen) if message.kind == "object" else None,
        in_view=message.in_view,
        box=tuple(message.box.tolist()) if message.slot else None,
        slot=message.slot or None,
        look=common.read_distribution(message.look),
        descriptor=tuple(message.descriptor.tolist()),
    )


def _relation_fields(relation: Relation) -> Fields:
    return {
        "name": relation.name,
        "ids": np.array(relation.ids, np.uint32),
        "score": float(relation.score),
        "viewpoint": relation.viewpoint,
    }


def relations_fields(relations: Iterable[Relation], scene: SceneGraph) -> Fields:
    return (
        _about(scene)
        | _observer(scene)
        | {"relations": [_relation_fields(relation) for relation in relations]}
    )


def read_relations(messages: Iterable[Any]) -> tuple[Relation, ...]:
    return tuple(Relation(m.name, tuple(m.ids.tolist()), m.score, m.viewpoint) for m in messages)


def scene_class_fields(scene_class: SceneClass, scene: SceneGraph) -> Fields:
    label, score = best(scene_class.rooms)
    return _about(scene) | {
        "label": label,
        "score": score,
        "rooms": common.distribution_fields(scene_class.rooms),
        "evidence": list(scene_class.evidence),
        "remembered": list(scene_class.remembered),
        "room": scene_class.room,
        "other_rooms": np.array(list(scene_class.elsewhere), np.uint32),
        "other_kinds": [common.distribution_fields(k) for k in scene_class.elsewhere.values()],
    }


def read_scene_class(message: Any) -> SceneClass:
    others = map(common.read_distribution, message.other_kinds)
    return SceneClass(
        common.read_distribution(message.rooms),
        tuple(message.evidence),
        tuple(message.remembered),
        message.room,
        dict(zip(message.other_rooms.tolist(), others, strict=True)),
    )
