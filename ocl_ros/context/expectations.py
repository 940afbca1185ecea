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


def lifts(memory: Memory, chances: np.ndarray) -> np.ndarray:
    """(slots,): from 0 to 1, and above a half for what such rooms have more often than others."""
    here, anywhere = memory.presence @ chances + 0.02, memory.commonness + 0.02
    return np.asarray(here / (here + anywhere))


def expected_labels(memory: Memory, lift: np.ndarray) -> Distribution:
    return {s: float(value) for s, value in zip(memory.slots, lift, strict=True) if s not in LAYOUT}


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
