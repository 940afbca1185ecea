"""The things of one map, by id and by place."""

from __future__ import annotations

import networkx as nx
import numpy as np

from ocl_ros.graph.shifts import Doubts, Shift
from ocl_ros.graph.things import Thing
from ocl_ros.graph.tiles import Tiles
from ocl_ros.values.geometry import turn

MOST_OBJECTS = 20_000  # counting those on trial


class Inventory:
    def __init__(self) -> None:
        self.things: dict[int, Thing] = {}
        self.pairs = nx.Graph()  # edges count how often two were seen `apart` or `together`
        self.watched: set[int] = set()  # those that each frame attends to, wherever it looks
        self.unsettled: set[int] = set()  # changed or removed since the last snapshot
        self.doubts = Doubts()
        self._tiles = Tiles()

    @property
    def full(self) -> bool:
        return len(self.things) >= MOST_OBJECTS

    def put(self, thing: Thing) -> None:
        """Adds it, or files it again where it now is."""
        self.things[thing.id] = thing
        if thing.surface:
            self._tiles.put(thing.id, thing.surface.points)

    def touch(self, thing: Thing) -> None:
        self.watched.add(thing.id)
        self.unsettled.add(thing.id)

    def remove(self, thing: Thing) -> None:
        del self.things[thing.id]
        self.pairs.remove_nodes_from([thing.id])
        self._tiles.remove(thing.id)
        self.doubts.drop(thing.id)
        self.watched.discard(thing.id)
        self.unsettled.add(thing.id)

    def shift(self, shift: Shift) -> None:
        for thing in list(self.things.values()):
            if thing.shape and self.doubts.weigh(thing.id, thing.shape.box, thing.time, shift):
                self.put(thing.moved(shift.motion))
                self.unsettled.add(thing.id)

    def near(self, points: np.ndarray, reach: float) -> list[int]:
        return self._tiles.near(points, reach)

    def neighbours(self, thing: Thing, reach: float) -> list[tuple[Thing, np.ndarray]]:
        """The things whose boxes come within `reach` of its own, with its middle in their axes."""
        if thing.shape is None:
            return []
        box, found = thing.shape.box, []
        for other in (self.things[key] for key in self.near(box.corners(), reach)):
            if other is not thing and other.shape and box.is_within(reach, other.shape.box):
                theirs = other.shape.box
                found.append((other, np.subtract(box.centre, theirs.centre) @ turn(theirs.yaw)))
        return found
