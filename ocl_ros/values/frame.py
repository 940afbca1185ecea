"""What a camera saw at one moment."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ocl_ros.values.geometry import Intrinsics

SECOND = 1_000_000_000  # stamps are whole nanoseconds


@dataclass(frozen=True)
class Frame:
    bgr: np.ndarray  # (h, w, 3) uint8
    stamp: int = 0
    camera: str = "camera"  # the optical frame's id
    intrinsics: Intrinsics | None = None
    depth: np.ndarray | None = None  # float32 metres over the same view, any size; 0 is unknown
    world: str = ""  # the fixed frame's id, if there is a pose
    pose: np.ndarray | None = None  # of the camera in `world`


class DataClock:
    """Seconds of data seen so far. It runs on when a bag loops, and ignores a late message."""

    def __init__(self) -> None:
        self.now = 0.0
        self._latest: int | None = None

    def advance(self, stamp: int) -> float:
        step = 0 if self._latest is None else stamp - self._latest
        if not -SECOND < step < 0:
            self.now, self._latest = self.now + max(step, 0) / SECOND, stamp
        return self.now
