"""Finds what is near a place, at a cost that does not grow with the map."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

_SIDE = 2.0  # metres

Tile = tuple[int, int]


class Tiles:
    def __init__(self) -> None:
        self._ids: dict[Tile, set[int]] = defaultdict(set)
        self._tiles: dict[int, list[Tile]] = {}

    def put(self, key: int, points: np.ndarray) -> None:
        self.remove(key)
        self._tiles[key] = list(_under(points, 0))
        for tile in self._tiles[key]:
            self._ids[tile].add(key)

    def remove(self, key: int) -> None:
        for tile in self._tiles.pop(key, ()):
            self._ids[tile].discard(key)
            if not self._ids[tile]:
                del self._ids[tile]

    def near(self, points: np.ndarray, reach: float) -> list[int]:
        """In order, all that lie within `reach` of the points' bounds on the floor plan, and some more."""
        return sorted(set().union(*(self._ids.get(tile, ()) for tile in _under(points, reach))))


def _under(points: np.ndarray, reach: float) -> Iterator[Tile]:
    x0, y0 = ((points[:, :2].min(0) - reach) // _SIDE).astype(int).tolist()
    x1, y1 = ((points[:, :2].max(0) + reach) // _SIDE).astype(int).tolist()
    return itertools.product(range(x0, x1 + 1), range(y0, y1 + 1))
