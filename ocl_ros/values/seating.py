"""Seats stand in for people: who sits at which table, beside whom, and in sight of whom."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ocl_ros.values.geometry import wrap
from ocl_ros.values.labels import SEATS, TABLES
from ocl_ros.values.scene import Node

SOCIAL_DISTANCE = 60 * 0.0254
VIEW_ANGLE = math.radians(190)
_AT_TABLE = 0.65  # metres from a seat's middle to the table's edge


@dataclass(frozen=True)
class Seating:
    seats: list[Node]
    tables: list[Node]
    table_of: np.ndarray  # (seats,) an index into `tables`, or -1
    pairs: np.ndarray  # (n, 2) seats within the social distance
    distances: np.ndarray  # (n,)
    mutual: np.ndarray  # (n,) each is in the other's view
    alignment: np.ndarray  # (n,) the cosine between their headings; NaN if one is not known

    @classmethod
    def of(cls, objects: Sequence[Node]) -> Seating:
        seats = [node for node in objects if node.label in SEATS and node.extent]
        tables = [node for node in objects if node.label in TABLES and node.extent]
        places = np.array([node.extent.centre for node in seats if node.extent]).reshape(-1, 3)
        headings = np.array([node.heading for node in seats], float)
        tree = KDTree(places[:, :2])
        gaps, table_of = np.full(len(seats), _AT_TABLE), np.full(len(seats), -1)
        for index, box in enumerate(node.extent for node in tables if node.extent):
            near = np.array(
                tree.query_ball_point(box.centre[:2], max(box.size[:2]) + _AT_TABLE), int
            )
            gap = np.linalg.norm(np.maximum(box.outside(places[near])[:, :2], 0), axis=1)
            nearer = gap < gaps[near]
            gaps[near[nearer]], table_of[near[nearer]] = gap[nearer], index
        pairs = tree.query_pairs(SOCIAL_DISTANCE, output_type="ndarray")
        pairs = pairs[np.lexsort(pairs.T[::-1])]
        dx, dy = (places[pairs[:, 1]] - places[pairs[:, 0]]).T[:2]
        bearing, (first, second) = np.arctan2(dy, dx), headings[pairs.T]
        off_axis = np.maximum(np.abs(wrap(bearing - first)), np.abs(wrap(bearing + np.pi - second)))
        mutual, alignment = off_axis <= VIEW_ANGLE / 2, np.cos(first - second)
        return cls(seats, tables, table_of, pairs, np.hypot(dx, dy), mutual, alignment)
