"""Boxes, cylinders and balls, and where a ray meets them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ocl_ros.values.geometry import CORNERS, turn

Shape = Literal["box", "cylinder", "ball"]
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Paint:
    bgr: Vector  # 0 to 1
    grain: float = 0.05  # the texture's contrast
    scale: Vector = (40.0, 40.0, 40.0)  # texture cells a metre, along the room's axes
    glow: bool = False  # gives light and takes none
    shine: bool = False  # mirrors the lamps, as metal does


@dataclass(frozen=True)
class Solid:
    """A shape that fills a box of `size`; a cylinder's axis is its own z."""

    shape: Shape
    centre: Vector
    size: Vector
    paint: Paint
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))

    def moved(self, position: Vector, yaw: float) -> Solid:
        centre = turn(yaw) @ self.centre + position
        return replace(self, centre=tuple(centre.tolist()), rotation=turn(yaw) @ self.rotation)

    def corners(self) -> np.ndarray:
        return np.asarray((CORNERS * self.size) @ self.rotation.T + self.centre)

    @property
    def to_unit(self) -> np.ndarray:
        """Takes offsets from the centre to where the solid spans -1 to 1."""
        return np.asarray(self.rotation.T * (2 / np.array(self.size))[:, None], np.float32)

    def distances(self, origin: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """The multiple of each of (3, ...) rays at which it enters the solid; infinite for a miss."""
        start = self.to_unit @ (origin - self.centre).astype(np.float32)
        step = np.tensordot(self.to_unit, rays, 1) + np.float32(1e-12)  # never quite parallel
        rounded = {"box": 0, "cylinder": 2, "ball": 3}[self.shape]
        enter, leave = np.float32(-np.inf), np.float32(np.inf)
        with np.errstate(divide="ignore", invalid="ignore"):
            if rounded:
                a = (step[:rounded] ** 2).sum(0)
                b = np.tensordot(start[:rounded], step[:rounded], 1)
                root = np.sqrt(b * b - a * (start[:rounded] @ start[:rounded] - 1))
                enter, leave = (-b - root) / a, (-b + root) / a
            for axis in range(rounded, 3):
                middle, half = -start[axis] / step[axis], 1 / np.abs(step[axis])
                enter, leave = np.maximum(enter, middle - half), np.minimum(leave, middle + half)
            return np.where((enter <= leave) & (enter > 0), enter, np.float32(np.inf))

    def normals(self, points: np.ndarray) -> np.ndarray:
        """At (n, 3) points of the surface."""
        unit = (points - np.array(self.centre, np.float32)) @ self.to_unit.T
        if self.shape == "box":
            unit *= np.abs(unit) > 0.998
        elif self.shape == "cylinder":
            cap = np.abs(unit[:, 2:]) > 0.998
            unit *= np.hstack([~cap, ~cap, cap])
        outward = unit @ self.to_unit
        return np.asarray(
            outward / (np.sqrt(np.einsum("ni,ni->n", outward, outward))[:, None] + 1e-9)
        )
