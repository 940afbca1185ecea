"""An object's surface, as small cells that each later view votes for or against."""

from __future__ import annotations

import copy

import cv2
import numpy as np

from ocl_ros.values.geometry import transform
from ocl_ros.values.sizes import densest

_MOST_CELLS = 700
_MOST_VOTES = 12.0  # so that a few views can always overturn the past
_KEY = np.array([1 << 42, 1 << 21, 1])
_PLAN_CELL = 0.1  # metres; parts further apart than about twice this are not one object


class Surface:
    def __init__(self, points: np.ndarray) -> None:
        self.points = np.zeros((0, 3))
        self._hits, self._misses = np.zeros(0), np.zeros(0)
        self.side = float(np.clip(np.ptp(points, axis=0).max() / 12, 0.02, 0.06))
        self.add(points, np.ones(len(points)))

    @classmethod
    def restored(cls, cells: np.ndarray, side: float) -> Surface:
        surface = cls.__new__(cls)
        surface.points, surface._hits, surface._misses = cells[:, :3], cells[:, 3], cells[:, 4]
        surface.side = side
        return surface

    @property
    def cells(self) -> np.ndarray:
        """(n, 5): each one's point, and the votes for and against it."""
        return np.column_stack([self.points, self._hits, self._misses])

    def moved(self, motion: np.ndarray) -> Surface:
        surface = copy.copy(self)
        surface.points = transform(motion, self.points)
        return surface

    @property
    def trusted(self) -> np.ndarray:
        """Which cells the views agree on. One view is enough only while the object has had few."""
        agreed = (self._hits > self._misses) & (self._hits >= 0.2 * self._hits.max())
        return agreed if agreed.any() else self._hits == self._hits.max()

    @property
    def core(self) -> np.ndarray:
        return np.asarray(self.points[self.trusted])

    def vote(self, hits: np.ndarray, misses: np.ndarray) -> None:
        fade = _MOST_VOTES / np.maximum(self._hits + self._misses + hits + misses, _MOST_VOTES)
        self._hits, self._misses = (self._hits + hits) * fade, (self._misses + misses) * fade

    def add(self, points: np.ndarray, votes: np.ndarray) -> None:
        """Where a cell is taken, its point stays, and gains at most the one sighting."""
        every = np.vstack([self.points, points])
        keys = np.floor(every / self.side).astype(np.int64) @ _KEY
        _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
        old, fresh = cell[: len(self.points)], np.zeros(len(first))
        fresh[cell[len(self.points) :]] = votes
        hits = np.bincount(old, self._hits, len(first))
        self._misses = np.bincount(old, self._misses, len(first)).astype(float)
        self.points, self._hits = every[first], np.where(hits > 0, hits + 0.5 * fresh, fresh)
        self._keep(self._hits > 0.25 * self._misses)
        if len(self.points) > _MOST_CELLS:
            self.side *= 1.25

    def absorb(self, other: Surface) -> None:
        self.add(other.core, other._hits[other.trusted])

    def shed(self, radius: float | None) -> None:
        """Lets go of what lies apart from the main body, so that it can become its own object."""
        if radius:
            self._keep(densest(self.points, self._hits * self.trusted, radius))
        trusted = self.trusted
        x, y = ((self.points[:, :2] - self.points[:, :2].min(0)) / _PLAN_CELL).astype(int).T
        plan = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
        plan[y[trusted], x[trusted]] = 1
        count, pieces = cv2.connectedComponents(cv2.dilate(plan, np.ones((2, 2))))
        if count > 2:
            main = np.bincount(pieces[y, x][trusted], self._hits[trusted]).argmax()
            self._keep((pieces[y, x] == main) | ~trusted)

    def _keep(self, cells: np.ndarray) -> None:
        if cells.any():
            self.points, self._hits, self._misses = (
                self.points[cells],
                self._hits[cells],
                self._misses[cells],
            )
