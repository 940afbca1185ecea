"""Which room each thing is in.

Places are joined by the steps between them and by the things seen from both; a room is what stays
joined once the links through walls are cut.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence

import networkx as nx
import numpy as np

from ocl_ros.graph.looks import Look
from ocl_ros.graph.places import Place, Places
from ocl_ros.values.labels import UNKNOWN
from ocl_ros.values.scene import Node
from ocl_ros.values.slots import Slots

_NEARBY = 11.0  # metres: what the camera cannot see from here has not changed
_AT_HAND = 4.0  # metres within which places change rooms between a large map's whole snapshots
_TALL = 1.25  # metres above the floor; a lower plane may be a counter's front
_LEAST_PLACES, _LEAST_THINGS = 4, 2  # either makes a room; fewer are a doorway


class Rooms:
    def __init__(self, ids: Iterator[int], first: int) -> None:
        self.places = Places()
        self.homes: dict[int, int] = {}  # the room of each object and region
        self.beyond: dict[int, int] = {}  # by room: that of what was seen from it, and not entered
        self.given: dict[int, Look] = {}  # a file's rooms that the camera has not been in
        self._ids, self._first = ids, first

    @property
    def current(self) -> int:
        return self.places.all[self.places.here].room if self.places.all else self._first

    def glimpse(self, slots: Slots, seconds: float, *, fresh: bool) -> None:
        """Pools the picture's look at the place where the camera was last known to be."""
        if self.places.all:
            look = self.places.all[self.places.here].look
            if fresh or not look.sums:
                look.add(slots, seconds)

    def move(self, slots: Slots, seen: list[int], objects: Mapping[int, Node], now: float) -> None:
        spot = complex(*slots.pose[:2, 3]) if slots.fixed and slots.pose is not None else 0j
        if not self.places.all:
            spots = _spots(objects, objects)
            nearest = min(spots, key=lambda key: abs(spots[key] - spot), default=0)
            room = self.homes.get(nearest, self._first)
            self.places.add(Place(spot, room, self.given.pop(room, Look())))
        self.places.visit(slots.camera, spot, seen, now)

    def divide(
        self,
        objects: Mapping[int, Node],
        alive: Container[int],
        regions: Sequence[Node],
        floor: float | None,
        *,
        whole: bool,
    ) -> None:
        """Brings `homes` up to date: all of it, or that near the camera."""
        places = self.places.all
        if whole:
            known = {*objects, *(node.id for node in regions)}
            self.homes = {key: room for key, room in self.homes.items() if key in known}
        if not places:
            return
        eye = places[self.places.here].spot
        nearby = self.places.near(eye, _NEARBY if whole else _AT_HAND)
        walls = [
            node
            for node in regions
            if node.label == "wall"
            and node.extent
            and (floor is None or node.extent.top > floor + _TALL)
            and abs(complex(*node.extent.centre[:2]) - eye) < 2 * _NEARBY + node.extent.size[1] / 2
        ]
        self.places.cut_links(nearby, objects, alive, walls)
        indices = range(len(places)) if whole else nearby
        self._regroup(indices, math.inf if whole else _AT_HAND - 1)
        found = self._of_things([places[n] for n in indices], objects, whole=whole)
        found |= self._of_regions([n for n in regions if whole or n.id not in self.homes])
        if whole:  # what no place saw stays where it was, if that room is still there
            rooms = {*self.given, *(place.room for place in places)}
            self.homes = {key: room for key, room in self.homes.items() if room in rooms}
        self.homes |= {k: room for k, room in found.items() if self.homes.get(k) not in self.given}

    def home(self, key: int) -> int:
        return self.homes.get(key) or self.current

    def nodes(self, homes: Iterable[int], *, whole: bool) -> list[Node]:
        """The robot's room, then all others or only these."""
        looks: dict[int, list[Look]] = {self.current: []}
        wanted = {*homes, *(self.given if whole else ())}
        for place in self.places.all:
            if whole or place.room in wanted or place.room in looks:
                looks.setdefault(place.room, []).append(place.look)
        looks |= {
            key: [self.given.get(key, Look())] for key in sorted(wanted) if not looks.get(key)
        }
        pooled = {key: Look.pooled(own) for key, own in looks.items()}
        return [
            Node(key, "room", UNKNOWN, 0.0, look=look.shares(), descriptor=look.direction())
            for key, look in pooled.items()
        ]

    def _regroup(self, indices: Collection[int], reach: float) -> None:
        """Each group keeps the id that most of its places had, unless an older group has taken it.

        Places beyond `reach` may have links that are not looked at, so they keep their rooms.
        """
        every, among = self.places.all, set(indices)
        eye = every[self.places.here].spot
        joined, watchers = nx.utils.UnionFind(indices), dict[int, int]()
        for index in indices:
            joined.union(
                index,
                *among.intersection(every[index].open_steps),
                *{watchers.setdefault(n, index) for n in every[index].open_sights},
            )
        rim = {n for n in indices if abs(every[n].spot - eye) > reach}
        taken, doorways = {every[n].room for n in rim}, []
        for group in sorted(map(sorted, joined.to_sets())):
            places = [every[n] for n in group]
            things = set().union(*(place.open_sights for place in places))
            if outer := Counter(every[n].room for n in group if n in rim):
                room = outer.most_common(1)[0][0]
            elif taken and len(places) < _LEAST_PLACES and len(things) < _LEAST_THINGS:
                doorways += group
                continue
            elif claims := Counter(place.room for place in places if place.room not in taken):
                room = claims.most_common(1)[0][0]
            else:
                room = self._new_room(places[0].room, things)
            taken.add(room)
            for index in set(group) - rim:
                every[index].room = room
        for index in sorted(doorways):
            if every[index].room not in taken:
                every[index].room = every[index - 1].room

    def _new_room(self, left: int, things: set[int]) -> int:
        homes = Counter(room for key in sorted(things) if (room := self.homes.get(key, 0)))
        if homes and (room := homes.most_common(1)[0][0]) in self.given:
            del self.given[room]
            return room
        return self.beyond.pop(left, 0) or next(self._ids)

    def _of_things(
        self, places: Sequence[Place], objects: Mapping[int, Node], *, whole: bool
    ) -> dict[int, int]:
        """That of the nearest place that saw it. Those seen only through doorways have their own."""
        spots = _spots(set().union(*(place.seen for place in places)), objects)
        claims: dict[int, tuple[int, float, int]] = {}
        for place in places:
            for key in place.seen & spots.keys():
                rank = {True: 0, None: 1, False: 2}[place.sights.get(key)]
                claim = rank, abs(spots[key] - place.spot), place.room
                claims[key] = min(claims.get(key, claim), claim)
        if not whole:  # a place that was not asked may have seen it better
            claims = {
                k: claim for k, claim in claims.items() if not claim[0] or k not in self.homes
            }
        beyond = Counter(room for rank, _, room in claims.values() if rank == 2)
        self.beyond = ({} if whole else self.beyond) | {
            room: self.beyond.get(room) or next(self._ids)
            for room in sorted(beyond)
            if beyond[room] > _LEAST_THINGS
        }
        return {
            key: self.beyond.get(room, room) if rank == 2 else room
            for key, (rank, _, room) in claims.items()
        }

    def _of_regions(self, regions: Sequence[Node]) -> dict[int, int]:
        """A wall's is that of the nearest place in front of it; the one floor's is the first room."""
        places, rooms = self.places.all, {}
        spots = np.array([place.spot for place in places] if regions else [])
        for node in regions:
            rooms[node.id] = places[0].room
            if node.label == "wall" and node.extent:
                ways = (spots - complex(*node.extent.centre[:2])) * np.exp(-1j * node.extent.yaw)
                rooms[node.id] = places[int((np.abs(ways) + 100 * (ways.real < 0)).argmin())].room
        return rooms


def _spots(keys: Iterable[int], objects: Mapping[int, Node]) -> dict[int, complex]:
    return {
        key: complex(*node.extent.centre[:2])
        for key in keys
        if (node := objects.get(key)) and node.extent
    }
