"""The whole map as it was last shown, brought up to date by each vicinity since."""

from __future__ import annotations

from dataclasses import replace

from ocl_ros.values.scene import CONTAINS, Node, Relation, SceneGraph


class Overview:
    def __init__(self) -> None:
        self._latest = SceneGraph()
        self._nodes: dict[int, Node] = {}
        self._parents: dict[int, Relation] = {}  # by what they contain

    def take(self, scene: SceneGraph, *, whole: bool) -> None:
        if whole:
            self._nodes, self._parents = {}, {}
        self._latest = scene
        self._nodes |= {node.id: node for node in scene.nodes}
        self._parents |= {edge.ids[1]: edge for edge in scene.edges if edge.name == CONTAINS}

    def scene(self) -> SceneGraph:
        """With no edges but the hierarchy. The latest's nodes are first, as the robot's room must be."""
        nodes = {node.id: node for node in self._latest.nodes} | self._nodes
        return replace(self._latest, nodes=(*nodes.values(),), edges=(*self._parents.values(),))
