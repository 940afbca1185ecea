"""Which pixels each expected object should have: those whose depth puts them inside its box."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ocl_ros.perception.masks import enlarge
from ocl_ros.values.frame import Frame
from ocl_ros.values.geometry import pixel_rays, turn
from ocl_ros.values.labels import STANDING, SURFACES
from ocl_ros.values.world_model import Expectation

_MARGIN = 0.04  # metres, for errors of pose and depth
_OFF_FLOOR = 0.07
_TOP = 0.05  # of a table, which has its pixels although a tucked-in chair's box reaches through it
_TOP_VOLUME = 0.06  # cubic metres: larger than what stands on it, and smaller than a chair


def ground(
    expected: Sequence[Expectation], windows: np.ndarray, frame: Frame, size: tuple[int, int]
) -> np.ndarray:
    """Each pixel's expectation, from 1; 0 for none and -1 for no depth. The smallest box wins.

    `windows` are the boxes in the picture, as fractions of it.
    """
    if frame.depth is None or frame.intrinsics is None or frame.pose is None or not expected:
        return np.full(size[::-1], -1)
    depth = enlarge(frame.depth, size)
    points = (
        pixel_rays(frame.intrinsics.resized(*size))
        * depth[..., None]
        @ frame.pose[:3, :3].T.astype(np.float32)
    )
    ids, volumes = np.zeros(depth.shape, int), np.full(depth.shape, np.inf, np.float32)
    corners = np.hstack([windows[:, :2] * size - 1, windows[:, 2:] * size + 2]).clip(0).astype(int)
    for number, (each, (x0, y0, x1, y1)) in enumerate(
        zip(expected, corners.tolist(), strict=True), 1
    ):
        box, window = each.extent, np.s_[y0:y1, x0:x1]
        x, y, z = ((points[window] - (box.centre - frame.pose[:3, 3])) @ turn(box.yaw)).transpose(
            2, 0, 1
        )
        half_x, half_y, half_z = (side / 2 for side in box.size)
        bottom = (_OFF_FLOOR if each.label in STANDING else 0.01) - half_z
        inside = (
            (np.abs(x) < half_x + _MARGIN)
            & (np.abs(y) < half_y + _MARGIN)
            & (z > bottom)
            & (z < half_z + _MARGIN)
        )
        volume = np.full(z.shape, math.prod(box.size), np.float32)
        if each.label in SURFACES:
            volume = np.where(z > half_z - _TOP, _TOP_VOLUME, volume + 1)
        wins = inside & (volume < volumes[window])
        ids[window][wins], volumes[window][wins] = number, volume[wins]
    return np.where(depth > 0, ids, -1)
