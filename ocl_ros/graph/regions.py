"""The floor and the walls, grown from the pieces that each frame shows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ocl_ros.graph.shifts import Doubts, Shift, moved_box
from ocl_ros.graph.tiles import Tiles
from ocl_ros.values.geometry import Box, turn, wrap
from ocl_ros.values.scene import Node
from ocl_ros.values.slots import Slots

SIGHTINGS = 4  # before a wall is believed


@dataclass
class Wall:
    box: Box
    sightings: int = 1
    time: float = -math.inf  # of the last

    def continues(self, other: Wall) -> bool:
        if abs(wrap(self.box.yaw - other.box.yaw)) > 0.25:
            return False
        off, along, _ = self.box.outside(np.array([other.box.centre]))[0]
        return bool(off < 0.22 and along < other.box.size[1] / 2 + 1)

    def absorb(self, other: Wall) -> None:
        share = other.sightings / (min(self.sightings, 30) + other.sightings)
        yaw = self.box.yaw + share * float(wrap(other.box.yaw - self.box.yaw))
        local = np.vstack([self.box.corners(), other.box.corners()]) @ turn(yaw)
        low, high = local.min(0), local.max(0)
        plane = (1 - share) * local[:8, 0].mean() + share * local[8:, 0].mean()
        low[0], high[0] = plane - self.box.size[0] / 2, plane + self.box.size[0] / 2
        self.box, self.sightings = Box.between(low, high, yaw), self.sightings + other.sightings
        self.time = max(self.time, other.time)


class Regions:
    def __init__(self, ids: Iterator[int]) -> None:
        self.floor: Box | None = None
        self.floor_id = 0
        self.walls: dict[int, Wall] = {}
        self.others: list[Node] = []  # a file's, of kinds that are not mapped
        self._ids, self._tiles, self._doubts = ids, Tiles(), Doubts()

    def update(self, slots: Slots, now: float) -> None:
        if not slots.fixed:  # the frame has moved with the camera
            keys = itertools.chain(self.walls, self._ids)
            self.walls = {next(keys): Wall(box, SIGHTINGS) for box in slots.walls}
            self.floor = None
        if slots.floor:
            corners = np.vstack([box.corners() for box in (slots.floor, self.floor) if box])
            corners[:, 2] = np.resize([slots.floor.bottom, slots.floor.top], len(corners))
            self.floor, self.floor_id = Box.around(corners), self.floor_id or next(self._ids)
        for box in slots.walls if slots.fixed else ():
            self._add(Wall(box, time=now))

    def put(self, key: int, wall: Wall) -> None:
        self.walls[key] = wall
        self._tiles.put(key, wall.box.corners())

    def shift(self, shift: Shift) -> None:
        for key, wall in self.walls.items():
            if self._doubts.weigh(key, wall.box, wall.time, shift):
                self.put(key, replace(wall, box=moved_box(wall.box, shift.motion)))
        if self.floor and shift.certain:
            self.floor = moved_box(self.floor, shift.motion)

    def nodes(self, around: np.ndarray | None, reach: float) -> list[Node]:
        """All, or the floor and the walls within reach of some points."""
        floor = [Node(self.floor_id, "region", "floor", extent=self.floor)] if self.floor else []
        keys = sorted(self.walls) if around is None else self._tiles.near(around, reach)
        walls = [
            Node(key, "region", "wall", extent=self.walls[key].box)
            for key in keys
            if self.walls[key].sightings >= SIGHTINGS
        ]
        return floor + walls + (self.others if around is None else [])

    def _add(self, seen: Wall) -> None:
        """A piece may bridge two known walls, which then become the older one."""
        corners = seen.box.corners()
        for key in self._doubts.near(corners, 1):
            wall = self.walls[key]
            other = replace(wall, box=moved_box(wall.box, self._doubts.motions[key]))
            if other.continues(seen) and not wall.continues(seen):
                self._doubts.drop(key)
                self.put(key, other)
        known = [k for k in self._tiles.near(corners, 1) if self.walls[k].continues(seen)]
        key = known[0] if known else next(self._ids)
        wall = self.walls.get(key, seen)
        for twin in known[1:]:
            wall.absorb(self.walls.pop(twin))
            self._tiles.remove(twin)
        for settled in known:
            self._doubts.drop(settled)
        if known:
            wall.absorb(seen)
        self.put(key, wall)
