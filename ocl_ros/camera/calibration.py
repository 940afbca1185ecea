"""CameraInfo as the intrinsics of the picture that actually arrived."""

from __future__ import annotations

from typing import Any

import numpy as np

from ocl_ros.values.geometry import Intrinsics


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
    width, height = info.roi.width or info.width, info.roi.height or info.height
    bin_x, bin_y = max(info.binning_x, 1), max(info.binning_y, 1)
    binned = Intrinsics(
        width // bin_x or size[0],
        height // bin_y or size[1],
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
