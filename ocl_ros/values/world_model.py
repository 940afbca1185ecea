"""What the context expects perception to see."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import Distribution


@dataclass(frozen=True)
class Expectation:
    id: int  # of the object in the scene graph; 0 for one that seems to be missing from it
    label: str
    score: float
    extent: Box

    @cached_property
    def corners(self) -> np.ndarray:
        return self.extent.corners()


@dataclass(frozen=True)
class WorldModel:
    stamp: int
    expiry: int  # the stamp after which none of this holds
    frame: str
    epoch: int
    labels: Distribution  # how much likelier each label is here than in any room: 0.5 is no news
    objects: tuple[Expectation, ...] = ()
    look_at: tuple[float, float, float] | None = None  # where a look would teach the most

    def holds_at(self, stamp: int) -> bool:
        """False before its time too, as when a bag has looped."""
        return abs(stamp - self.stamp) <= self.expiry - self.stamp
