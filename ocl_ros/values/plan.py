"""Many boxes at once, as seen from above."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.spatial import KDTree

from ocl_ros.values.scene import Node


@dataclass(frozen=True)
class Plan:
    """Placed objects as arrays."""

    nodes: list[Node]
    places: np.ndarray  # (n, 2)
    sizes: np.ndarray  # (n, 3)
    yaws: np.ndarray  # (n,)
    headings: np.ndarray  # (n,) NaN if not known
    levels: np.ndarray  # (n,) the heights of their middles

    @classmethod
    def of(cls, objects: Iterable[Node]) -> Plan:
        nodes = [node for node in objects if node.extent]
        rows = [(*b.centre, *b.size, b.yaw, n.heading) for n in nodes if (b := n.extent)]
        table = np.array(rows, float).reshape(-1, 8)
        return cls(nodes, table[:, :2], table[:, 3:6], table[:, 6], table[:, 7], table[:, 2])

    @classmethod
    def of_points(cls, spots: np.ndarray) -> Plan:
        """Of complex places, with no nodes and no size."""
        zeros = np.zeros((len(spots), 3))
        return cls([], np.column_stack([spots.real, spots.imag]), zeros, *zeros.T)

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.places)

    @cached_property
    def spots(self) -> np.ndarray:
        """(n,) the places as complex numbers."""
        return np.asarray(self.places @ (1, 1j))

    @cached_property
    def axes(self) -> np.ndarray:
        """(n,) complex: the way each one's own x points."""
        return np.exp(1j * self.yaws)

    def halves(self, rows: np.ndarray) -> np.ndarray:
        """(2, m) half of each one's length and width; in this order numpy's inner loops are long."""
        return self.sizes.T[:2].take(rows, 1) / 2

    def centrelines(self) -> np.ndarray:
        """(n, 2) complex: the ends of each one's longer axis, as for a wall."""
        across = self.sizes[:, 1] > self.sizes[:, 0]
        half = np.exp(1j * (self.yaws + across * np.pi / 2)) * self.sizes[:, :2].max(1) / 2
        return np.asarray(self.spots[:, None] + half[:, None] * (-1, 1))

    def within(self, reach: float, other: Plan) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each of ours, and each of `other` whose middle is within `reach` of its edge; and how far."""
        radii = np.hypot(*self.sizes.T[:2]) / 2 + reach
        found = other.tree.query_ball_point(self.places, radii, return_sorted=True)
        own = np.repeat(np.arange(len(self)), [len(each) for each in found])
        near = np.fromiter(chain.from_iterable(found), int, len(own))
        (dx, dy), yaws = (other.places[near] - self.places[own]).T, self.yaws[own]
        local = dx * np.cos(yaws) + dy * np.sin(yaws), dy * np.cos(yaws) - dx * np.sin(yaws)
        gaps = np.hypot(*np.maximum(np.abs(local) - self.halves(own), 0))
        return own[gaps < reach], near[gaps < reach], gaps[gaps < reach]
