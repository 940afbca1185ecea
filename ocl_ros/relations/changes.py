"""What has appeared, moved or gone, from one snapshot of a map to the next."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ocl_ros.values.frame import DataClock
from ocl_ros.values.labels import UNKNOWN
from ocl_ros.values.scene import Node, Relation, SceneGraph

CHANGES = ("appeared", "moved", "gone")
NEWS_FOR = 10.0  # seconds for which a change is reported
_STEP = 0.15  # metres by which the middle of a thing that has moved is clear of its old box
_TOGETHER = 3  # this many things, moved the same way at once, are a correction of the map
_DOUBTFUL = 0.35  # a thing that leaves the map with a lower score was never there


@dataclass(frozen=True)
class Change:
    name: str
    node: Node  # as it was last known
    time: float


class Changes:
    def __init__(self) -> None:
        self.recent: dict[int, Change] = {}  # by id
        self._known: dict[int, Node] = {}  # each as it last was
        self._rested: dict[int, Node] = {}  # and as it was when it came to its place
        self._frame: str | None = None
        self._clock = DataClock()

    def __call__(self, scene: SceneGraph, *, whole: bool) -> list[Relation]:
        """The first whole scene is no news. Only a whole one can show that a thing has gone."""
        now, objects = self._clock.advance(scene.stamp), {n.id: n for n in scene.of_kind("object")}
        self.recent = {key: c for key, c in self.recent.items() if now - c.time < NEWS_FOR}
        if scene.frame != self._frame:
            if whole:
                self._frame, self._known, self._rested = scene.frame, objects, dict(objects)
            return []
        rested = self._rested
        news = [("appeared", node) for key, node in objects.items() if key not in rested]
        rested |= {node.id: node for _, node in news}
        if scene.fixed:
            moves = [
                (rested[key], node) for key, node in objects.items() if _moved(rested[key], node)
            ]
            news += [("moved", node) for node in _on_their_own(moves)]
            rested |= {node.id: node for _, node in moves}
        self._known |= objects
        for key in sorted(self._known.keys() - objects.keys()) if whole else ():
            lost = self._known.pop(key)
            del rested[key]
            self.recent.pop(key, None)
            if lost.score >= _DOUBTFUL and not any(_merged(lost, n) for n in objects.values()):
                news.append(("gone", lost))
        self.recent |= {node.id: Change(name, node, now) for name, node in news}
        return [Relation(c.name, (key,), round(c.node.score, 2)) for key, c in self.recent.items()]


def _moved(old: Node, new: Node) -> bool:
    """A box that only grows, as more of a thing is seen, keeps its old middle inside it."""
    if old.extent is None or new.extent is None:
        return False
    if math.dist(old.extent.centre, new.extent.centre) < _STEP:
        return False
    return all(
        box.outside(np.array([other.centre])).max() > _STEP
        for box, other in ((old.extent, new.extent), (new.extent, old.extent))
    )


def _on_their_own(moves: Sequence[tuple[Node, Node]]) -> list[Node]:
    """Those that were seen in their new place, and did not go there with several others."""
    steps = [
        np.subtract(new.extent.centre, old.extent.centre)
        for old, new in moves
        if old.extent and new.extent
    ]
    if not steps:
        return []
    company = KDTree(steps).query_ball_point(steps, _STEP, return_length=True)
    return [
        new
        for (old, new), count in zip(moves, company, strict=True)
        if count < _TOGETHER and (new.last_seen != old.last_seen or not new.last_seen)
    ]


def _merged(lost: Node, other: Node) -> bool:
    """Whether it looks as if the map had found the two to be one."""
    if lost.extent is None or other.extent is None or not lost.extent.is_within(0, other.extent):
        return False
    return other.share({lost.category}) > 0.1 or (
        lost.category == UNKNOWN and other.extent.outside(np.array([lost.extent.centre])).max() < 0
    )
