"""What a frame says about the surfaces that are already in the map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocl_ros.graph.surface import Surface
from ocl_ros.values.geometry import inverse, transform
from ocl_ros.values.slots import Slots

_DISCERNIBLE = 6  # coarse pixels that a thing must cover before missing it counts against it
_PLAIN = 40  # and in its box, for that to count in full: the network often misses what is smaller


@dataclass(frozen=True)
class View:
    """One surface in one frame. The arrays have an entry a cell."""

    owners: np.ndarray  # the slot at its pixel, or 0
    shown: np.ndarray  # in the picture, with nothing known to be in front of it or missing
    vacant: np.ndarray  # the camera sees through its place
    cover: np.ndarray  # (slots + 1,) the share of the shown, trusted cells in each slot
    exposure: float  # how good a chance this frame had of finding it, from 0 to 1
    vacancy: float  # the share of the trusted cells that are vacant


def view_surfaces(surfaces: Sequence[Surface], slots: Slots) -> list[View | None]:
    """None for a surface that is out of sight."""
    if not surfaces or slots.intrinsics is None or slots.pose is None:
        return [None] * len(surfaces)
    height, width = slots.owners.shape
    points = transform(inverse(slots.pose), np.vstack([surface.points for surface in surfaces]))
    pixels, z = np.rint(slots.intrinsics.resized(width, height).project(points)), points[:, 2]
    x, y = np.clip(pixels, 0, (width - 1, height - 1)).astype(int).T
    framed = (z > 0.2) & (x == pixels[:, 0]) & (y == pixels[:, 1])
    owners = slots.owners[y, x] * framed
    depth = np.zeros((height, width), np.float32) if slots.depth is None else slots.depth
    # Poses and calibration are never exact, so a place is vacant only if all round it is.
    vacant = framed & (cv2.erode(depth, np.ones((3, 3)))[y, x] > 1.04 * z + 0.12)
    shown = framed & ((np.abs(depth[y, x] - z) < 0.07 + 0.025 * z) | (depth[y, x] == 0))

    views: list[View | None] = []
    ends = np.cumsum([len(surface.points) for surface in surfaces])
    for surface, end in zip(surfaces, ends, strict=True):
        own = slice(end - len(surface.points), end)
        if not framed[own].any():
            views.append(None)
            continue
        trusted = surface.trusted
        clear, total = shown[own] & trusted, np.count_nonzero(trusted)
        count, gone = np.count_nonzero(clear), np.count_nonzero(vacant[own] & trusted)
        cover = np.bincount(owners[own][clear], minlength=len(slots.slots) + 1) / max(
            count, 0.15 * total
        )
        spots = np.count_nonzero(np.bincount((y[own] * width + x[own])[clear]))
        exposure = min((count + gone) / total / 0.7, 1) ** 2 * min(spots / _DISCERNIBLE, 1)
        if count:
            area = (np.ptp(x[own][clear]) + 1) * (np.ptp(y[own][clear]) + 1)
            exposure *= min(area / _PLAIN, 1)
        views.append(View(owners[own], shown[own], vacant[own], cover, exposure, gone / total))
    return views
