"""Which room each thing is in.

The camera leaves a place every metre or so. Places are joined by the steps between them and by the
things seen from both; a room is what stays joined once the links through walls are cut.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress

import networkx as nx
import numpy as np

from ocl_ros.graph.looks import Look
from ocl_ros.graph.tiles import Tiles
from ocl_ros.graph.walls import Walls
from ocl_ros.values.labels import MOVING, UNKNOWN
from ocl_ros.values.plan import Plan
from ocl_ros.values.scene import Node
from ocl_ros.values.slots import Slots

_APART = 0.7  # metres between places
_STRIDE = 3.0  # a longer step is a jump of the localiser's
_NEARBY = 11.0  # what the camera cannot see from here has not changed
_TALL = 1.25  # metres above the floor; a lower plane may be a counter's front
_ON_WALL = 0.4  # a door or a picture belongs to both sides, and joins neither to the other
_LEAST_PLACES, _LEAST_THINGS = 4, 2  # either makes a room; fewer are a doorway


@dataclass
class Place:
    spot: complex
    room: int
    look: Look = field(default_factory=Look)
    steps: set[int] = field(default_factory=set)  # to other places
    seen: set[int] = field(default_factory=set)  # things
    open_steps: list[int] = field(default_factory=list)  # those that no wall cuts
    sights: dict[int, bool] = field(default_factory=dict)  # likewise, of things that join places

    @property
    def open_sights(self) -> list[int]:
        return [key for key, clear in self.sights.items() if clear]


class Rooms:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids, self._tiles = ids, Tiles()
        self._places: list[Place] = []
        self._here, self._first = 0, next(ids)
        self._walls = Walls(Plan.of(()))
        self._beyond: dict[int, int] = {}  # by room: that of what was seen from it, and not entered

    def glimpse(self, slots: Slots, seconds: float) -> None:
        """Pools the picture's look at the place where the camera was last known to be."""
        look = self._places[self._here].look
        if not slots.repeated or not look.sums:
            look.add(slots, seconds)

    def move(self, slots: Slots, seen: Iterable[int]) -> None:
        spot = complex(*slots.pose[:2, 3]) if slots.fixed and slots.pose is not None else 0j
        if not self._places:
            self._add(spot, self._first)
        last = self._places[self._here]
        near = [n for n in self._near(spot, _APART) if abs(self._places[n].spot - spot) < _APART]
        spots = np.array([self._places[n].spot for n in near], complex)
        gaps = np.where(
            self._walls.block(np.full(len(near), spot), spots), np.inf, np.abs(spots - spot)
        )
        here = near[int(gaps.argmin())] if np.isfinite(gaps).any() else self._add(spot, last.room)
        if here != self._here and abs(self._places[here].spot - last.spot) < _STRIDE:
            last.steps.add(here)
        self._here = here
        self._places[here].seen.update(seen)

    def divide(
        self, objects: Sequence[Node], regions: Sequence[Node], floor: float | None
    ) -> tuple[list[Node], dict[int, int]]:
        """The rooms, the robot's first, and the room of each object and region."""
        spots = {node.id: complex(*node.extent.centre[:2]) for node in objects if node.extent}
        self._cut_links(objects, spots, regions, floor)
        self._regroup()
        current, places = self._places[self._here].room, self._places
        looks: dict[int, list[Look]] = {current: []}
        for place in places:
            looks.setdefault(place.room, []).append(place.look)
        room_of = dict.fromkeys((node.id for node in (*regions, *objects)), current)
        room_of |= self._of_things(spots) | self._of_regions(regions)
        looks |= {key: [] for key in sorted({*room_of.values()} - {*looks})}
        pooled = {key: Look.pooled(own) for key, own in looks.items()}
        rooms = [
            Node(key, "room", UNKNOWN, 0.0, look=look.shares(), descriptor=look.direction())
            for key, look in pooled.items()
        ]
        return rooms, room_of

    def _near(self, spot: complex, reach: float) -> list[int]:
        return self._tiles.near(np.array([[spot.real, spot.imag]]), reach)

    def _add(self, spot: complex, room: int) -> int:
        self._tiles.put(len(self._places), np.array([[spot.real, spot.imag]]))
        self._places.append(Place(spot, room))
        return len(self._places) - 1

    def _cut_links(
        self,
        objects: Sequence[Node],
        spots: dict[int, complex],
        regions: Sequence[Node],
        floor: float | None,
    ) -> None:
        eye = self._places[self._here].spot
        self._walls = walls = Walls(
            Plan.of(
                node
                for node in regions
                if node.label == "wall"
                and node.extent
                and (floor is None or node.extent.top > floor + _TALL)
                and abs(complex(*node.extent.centre[:2]) - eye)
                < 2 * _NEARBY + node.extent.size[1] / 2
            )
        )
        still = [
            n.id
            for n in objects
            if n.id in spots and n.label not in MOVING and abs(spots[n.id] - eye) < 2 * _NEARBY
        ]
        clear = walls.distances(np.array([spots[key] for key in still], complex)) > _ON_WALL
        joining = {key for key, free in zip(still, clear, strict=True) if free}
        nearby = [self._places[n] for n in self._near(eye, _NEARBY)]
        for place in nearby:
            place.seen &= spots.keys() | set(sorted(place.seen)[-50:])  # the newest may be on trial
            steps, sights = sorted(place.steps), sorted(place.seen & joining)
            ends = np.array(
                [self._places[n].spot for n in steps] + [spots[n] for n in sights], complex
            )
            free = (~walls.block(np.full(len(ends), place.spot), ends)).tolist()
            place.open_steps = list(compress(steps, free))
            place.sights = dict(zip(sights, free[len(steps) :], strict=True))

    def _regroup(self) -> None:
        """Each group keeps the id that most of its places had, unless an older group has taken it."""
        joined, watchers = nx.utils.UnionFind(range(len(self._places))), dict[int, int]()
        for index, place in enumerate(self._places):
            joined.union(
                index,
                *place.open_steps,
                *{watchers.setdefault(n, index) for n in place.open_sights},
            )
        taken: set[int] = set()
        doorways = []
        for group in sorted(map(sorted, joined.to_sets())):
            places = [self._places[n] for n in group]
            things = set().union(*(place.open_sights for place in places))
            if taken and len(places) < _LEAST_PLACES and len(things) < _LEAST_THINGS:
                doorways += group
                continue
            claims = Counter(place.room for place in places if place.room not in taken)
            room = (
                claims.most_common(1)[0][0]
                if claims
                else self._beyond.pop(places[0].room, 0) or next(self._ids)
            )
            taken.add(room)
            for place in places:
                place.room = room
        for index in sorted(doorways):
            if self._places[index].room not in taken:
                self._places[index].room = self._places[index - 1].room

    def _of_things(self, spots: dict[int, complex]) -> dict[int, int]:
        """That of the nearest place that saw it. Those seen only through doorways have their own."""
        claims: dict[int, tuple[int, float, int]] = {}
        for place in self._places:
            for key in place.seen & spots.keys():
                rank = {True: 0, None: 1, False: 2}[place.sights.get(key)]
                claim = rank, abs(spots[key] - place.spot), place.room
                claims[key] = min(claims.get(key, claim), claim)
        beyond = Counter(room for rank, _, room in claims.values() if rank == 2)
        self._beyond = {
            room: self._beyond.get(room) or next(self._ids)
            for room in sorted(beyond)
            if beyond[room] > _LEAST_THINGS
        }
        return {
            key: self._beyond.get(room, room) if rank == 2 else room
            for key, (rank, _, room) in claims.items()
        }

    def _of_regions(self, regions: Sequence[Node]) -> dict[int, int]:
        """A wall's is that of the nearest place in front of it; the one floor's is the first room."""
        spots, rooms = np.array([place.spot for place in self._places]), {}
        for node in regions:
            rooms[node.id] = self._places[0].room
            if node.label == "wall" and node.extent:
                ways = (spots - complex(*node.extent.centre[:2])) * np.exp(-1j * node.extent.yaw)
                rooms[node.id] = self._places[
                    int((np.abs(ways) + 100 * (ways.real < 0)).argmin())
                ].room
        return rooms
