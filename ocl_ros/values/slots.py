"""What perception makes of a frame."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ocl_ros.values.geometry import Box, Intrinsics
from ocl_ros.values.labels import Distribution, best

# Why a slot is reported: the image alone, a known track, an expectation, or the user's own detector.
Origin = Literal["image", "track", "expectation", "detector"]


@dataclass(frozen=True)
class Slot:
    id: int  # its value in the slot image, from 1
    track: int  # stays the same from frame to frame
    origin: Origin
    box: tuple[float, float, float, float]  # x0, y0, x1, y1 in pixels
    raw: Distribution  # the chance of each label; what is left over is the chance of no object
    primed: Distribution  # the same, given the world model
    latent: np.ndarray  # (d,) a unit vector
    points: np.ndarray  # (n, 3) on its surface, in `Slots.frame`; none if it was not placed
    error: float = 0.0  # of the points, in metres
    measured: bool = False  # the points come from depth, not from the floor or from parallax
    piece_of: int = 0  # the slot that the world model takes it for a part of, if any
    taught: str = ""  # the name that it was taught under, if any; `raw` and `primed` leave it out
    taught_score: float = 0.0  # then a half or more

    @property
    def label(self) -> str:
        return self.taught or best(self.primed)[0]

    @property
    def score(self) -> float:
        return best(self.named(self.primed))[1]

    @property
    def evidence(self) -> float:
        """The chance, from the image alone, that there is a thing."""
        return max(best(self.raw)[1], self.taught_score)

    def named(self, scores: Distribution) -> Distribution:
        """Led by its taught name, with these sharing the chance that is left."""
        if not self.taught:
            return scores
        rest = {label: (1 - self.taught_score) * score for label, score in scores.items()}
        return {self.taught: self.taught_score + rest.pop(self.taught, 0), **rest}

    @property
    def extent(self) -> Box | None:
        return Box.around(self.points) if len(self.points) else None


@dataclass(frozen=True)
class Slots:
    stamp: int
    camera: str
    size: tuple[int, int]  # the image's width and height
    model: str  # latents compare only within one model
    slots: tuple[Slot, ...]
    look: Distribution  # the kind of room that the picture alone suggests
    owners: np.ndarray  # coarse (h, w) uint8: the slot id of each pixel, before any priming
    depth: np.ndarray | None = None  # the size of `owners`: the nearest metres; 0 is unknown
    intrinsics: Intrinsics | None = None
    frame: str = ""  # of all 3D values, z up; empty if there are none
    fixed: bool = False  # `frame` stands still; otherwise it is the camera's, turned upright
    pose: np.ndarray | None = None  # of the camera in `frame`
    floor: Box | None = None  # the part last seen
    walls: tuple[Box, ...] = ()  # each one's x axis points into the room
    repeated: bool = False  # the same picture as the frame before, and so no new evidence
    descriptor: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of the whole picture
    closer_look: tuple[int, int, int, int] | None = None  # the pixels that got one
    correction: np.ndarray | None = None  # the pose of odometry's frame in `frame`, if there is one

    @property
    def wholes(self) -> list[Slot]:
        """The slots to show: the pieces are there only as evidence for the map."""
        return [slot for slot in self.slots if not slot.piece_of]
