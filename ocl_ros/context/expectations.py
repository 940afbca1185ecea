"""What perception should expect, given the room that comes to mind and the map."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ocl_ros.context.completion import missing_seats
from ocl_ros.context.gist import Gist
from ocl_ros.context.room_memory import RoomMemory
from ocl_ros.values.labels import MOVING, UNKNOWN, Distribution
from ocl_ros.values.scene import SceneGraph
from ocl_ros.values.world_model import Expectation

_RANGE = 10.0  # metres


def expected_labels(
    memory: RoomMemory, rooms: Distribution, wanted: Iterable[Distribution]
) -> Distribution:
    """Above a half for what such rooms have more often than others, and for what is `wanted`."""
    shares = np.array([rooms.get(kind, 0) for kind in memory.kinds])
    labels, presence = list(memory.presence), np.array(list(memory.presence.values()))
    usual = presence.mean(1)
    here = presence @ shares + (1 - shares.sum()) * usual + 0.02
    odds = dict(zip(labels, (here / (usual + 0.02)).tolist(), strict=True))
    for each in wanted:
        for label, count in each.items():
            odds[label] = odds.get(label, 1) * (1 + count)
    return {label: ratio / (1 + ratio) for label, ratio in odds.items()}


def expected_objects(scene: SceneGraph, gist: Gist) -> tuple[Expectation, ...]:
    """Near the observer, least certain first: what should still be there, and what seems missing."""
    if not scene.fixed or scene.observer is None:
        return ()
    eye = scene.observer[:3, 3].tolist()
    known = [
        Expectation(n.id, n.label, min(1.5 * n.score, 1) * n.raw.get(n.label, 1), n.extent)
        for n in scene.of_kind("object")
        if n.extent
        and math.dist(eye, n.extent.centre) < _RANGE
        and n.label not in (*MOVING, UNKNOWN)
    ]
    near = known + [
        e for e in missing_seats(gist.seating) if math.dist(eye, e.extent.centre) < _RANGE
    ]
    return tuple(sorted(near, key=lambda expectation: expectation.score))
