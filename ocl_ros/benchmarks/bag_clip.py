"""The true place of each thing to be taught, in every frame of a bag with depth and poses."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ocl_ros.camera.recordings import open_recording
from ocl_ros.perception.cutting import Corners
from ocl_ros.perception.masks import enlarge
from ocl_ros.training.object_clips import SHOWN, Clip, Target
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND, Frame
from ocl_ros.values.geometry import Intrinsics, inverse, pixel_rays, transform

_HIDING = 0.12  # metres by which a surface must be nearer, to hide a point
_DRIFT = 32  # pixels by which the poses may be out


def bag_clip(bag: Path, things: Path, *, step: int) -> Clip:
    """Each thing has a box in one frame; depth and poses carry it into all the others."""
    with open_recording(bag, CameraConfig()) as recording:
        frames = [source() for source in recording]
    try:
        listed = [
            (str(thing["name"]), range(len(frames))[thing["frame"]], _corners(thing["box"]))
            for thing in json.loads(things.read_bytes())["things"]
        ]
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{things} does not list things with a name, frame and box") from error
    kept = sorted({*range(0, len(frames), step), *(index for _, index, _ in listed)})
    targets = []
    for name, index, box in listed:
        landmark = _Landmark(frames[index], box)
        boxes, shown = zip(*(landmark.find(frames[n]) for n in kept), strict=True)
        due = np.array(shown) >= SHOWN
        targets.append(Target(name, kept.index(index), box, np.array(boxes), due))
    seconds = np.array([frames[n].stamp - frames[0].stamp for n in kept]) / SECOND
    return Clip([frames[n].bgr for n in kept], seconds, targets)


def _corners(box: Sequence[float]) -> Corners:
    x0, y0, x1, y1 = map(float, box)
    if not (x0 < x1 and y0 < y1):
        raise ValueError(f"the box {box} is empty")
    return x0, y0, x1, y1


def _geometry(frame: Frame) -> tuple[np.ndarray, Intrinsics, np.ndarray]:
    if frame.depth is None or frame.intrinsics is None or frame.pose is None:
        raise InputError("the bag needs calibration, depth and poses in every frame")
    return enlarge(frame.depth, frame.bgr.shape[1::-1]), frame.intrinsics, frame.pose


class _Landmark:
    """A thing's surface, and the colours of its surroundings, by which the poses' drift is undone."""

    def __init__(self, frame: Frame, box: Corners) -> None:
        (depth, camera, pose), (x0, y0, x1, y1) = _geometry(frame), box
        rays, (rows, columns) = pixel_rays(camera), np.indices(depth.shape)
        x, y = np.abs(columns - (x0 + x1) / 2), np.abs(rows - (y0 + y1) / 2)
        sampled = (depth > 0) & (rows % 3 == 0) & (columns % 3 == 0)
        inside = sampled & (np.hypot(x / (x1 - x0), y / (y1 - y0)) < 0.5)
        if not inside.any():
            raise InputError(f"the box {box} has no depth")
        middle = np.median(depth[inside])
        inside &= np.abs(depth - middle) <= 0.6 * middle * np.ptp(rays[inside], axis=0).max()
        around = sampled & (x < (x1 - x0) / 2 + _DRIFT) & (y < (y1 - y0) / 2 + _DRIFT)
        points = transform(pose, rays * depth[..., None])
        self._surface, self._around = points[inside], points[around][::3]
        self._colours = cv2.blur(frame.bgr, (3, 3))[around][::3].astype(np.float32)

    def find(self, frame: Frame) -> tuple[np.ndarray, float]:
        """Its box, and the share of it that is neither outside the picture nor hidden."""
        _, (x, y), ranges = _project(self._surface, frame, self._drift(frame))
        if not len(x):
            return np.zeros(4), 0.0
        depth = _geometry(frame)[0][y, x]
        shown = (depth == 0) | (depth > ranges - _HIDING)
        box = np.array([x.min(), y.min(), x.max() + 1, y.max() + 1])
        return box, shown.sum() / len(self._surface)

    def _drift(self, frame: Frame) -> np.ndarray:
        """The shift in pixels at which the colours correlate best."""
        inside, (x, y), _ = _project(self._around, frame, np.zeros(2))
        if len(x) < 0.6 * len(inside):  # too little to go by
            return np.zeros(2)
        ticks = np.arange(-_DRIFT, _DRIFT + 1, 4)
        shifts = np.stack(np.meshgrid(ticks, ticks), -1).reshape(-1, 2)
        padded = cv2.copyMakeBorder(
            cv2.blur(frame.bgr, (3, 3)), *[_DRIFT] * 4, cv2.BORDER_REPLICATE
        )
        seen = padded[y + _DRIFT + shifts[:, 1:], x + _DRIFT + shifts[:, :1]].astype(np.float32)
        known = self._colours[inside]
        seen, known = seen.reshape(len(shifts), -1), (known - known.mean()).ravel()
        return shifts[(seen @ known / (seen.std(1) + 1)).argmax()]


def _project(
    points: np.ndarray, frame: Frame, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which of them fall in the picture, with their columns and rows, and their depths."""
    depth, camera, pose = _geometry(frame)
    local = transform(inverse(pose), points)
    pixels = camera.project(local) + shift
    inside = (local[:, 2] > 0) & ((pixels >= 0) & (pixels < depth.shape[::-1])).all(1)
    return inside, pixels[inside].astype(int).T, local[inside, 2]
