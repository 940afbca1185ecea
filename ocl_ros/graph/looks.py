"""What the pictures taken at a place suggest, pooled."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ocl_ros.values.labels import Distribution, best
from ocl_ros.values.slots import Slots

_MEMORY = 30.0  # seconds
_AGREED = 0.7  # the overlap of two looks from which the newer takes nothing away
# The most of the past that one sure and contrary picture takes away. With no poses, that is the only
# sign that the robot has gone into another room.
_EROSION = {True: 0.12, False: 0.4}


@dataclass
class Look:
    sums: dict[str, float] = field(default_factory=dict)
    descriptor: np.ndarray = field(default_factory=lambda: np.zeros(0))  # summed likewise

    def add(self, slots: Slots, seconds: float) -> None:
        """A close-up of a table says little about the room, so a telling view counts for more."""
        weight, before = best(slots.look)[1] ** 2, self.shares()
        agreement = sum(min(p, before.get(kind, 0)) for kind, p in slots.look.items())
        fade = math.exp(-seconds / _MEMORY) * (
            1 - _EROSION[slots.fixed] * weight * max(1 - agreement / _AGREED, 0)
        )
        self.sums = {k: fade * self.sums.get(k, 0) + weight * p for k, p in slots.look.items()}
        past = fade * self.descriptor if len(self.descriptor) == len(slots.descriptor) else 0
        self.descriptor = past + weight * slots.descriptor

    def shares(self) -> Distribution:
        total = sum(self.sums.values()) + 1e-12
        return {kind: share / total for kind, share in self.sums.items()}

    def direction(self) -> tuple[float, ...]:
        return tuple((self.descriptor / (np.linalg.norm(self.descriptor) + 1e-12)).tolist())

    @classmethod
    def pooled(cls, looks: Sequence[Look]) -> Look:
        sums: dict[str, float] = {}
        for look in looks:
            for kind, share in look.sums.items():
                sums[kind] = sums.get(kind, 0) + share
        descriptors = [look.descriptor for look in looks if len(look.descriptor)]
        # A saved map may hold another model's, of another length.
        alike = [own for own in descriptors if len(own) == len(descriptors[-1])]
        return cls(sums, np.sum(alike or [np.zeros(0)], axis=0))
