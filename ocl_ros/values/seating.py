"""Seats stand in for people: who sits at which table, beside whom, and in sight of whom."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocl_ros.values.geometry import wrap
from ocl_ros.values.labels import SEATS, TABLES
from ocl_ros.values.plan import Plan
from ocl_ros.values.scene import Node

SOCIAL_DISTANCE = 60 * 0.0254
VIEW_ANGLE = math.radians(190)
AT_TABLE = 0.65  # metres from a seat's middle to the table's edge
_LIKELY = 0.5


@dataclass(frozen=True)
class Seating:
    seats: Plan
    tables: Plan
    table_of: np.ndarray  # (seats,) an index into `tables`, or -1
    pairs: np.ndarray  # (n, 2) seats within reach of each other
    distances: np.ndarray  # (n,)
    off_axis: np.ndarray  # (n,) the wider of the angles at which they see each other, or NaN
    alignment: np.ndarray  # (n,) the cosine between their headings; NaN if one is not known

    @property
    def mutual(self) -> np.ndarray:
        """(n,) each is in the other's view."""
        return self.off_axis <= VIEW_ANGLE / 2

    @classmethod
    def of(cls, objects: Sequence[Node], reach: float = SOCIAL_DISTANCE) -> Seating:
        """A thing that is a chair or a sofa is a seat, even if its likeliest label is neither."""
        seats, tables = (
            Plan.of(node for node in objects if node.share(kind) > _LIKELY)
            for kind in (SEATS, TABLES)
        )
        table, seat, gaps = tables.within(AT_TABLE, seats)
        table_of, order = np.full(len(seats), -1), np.argsort(-gaps, kind="stable")
        table_of[seat[order]] = table[order]  # the nearest is written last
        pairs = seats.tree.query_pairs(reach, output_type="ndarray")
        pairs = pairs[np.lexsort(pairs.T[::-1])]
        dx, dy = (seats.places[pairs[:, 1]] - seats.places[pairs[:, 0]]).T
        bearing, (first, second) = np.arctan2(dy, dx), seats.headings[pairs.T]
        off_axis = np.maximum(np.abs(wrap(bearing - first)), np.abs(wrap(bearing + np.pi - second)))
        return cls(
            seats, tables, table_of, pairs, np.hypot(dx, dy), off_axis, np.cos(first - second)
        )
