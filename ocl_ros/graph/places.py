"""Where the camera has been: a place every metre or so, with its links to others and to things."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from ocl_ros.graph.looks import Look
from ocl_ros.graph.shifts import Shift
from ocl_ros.graph.tiles import Tiles
from ocl_ros.graph.walls import Walls
from ocl_ros.values.geometry import transform
from ocl_ros.values.labels import MOVING
from ocl_ros.values.plan import Plan
from ocl_ros.values.scene import Node

MOST_PLACES = 20_000
_APART = 0.7  # metres between places
_STRIDE = 3.0  # a longer step is a jump of the localiser's
_ON_WALL = 0.4  # a door or a picture belongs to both sides, and joins neither to the other


@dataclass
class Place:
    spot: complex
    room: int
    look: Look = field(default_factory=Look)
    steps: set[int] = field(default_factory=set)  # to other places
    seen: set[int] = field(default_factory=set)  # things
    open_steps: list[int] = field(default_factory=list)  # those that no wall cuts
    sights: dict[int, bool] = field(default_factory=dict)  # likewise, of things that join places
    time: float = -math.inf  # of the last visit

    @property
    def open_sights(self) -> list[int]:
        return [key for key, clear in self.sights.items() if clear]


class Places:
    def __init__(self) -> None:
        self.all: list[Place] = []
        self.here = 0
        self._tiles, self._walls = Tiles(), Walls(Plan.of(()))
        self._last: dict[str, int] = {}  # by camera

    @property
    def full(self) -> bool:
        return len(self.all) >= MOST_PLACES

    def add(self, place: Place) -> int:
        self._tiles.put(len(self.all), _point(place.spot))
        self.all.append(place)
        return len(self.all) - 1

    def near(self, spot: complex, reach: float) -> list[int]:
        return self._tiles.near(_point(spot), reach)

    def visit(self, camera: str, spot: complex, seen: Iterable[int], now: float) -> None:
        before = self._last.get(camera, self.here)
        last = self.all[before]
        near = [n for n in self.near(spot, _APART) if abs(self.all[n].spot - spot) < _APART]
        spots = np.array([self.all[n].spot for n in near], complex)
        gaps = np.where(
            self._walls.block(np.full(len(near), spot), spots), np.inf, np.abs(spots - spot)
        )
        if np.isfinite(gaps).any():
            here = near[int(gaps.argmin())]
        else:
            here = before if self.full else self.add(Place(spot, last.room))
        if here != before and abs(self.all[here].spot - last.spot) < _STRIDE:
            last.steps.add(here)
        self.here = self._last[camera] = here
        self.all[here].seen.update(seen)
        self.all[here].time = now

    def shift(self, shift: Shift) -> None:
        for index, place in enumerate(self.all):
            if place.time >= shift.since:
                place.spot = complex(*transform(shift.motion, _point(place.spot))[0, :2])
                self._tiles.put(index, _point(place.spot))
        self._walls = Walls(Plan.of(()))

    def cut_links(
        self,
        indices: Sequence[int],
        objects: Mapping[int, Node],
        alive: Container[int],
        walls: Sequence[Node],
    ) -> None:
        """Finds which links of these places a wall cuts. `alive` has the things on trial too."""
        self._walls, places = Walls(Plan.of(walls)), [self.all[n] for n in indices]
        for place in places:
            place.seen = {key for key in place.seen if key in alive}
        still = {
            key: complex(*node.extent.centre[:2])
            for key in set().union(*(place.seen for place in places))
            if (node := objects.get(key)) and node.extent and node.label not in MOVING
        }
        clear = self._walls.distances(np.array(list(still.values()), complex)) > _ON_WALL
        joining = set(compress(still, clear))
        for place in places:
            steps, sights = sorted(place.steps), sorted(place.seen & joining)
            ends = np.array([self.all[n].spot for n in steps] + [still[n] for n in sights], complex)
            free = (~self._walls.block(np.full(len(ends), place.spot), ends)).tolist()
            place.open_steps = list(compress(steps, free))
            place.sights = dict(zip(sights, free[len(steps) :], strict=True))


def _point(spot: complex) -> np.ndarray:
    return np.array([[spot.real, spot.imag, 0.0]])
