"""Each object in its context as a chunk: its size, its height above the floor, and its neighbours."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ocl_ros.context.declarative import Blend, Chunks
from ocl_ros.context.gist import existence
from ocl_ros.values.labels import OBJECTS, Distribution
from ocl_ros.values.plan import Plan

SHAPE = ("length", "width", "height", "elevation")  # in decimetres
SLOTS = (*SHAPE, *OBJECTS)
_REACH = 0.7  # metres from an object's edge to a neighbour's middle
_THRESHOLD = -8.0
_STRENGTH = 8.0  # ACT-R's maximum associative strength
_COLUMNS = {label: index for index, label in enumerate(OBJECTS)}


class Surroundings:
    """The graph of which placed object is beside which."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        own, near, _ = plan.within(_REACH, plan)
        # A chair is beside a long table, although the table's middle is far from it.
        links = np.unique(
            np.concatenate([own * len(plan) + near, near * len(plan) + own])[
                np.tile(own != near, 2)
            ]
        )
        self._own, self._near = np.divmod(links, max(len(plan), 1))
        self._bottoms = np.array([node.extent.bottom for node in plan.nodes if node.extent])

    def by_centrality(self) -> list[int]:
        """By Katz centrality: walks of up to three links, of which the longer count for less."""
        walks, total = np.ones(len(self.plan)), np.zeros(len(self.plan))
        for _ in range(3):
            walks[:] = 0.1 * np.bincount(self._own, walks[self._near], len(walks))
            total += walks
        return [int(n) for n in np.argsort(-total, kind="stable")]

    def chunk(self, index: int) -> np.ndarray:
        """The values of SLOTS."""
        values, (x, y, z) = np.zeros(len(SLOTS), np.float32), self.plan.sizes[index]
        values[:4] = 10 * np.array(
            [max(x, y), min(x, y), z, self._bottoms[index] - self._bottoms.min()]
        )
        for node in (self.plan.nodes[near] for near in self._near[self._own == index]):
            for label, share in (node.raw or {node.label: 1.0}).items():
                if label in _COLUMNS:
                    values[len(SHAPE) + _COLUMNS[label]] += share * existence(node)
        return values


@dataclass(frozen=True)
class Recollection:
    """What things like one object, in places like its own, have had about them."""

    kinds: np.ndarray  # of room, as a distribution
    lacking: Distribution  # the neighbours that they had and it has not, by how many


@dataclass(frozen=True)
class Exemplars:
    """Of one label."""

    chunks: Chunks
    kind_of: np.ndarray

    def recall(self, cue: np.ndarray, goal: Distribution, kinds: int) -> Recollection | None:
        """The goal brings to mind the places where such a thing has been, but has no say on the room."""
        match = self.chunks.match(cue)
        plain = Blend.of(match, threshold=_THRESHOLD)
        if plain is None:
            return None
        primed = Blend.of(match + self.chunks.spread(goal, _STRENGTH)) if goal else None
        short = ((primed or plain).numbers(self.chunks.values) - cue)[len(SHAPE) :]
        lacking = {OBJECTS[n]: float(short[n]) for n in np.flatnonzero(short > 0.05)}
        return Recollection(plain.symbols(self.kind_of, kinds), lacking)
