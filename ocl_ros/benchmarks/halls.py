"""A scene of any number of objects."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ocl_ros.training.room_views import simulated_layouts
from ocl_ros.values.labels import ROOMS
from ocl_ros.values.scene import Node, SceneGraph

_PITCH = 12.0  # metres between two rooms


def hall(objects: int) -> SceneGraph:
    """Furnished rooms side by side that are all one room, with five labels to each object."""
    rng, nodes, across = np.random.default_rng(0), list[Node](), math.isqrt(objects // 30) + 1
    for index, layout in enumerate(simulated_layouts(objects, rng, furnished=True)):
        for node in layout.nodes:
            if node.extent and len(nodes) < objects and node.label not in ("wall", "floor"):
                (x, y, z), (row, column) = node.extent.centre, divmod(index, across)
                raw = dict.fromkeys(("bench", "stool", "box", "vase"), 0.02) | {node.label: 0.92}
                extent = replace(node.extent, centre=(x + _PITCH * column, y + _PITCH * row, z))
                nodes.append(
                    replace(node, id=len(nodes) + 1, raw=raw, extent=extent, uncertainty=0.1)
                )
        if len(nodes) == objects:
            break
    look = dict.fromkeys(ROOMS, 1 / len(ROOMS))
    return SceneGraph(tuple(nodes), frame="map", fixed=True, observer=np.eye(4), look=look)
