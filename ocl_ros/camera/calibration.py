"""CameraInfo as the intrinsics of the picture that actually arrived."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ocl_ros.values.geometry import Intrinsics


def is_rectified(topic: str) -> bool:
    """Only its name tells, by image_pipeline's convention."""
    return bool(re.search(r"(?<![a-z])(rect|undist)", topic.lower()))


def shape_of(info: Any) -> tuple[int, int] | None:
    """The size of the pictures that it describes, if it says."""
    width = (info.roi.width or info.width) // max(info.binning_x, 1)
    height = (info.roi.height or info.height) // max(info.binning_y, 1)
    return (width, height) if width and height else None


def is_same_view(first: Any, second: Any) -> bool:
    """Whether two calibrations cover the same field, at whatever size, raw or rectified."""
    size = shape_of(first) or shape_of(second) or (1, 1)
    for rectified in (True, False):
        one, other = (intrinsics_of(info, size, rectified=rectified) for info in (first, second))
        if one and other and np.abs(one.matrix - other.matrix).max() < 0.01 * one.fx:
            return True
    return False


def intrinsics_of(info: Any, size: tuple[int, int], *, rectified: bool) -> Intrinsics | None:
    """None if the camera is not calibrated. A raw picture follows K and D, a rectified one P."""
    k, p, d = (np.array(getattr(info, n if hasattr(info, n) else n.upper()), float) for n in "kpd")
    raw, straight = k[[0, 4, 2, 5]], p[[0, 5, 2, 6]]
    usable = [m for m in ((straight, raw) if rectified else (raw, straight)) if _is_camera(m)]
    if not usable:
        return None
    fx, fy, cx, cy = usable[0].tolist()
    fisheye = info.distortion_model in ("equidistant", "fisheye")
    lens: tuple[float, ...] = ()
    if usable[0] is raw and not rectified and np.isfinite(d).all() and (d.any() or fisheye):
        lens = tuple([*d.tolist(), *[0.0] * 8][: 4 if fisheye else 8])
    bin_x, bin_y = max(info.binning_x, 1), max(info.binning_y, 1)
    binned = Intrinsics(
        *(shape_of(info) or size),
        fx / bin_x,
        fy / bin_y,
        (cx - info.roi.x_offset) / bin_x,
        (cy - info.roi.y_offset) / bin_y,
        lens,
        fisheye,
    )
    return binned.resized(*size)


def _is_camera(numbers: np.ndarray) -> bool:
    return bool(np.isfinite(numbers).all() and (numbers[:2] > 1).all())
