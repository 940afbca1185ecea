"""What a camera saw at one moment."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ocl_ros.values.geometry import Intrinsics

SECOND = 1_000_000_000  # stamps are whole nanoseconds


@dataclass(frozen=True)
class Detection:
    """What the user's own detector found."""

    box: tuple[float, float, float, float]  # x0, y0, x1, y1 in pixels
    scores: Mapping[str, float]  # by label, which need not be one of ours


@dataclass(frozen=True)
class Frame:
    bgr: np.ndarray  # (h, w, 3) uint8
    stamp: int = 0
    camera: str = "camera"  # the optical frame's id
    intrinsics: Intrinsics | None = None
    depth: np.ndarray | None = None  # float32 metres over the same view, any size; 0 is unknown
    world: str = ""  # the fixed frame's id, if there is a pose
    pose: np.ndarray | None = None  # of the camera in `world`
    correction: np.ndarray | None = None  # the odometry frame's pose in `world`, if one is between
    detections: tuple[Detection, ...] = ()


class DataClock:
    """Seconds of data seen so far. It runs on when a bag loops, and ignores a late message."""

    def __init__(self) -> None:
        self.now = 0.0
        self._latest: int | None = None
        self._late: int | None = None  # one stamp far in the past; a second means a loop

    def advance(self, stamp: int) -> float:
        step = 0 if self._latest is None else stamp - self._latest
        late, self._late = self._late, None
        if step >= 0:
            self.now, self._latest = self.now + step / SECOND, stamp
        elif late is not None and stamp > late:
            self.now, self._latest = self.now + (stamp - late) / SECOND, stamp
        elif step <= -SECOND:
            self._late = stamp
        return self.now
