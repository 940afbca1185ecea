"""What perception should expect, given the room that comes to mind and the map."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ocl_ros.context.gist import LAYOUT
from ocl_ros.context.memory import Memory
from ocl_ros.values.labels import MOVING, UNKNOWN, Distribution
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.values.world_model import Expectation

_RANGE = 10.0  # metres


def expected_labels(memory: Memory, rooms: Distribution) -> Distribution:
    """Above a half for what this kind of room has more often than others, seen here yet or not."""
    here = memory.presence @ np.array([rooms[room] for room in memory.rooms]) + 0.02
    lifts = here / (here + memory.presence.mean(1) + 0.02)
    return {s: p for s, p in zip(memory.slots, lifts.tolist(), strict=True) if s not in LAYOUT}


def expected_objects(scene: SceneGraph, objects: Sequence[Node]) -> tuple[Expectation, ...]:
    """What should still be where it was, near the observer, least certain first."""
    if not scene.fixed or scene.observer is None:
        return ()
    eye = scene.observer[:3, 3].tolist()
    expected = [
        Expectation(
            node.id, node.label, min(1.5 * node.score, 1) * node.raw.get(node.label, 1), node.extent
        )
        for node in objects
        if node.extent
        and node.label not in (*MOVING, UNKNOWN)
        and math.dist(eye, node.extent.centre) < _RANGE
    ]
    return tuple(sorted(expected, key=lambda expectation: expectation.score))
