"""One scene's things as arrays, with what several relations need worked out once."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

import numpy as np

from ocl_ros.relations.pairs import Pairs, half_span, ramp
from ocl_ros.values.labels import REGIONS, SEATS
from ocl_ros.values.plan import Plan
from ocl_ros.values.scene import SceneGraph

_CLOSE = 1.0  # metres between footprints
_NEIGHBOURS, _NEIGHBOURHOOD = 4, 2.0  # the most for each thing, and metres between their boxes
_SITTING_HEIGHT = 1.55  # from the foot of a seat to the top of a head, at most
_BACKED = 0.5  # metres from a wall within which a thing has its back to it
_STRANGERS = np.zeros(0, int)
_FIXTURES = frozenset({"board", "door", "mirror", "picture", "window"})
_END_ON = frozenset({"bed", "toilet"})  # these stand with a short side to the wall


class Arrangement:
    def __init__(self, scene: SceneGraph, acquainted: np.ndarray = _STRANGERS) -> None:
        """`acquainted` is `acquaintances` of the scene before."""
        self.scene, self._acquainted = scene, acquainted
        self.homes = {node.id: room for room, members in scene.rooms() for node in members}
        self.nodes = [node for node in scene.nodes if node.id in self.homes]  # objects and regions
        self.plan = Plan.of(self.nodes)
        self.ids = np.array([node.id for node in self.plan.nodes], int)
        self.rooms = np.array([self.homes[node.id].id for node in self.plan.nodes], int)
        self.perceived = np.array([n.uncertainty is not None for n in self.plan.nodes], bool)
        self._labels, self._label_of = np.unique(
            [node.category for node in self.plan.nodes], return_inverse=True
        )
        self.things = ~self.are(REGIONS) & np.array(
            [n.kind == "object" for n in self.plan.nodes], bool
        )

    def are(self, labels: Collection[str]) -> np.ndarray:
        """Which rows of the plan have one of these labels."""
        return np.array([label in labels for label in self._labels.tolist()], bool)[self._label_of]

    def among(self, pairs: Pairs, sources: np.ndarray, anchors: np.ndarray) -> Pairs:
        """Those of the right kinds that share a room."""
        together = self.rooms[pairs.source] == self.rooms[pairs.anchor]
        return pairs[sources[pairs.source] & anchors[pairs.anchor] & together]

    def ids_of(self, pairs: Pairs) -> np.ndarray:
        return np.column_stack([self.ids[pairs.source], self.ids[pairs.anchor]])

    @cached_property
    def eye(self) -> complex | None:
        """Where the robot is, as seen from above."""
        observer = self.scene.observer
        return None if observer is None else complex(*observer[:2, 3])

    @cached_property
    def close(self) -> Pairs:
        """Things at any height whose footprints are close, both ways round."""
        return Pairs.close(self.plan, np.flatnonzero(self.things), _CLOSE)

    @cached_property
    def neighbours(self) -> Pairs:
        """Each thing and the few nearest to it in its room, both ways round. Old ones have leeway."""
        rows = np.flatnonzero(self.things)
        pairs = Pairs.nearest(self.plan, rows, rows, 2 * _NEIGHBOURS + 1)
        rank = np.arange(len(pairs)) - np.searchsorted(pairs.source, pairs.source)
        old = np.isin(self._codes(pairs), self._acquainted)
        kept = old | (rank < _NEIGHBOURS)
        pairs, old = pairs[kept], old[kept]
        pairs = pairs[pairs.distance < _NEIGHBOURHOOD + 0.5 * old]
        return self.among(pairs, self.things, self.things).both_ways()

    @property
    def acquaintances(self) -> np.ndarray:
        return self._codes(self.neighbours)

    def _codes(self, pairs: Pairs) -> np.ndarray:
        return np.asarray((self.ids[pairs.source] << 32) + self.ids[pairs.anchor])

    @cached_property
    def sitting(self) -> tuple[Pairs, np.ndarray]:
        """People, the seats that they are over, and how well each fits."""
        pairs = self.among(self.close, self.are({"person"}), self.are(SEATS))
        if not len(pairs):
            return pairs, np.zeros(0)
        low = ramp(pairs.top - pairs.turned.bottom, _SITTING_HEIGHT, _SITTING_HEIGHT - 0.2)
        return pairs, np.minimum(low, ramp(pairs.beyond.max(0), 0.05, -0.1))

    @cached_property
    def seat_of(self) -> np.ndarray:
        """For each row, that of the seat on which it sits, or its own."""
        (pairs, fits), seats = self.sitting, np.arange(len(self.plan))
        order = np.argsort(fits)[np.count_nonzero(fits < 0.5) :]
        seats[pairs.source[order]] = pairs.anchor[order]  # the best is written last
        return seats

    @cached_property
    def gazes(self) -> np.ndarray:
        """(n,) complex: the way each one faces, or NaN. A person faces as their seat does."""
        own = self.plan.headings
        return np.exp(1j * np.where(np.isnan(own), own[self.seat_of], own))

    def fronts(self, rows: np.ndarray) -> np.ndarray:
        """`gazes`; and for a thing with none, away from the wall that it stands against or hangs on."""
        plan, walls = self.plan, np.flatnonzero(self.are({"wall"}))
        fronts = np.full(len(plan), np.nan, complex)
        for row in np.unique(rows[self.are(_FIXTURES)[rows]]):  # whose wall may not be mapped
            middle = plan.spots[self.rooms == self.rooms[row]].mean()
            fronts[row] = _broadside(plan, row, middle - plan.spots[row])
        pairs = Pairs.nearest(plan, np.unique(rows), walls, 16)
        pairs = pairs[pairs.apart < _BACKED]
        outward = _broadside(plan, pairs.anchor, pairs.offset)
        deep, wide = (half_span(plan, pairs.source, outward * way) for way in (1, 1j))
        # In a corner, the likelier wall is the one along its long side.
        along = np.log((wide + 0.01) / (deep + 0.01)) * np.where(
            self.are(_END_ON)[pairs.source], -1, 1
        )
        order = np.argsort(along - 2 * pairs.apart - 2 * np.maximum(pairs.beyond.max(0) - deep, 0))
        fronts[pairs.source[order]] = outward[order]
        return np.where(np.isnan(self.gazes), fronts, self.gazes)[rows]


def _broadside(plan: Plan, rows: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """The way out of each flat box through the large face that is on this side."""
    thin = plan.axes[rows] * np.where(plan.sizes[rows, 1] < plan.sizes[rows, 0], 1j, 1)
    return np.asarray(thin * np.where((towards / thin).real < 0, -1, 1))
