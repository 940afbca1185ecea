"""The whole map as it was last shown, brought up to date by each vicinity since."""

from __future__ import annotations

from dataclasses import replace

from ocl_ros.values.scene import CONTAINS, Node, Relation, SceneGraph


class Overview:
    def __init__(self) -> None:
        self._whole = self._latest = SceneGraph()
        self._nodes: dict[int, Node] = {}
        self._parents: dict[int, Relation] = {}  # by what they contain

    def take(self, scene: SceneGraph, *, whole: bool) -> None:
        self._latest = scene
        if whole:
            self._whole, self._nodes, self._parents = scene, {}, {}
        else:
            self._nodes |= {node.id: node for node in scene.nodes}
            self._parents |= {edge.ids[1]: edge for edge in scene.edges if edge.name == CONTAINS}

    def scene(self) -> SceneGraph:
        if self._latest is self._whole:
            return self._whole
        # The latest's come first, since the first room is the robot's.
        nodes = dict.fromkeys(node.id for node in self._latest.nodes)
        known = {node.id: node for node in self._whole.nodes} | self._nodes
        kept = (e for e in self._whole.edges if e.name != CONTAINS or e.ids[1] not in self._parents)
        return replace(
            self._latest,
            nodes=tuple(known[key] for key in nodes | known),
            edges=(*kept, *self._parents.values()),
        )
