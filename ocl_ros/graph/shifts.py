"""What a jump of the localiser's does to things that were placed before it.

What was placed lately shares the error that the jump has mended, and goes with it. What was placed
long ago may be what the localiser closed its loop against, and stays. Either guess can be wrong, so
each thing's other place is kept until a frame shows which is right.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ocl_ros.graph.tiles import Tiles
from ocl_ros.values.geometry import Box, inverse, transform, wrap


@dataclass(frozen=True)
class Shift:
    motion: np.ndarray  # from the old coordinates to the new
    since: float  # what was seen from this time on goes with it
    certain: bool = False  # a change of frame, which leaves nothing in doubt


class Doubts:
    """By id, the motion that would take something to its other place."""

    def __init__(self) -> None:
        self.motions: dict[int, np.ndarray] = {}
        self._tiles = Tiles()

    def weigh(self, key: int, box: Box, seen: float, shift: Shift) -> bool:
        """Whether what is in this box goes with the shift."""
        other, goes = self.drop(key), seen >= shift.since
        there = other if goes else shift.motion @ other
        corners = box.corners()
        here = transform(shift.motion, corners) if goes else corners
        if not shift.certain and np.abs(transform(there, corners) - here).max() > 0.1:
            self.motions[key] = there @ inverse(shift.motion) if goes else there
            self._tiles.put(key, transform(there, corners))
        return goes

    def near(self, points: np.ndarray, reach: float) -> list[int]:
        """Those whose other place is here."""
        return self._tiles.near(points, reach) if self.motions else []

    def drop(self, key: int) -> np.ndarray:
        self._tiles.remove(key)
        return self.motions.pop(key, np.eye(4))


def yaw_of(motion: np.ndarray) -> float:
    return math.atan2(motion[1, 0], motion[0, 0])


def moved_box(box: Box, motion: np.ndarray) -> Box:
    x, y, z = transform(motion, np.array(box.centre)).tolist()
    return Box((x, y, z), box.size, float(wrap(box.yaw + yaw_of(motion))))
