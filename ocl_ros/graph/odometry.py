"""Tells a localiser's jump, and a reset of the odometry, from the camera's own motion."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ocl_ros.camera.transforms import is_odometry
from ocl_ros.graph.shifts import Shift
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import inverse, transform
from ocl_ros.values.slots import Slots

_JUMP = 0.2  # metres by which a correction must move what is in view; less is everyday tracking
_IN_VIEW = np.array([[0.0, 0, 0], [0, 0, 3]])  # in the camera's frame
_LATELY = 60.0  # seconds
_GAP = 2.0  # seconds without a frame, over which small corrections may add up
_SLACK = np.array([0.3, 0.5])  # metres and radians that any step may have
_BRISK = np.array([2.0, 4.0])  # likewise, a second
_HOME = 1.0  # metres from the odometry's origin
_PATIENCE = 10.0  # seconds that a localiser gets to notice a reset

# `unsure`: the frame's pose cannot be trusted. `reset`: no later pose fits the map.
Verdict = Shift | Literal["steady", "unsure", "reset"]


@dataclass(frozen=True)
class _Fix:
    stamp: int
    pose: np.ndarray  # of the camera in the odometry's frame
    correction: np.ndarray
    speed: np.ndarray | None = None  # metres and radians a second: the most of late
    late: int | None = None  # the stamp of a frame that came after it, and was older


class Odometry:
    def __init__(self) -> None:
        self._fixes: dict[str, _Fix] = {}  # by camera
        self._jumps = np.eye(4)  # all since the stamps last looped
        self._event = (0, -math.inf)  # the stamp and time of the last jump or reset
        self._lost: float | None = None  # since when the localiser has been behind a reset

    def judge(self, slots: Slots, now: float) -> Verdict:
        bare = is_odometry(slots.frame)
        correction = np.eye(4) if bare else slots.correction
        if correction is None or slots.pose is None:
            return "steady"
        if 0 < self._event[0] - slots.stamp < SECOND and now - self._event[1] < _GAP:
            return "unsure"  # another camera's frame from just before
        fix = _Fix(slots.stamp, inverse(correction) @ slots.pose, correction)
        last = self._fixes.setdefault(slots.camera, fix)
        if fix.stamp < last.stamp:
            return self._go_back(slots.camera, last, fix, now)
        seconds, step = (fix.stamp - last.stamp) / SECOND, _step(last.pose, fix.pose)
        leapt = _leapt(last, step, seconds) or (bare and seconds > _GAP and _came_home(last, fix))
        speed = last.speed
        if seconds and not leapt:
            speed = np.maximum(step / seconds, 0 if speed is None else 0.9 * speed)
        self._fixes[slots.camera] = replace(fix, speed=speed)
        if _differ(last, fix):
            return self._jump(last, fix, now, leapt=leapt)
        if leapt and self._lost is None:
            self._lost = now
        if self._lost is not None and (bare or now - self._lost > _PATIENCE):
            self._fixes, self._event, self._lost = {}, (fix.stamp, now), None
            return "reset"
        return "steady" if self._lost is None else "unsure"

    def _jump(self, last: _Fix, fix: _Fix, now: float, *, leapt: bool) -> Verdict:
        """The correction has changed, for every camera that rides on the same odometry."""
        for camera, other in self._fixes.items():
            if not _differ(last, other):
                self._fixes[camera] = replace(other, correction=fix.correction)
        self._event, lost, self._lost = (fix.stamp, now), self._lost, None
        if leapt or lost is not None:
            self._fixes = {}
            return "steady"  # it makes up for a reset, and the map is as right as it was
        motion = fix.correction @ inverse(last.correction)
        in_map = _step(last.correction @ last.pose, fix.correction @ fix.pose)
        slipped = in_map.sum() < _step(last.pose, fix.pose).sum() / 2
        if slipped or fix.stamp - last.stamp > _GAP * SECOND:
            return Shift(motion, math.inf)
        self._jumps = motion @ self._jumps
        return Shift(motion, now - _LATELY)

    def _go_back(self, camera: str, last: _Fix, fix: _Fix, now: float) -> Verdict:
        """One old frame is late. Two are a loop, which takes back the jumps that it will bring again."""
        if last.late is None or fix.stamp <= last.late:
            self._fixes[camera] = replace(last, late=fix.stamp)
            return "unsure" if _differ(last, fix) else "steady"
        jumps, self._jumps = self._jumps, np.eye(4)
        self._fixes, self._event, self._lost = {camera: fix}, (0, -math.inf), None
        return "steady" if np.allclose(jumps, np.eye(4)) else Shift(inverse(jumps), now - _LATELY)


def _step(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Metres and radians."""
    cosine = (np.trace(before[:3, :3].T @ after[:3, :3]) - 1) / 2
    return np.array([math.dist(before[:3, 3], after[:3, 3]), math.acos(np.clip(cosine, -1, 1))])


def _leapt(last: _Fix, step: np.ndarray, seconds: float) -> bool:
    if last.speed is None or not seconds:
        return False
    return bool((step > _SLACK + np.maximum(_BRISK, 3 * last.speed) * seconds).any())


def _came_home(last: _Fix, fix: _Fix) -> bool:
    """A base that reboots is silent for a while, and is then at the origin."""
    here = fix.pose[:2, 3]
    return math.hypot(*here) < _HOME < math.dist(last.pose[:2, 3], here)


def _differ(first: _Fix, second: _Fix) -> bool:
    ends = [transform(fix.correction @ second.pose, _IN_VIEW) for fix in (first, second)]
    return bool(np.linalg.norm(ends[0] - ends[1], axis=1).max() > _JUMP)
