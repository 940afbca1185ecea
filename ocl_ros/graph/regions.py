"""The floor and the walls, grown from the pieces that each frame shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ocl_ros.graph.tiles import Tiles
from ocl_ros.values.geometry import Box, turn, wrap
from ocl_ros.values.scene import Node
from ocl_ros.values.slots import Slots

_SIGHTINGS = 4  # before a wall is believed


@dataclass
class _Wall:
    box: Box
    sightings: int = 1

    def continues(self, other: _Wall) -> bool:
        if abs(wrap(self.box.yaw - other.box.yaw)) > 0.25:
            return False
        off, along, _ = self.box.outside(np.array([other.box.centre]))[0]
        return bool(off < 0.22 and along < other.box.size[1] / 2 + 1)

    def absorb(self, other: _Wall) -> None:
        share = other.sightings / (min(self.sightings, 30) + other.sightings)
        yaw = self.box.yaw + share * float(wrap(other.box.yaw - self.box.yaw))
        local = np.vstack([self.box.corners(), other.box.corners()]) @ turn(yaw)
        low, high = local.min(0), local.max(0)
        plane = (1 - share) * local[:8, 0].mean() + share * local[8:, 0].mean()
        low[0], high[0] = plane - self.box.size[0] / 2, plane + self.box.size[0] / 2
        self.box, self.sightings = Box.between(low, high, yaw), self.sightings + other.sightings


class Regions:
    def __init__(self, ids: Iterator[int]) -> None:
        self.floor: Box | None = None
        self._ids, self._floor_id = ids, next(ids)
        self._walls: dict[int, _Wall] = {}
        self._tiles = Tiles()

    def update(self, slots: Slots) -> None:
        if not slots.fixed:  # the frame has moved with the camera
            self.floor, self._walls, self._tiles = None, {}, Tiles()
        if slots.floor:
            corners = np.vstack([box.corners() for box in (slots.floor, self.floor) if box])
            corners[:, 2] = np.resize([slots.floor.bottom, slots.floor.top], len(corners))
            self.floor = Box.around(corners)
        for index, box in enumerate(slots.walls):
            if slots.fixed:
                self._add(_Wall(box))
            else:
                self._walls[-1 - index] = _Wall(box, _SIGHTINGS)

    def _add(self, seen: _Wall) -> None:
        """A piece may bridge two known walls, which then become the older one."""
        known = [
            k for k in self._tiles.near(seen.box.corners(), 1) if self._walls[k].continues(seen)
        ]
        key = known[0] if known else next(self._ids)
        wall = self._walls.setdefault(key, seen)
        for other in known[1:]:
            wall.absorb(self._walls.pop(other))
            self._tiles.remove(other)
        if known:
            wall.absorb(seen)
        self._tiles.put(key, wall.box.corners())

    def nodes(self) -> list[Node]:
        floor = [Node(self._floor_id, "region", "floor", extent=self.floor)] if self.floor else []
        return floor + [
            Node(key if key > 0 else next(self._ids), "region", "wall", extent=wall.box)
            for key, wall in self._walls.items()
            if wall.sightings >= _SIGHTINGS
        ]
