"""From the surface seen so far to the whole object: its box, its heading and its parts."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from ocl_ros.graph.shifts import moved_box, yaw_of
from ocl_ros.values.geometry import Box, turn, wrap
from ocl_ros.values.labels import SEATS, STANDING, SURFACES
from ocl_ros.values.sizes import AFLOAT, CHAIR_HEIGHT, SEAT_HEIGHT

_LEAST_SEAT = {"chair": (0.46, 0.42), "sofa": (0.8, 0.8), "bench": (0.35, 0.4), "stool": (0.3, 0.3)}
_LEAST_SIDE = 0.02
_STRIP = 0.08  # metres: a top is measured in strips this wide
_SPUR = 0.3  # of its longest strip, which an outer one must have


@dataclass(frozen=True)
class Shape:
    box: Box
    heading: float | None = None
    parts: dict[str, Box] = field(default_factory=dict)

    def moved(self, motion: np.ndarray) -> Shape:
        heading = None if self.heading is None else float(wrap(self.heading + yaw_of(motion)))
        parts = {label: moved_box(box, motion) for label, box in self.parts.items()}
        return Shape(moved_box(self.box, motion), heading, parts)


def fit_box(points: np.ndarray) -> Box:
    """The upright box of least footprint."""
    plan = (points[:, :2] - points[0, :2]).astype(np.float32)
    return Box.around(points, math.radians(cv2.minAreaRect(plan)[2]))


def shape_of(
    label: str,
    points: np.ndarray,
    floor: float | None,
    *,
    measured: bool,
    sight: np.ndarray,
    table: np.ndarray | None,
) -> Shape:
    """`sight` is the mean level direction of view, and `table` points to one within reach."""
    shape = None
    if label in SURFACES:
        shape = _table(points)
    elif not measured:
        shape = _column(points, table)
    elif label in SEATS:
        shape = _seat(label, points, floor, sight, table)
    shape = shape or Shape(fit_box(points))
    low, high = _limits(shape.box)
    if floor is not None and label in STANDING and floor < high[2] and low[2] < floor + AFLOAT:
        low[2] = floor
    spare = np.maximum(_LEAST_SIDE - (high - low), 0) / 2
    return Shape(Box.between(low - spare, high + spare, shape.box.yaw), shape.heading, shape.parts)


def _limits(box: Box) -> tuple[np.ndarray, np.ndarray]:
    middle, half = box.centre @ turn(box.yaw), np.array(box.size) / 2
    return middle - half, middle + half


def _column(points: np.ndarray, table: np.ndarray | None) -> Shape:
    """Cut-outs always face the camera: they tell a place and a width, but no outline or heading.

    A seat at a table is taken to face it, and its cut-outs to be of its back.
    """
    heading = None if table is None else math.atan2(table[1], table[0])
    middle = np.median(points, axis=0)
    reach = 1.7 * np.median(np.linalg.norm((points - middle)[:, :2], axis=1))
    middle = middle @ turn(heading or 0) + (0 if table is None else np.array([0.15, 0, 0]))
    low, high = middle - reach, middle + reach
    low[2], high[2] = np.percentile(points[:, 2], (3, 97))
    return Shape(Box.between(low, high, heading or 0), heading)


def _table(points: np.ndarray) -> Shape | None:
    """Its top alone gives the outline: what lies below is mixed up with chairs."""
    heights = np.sort(points[:, 2])
    crowding = np.searchsorted(heights, heights + 0.08) - np.arange(len(heights))
    start = int(crowding.argmax())
    if crowding[start] < max(0.3 * len(points), 4):
        return None
    level = heights[start + crowding[start] // 2]
    low, high = _limits(outline := _outline(points[np.abs(points[:, 2] - level) < 0.06]))
    low[2], high[2] = level - 0.04, level
    top = Box.between(low, high, outline.yaw)
    low[2] = min(heights[0], low[2])
    return Shape(Box.between(low, high, outline.yaw), parts={"top": top})


def _outline(top: np.ndarray) -> Box:
    """The box of a top's bulk. A chair's arm at the same height is a spur, which would widen it."""
    box = fit_box(top)
    for _ in range(3):
        local = ((top - box.centre) @ turn(box.yaw))[:, :2]
        cells = ((local - local.min(0)) / _STRIP).astype(int)
        plan = np.zeros(cells.max(0) + 1, bool)
        plan[tuple(cells.T)] = True
        bulk = np.ones(len(top), bool)
        for axis in (0, 1):
            lengths = plan.sum(1 - axis)
            long = np.flatnonzero(lengths >= _SPUR * lengths.max())
            bulk &= (long[0] <= cells[:, axis]) & (cells[:, axis] <= long[-1])
        if bulk.all() or np.count_nonzero(bulk) < 0.8 * len(top):
            break
        box = fit_box(top[bulk])  # whose axes, no longer skewed by a spur, measure all of it again
    return box


def _seat(
    label: str, points: np.ndarray, floor: float | None, sight: np.ndarray, table: np.ndarray | None
) -> Shape | None:
    """A tucked-in chair shows only its back, so the back gives the heading and the rest is assumed."""
    top = points[:, 2].max()
    sitting = (top - CHAIR_HEIGHT if floor is None else floor) + SEAT_HEIGHT
    back = points[points[:, 2] > max(sitting + 0.12, (top + sitting) / 2 - 0.02)]
    if len(back) < 4 or top < sitting + 0.18:
        return None
    seat = points[np.abs(points[:, 2] - sitting + 0.04) < 0.12]
    heading = _facing(back, seat, sight, table)
    local, spine = points @ turn(heading), back @ turn(heading)
    low, high = local.min(0), local.max(0)
    depth, width = _LEAST_SEAT[label]
    low[0] = max(low[0], np.median(spine[:, 0]) - 0.2 * depth)
    high[0] = np.clip(high[0], low[0] + depth, low[0] + 1.4 * depth)
    spare = max(width - (high[1] - low[1]), 0) / 2
    low[1], high[1] = low[1] - spare, high[1] + spare
    rest = Box.between(
        np.array([*low[:2], sitting]), np.array([low[0] + 0.25 * depth, *high[1:]]), heading
    )
    return Shape(Box.between(low, high, heading), heading, {"back": rest})


def _facing(
    back: np.ndarray, seat: np.ndarray, sight: np.ndarray, table: np.ndarray | None
) -> float:
    middle = back[:, :2].mean(0)
    spread, axes = np.linalg.eigh(np.cov(back[:, :2].T))
    normal = axes[:, 0]
    # Which side is the front: the seat sticks out of it; failing that, a table stands before it;
    # and a back seen with no seat was seen from behind.
    jut = seat[:, :2].mean(0) - middle if len(seat) >= 4 else np.zeros(2)
    front = jut / 0.08 + 0.6 * sight + (0 if table is None else table)
    flat = 1 - math.sqrt(max(spread[0], 0) / (spread[1] + 1e-9))
    sure = np.clip((flat - 0.3) / 0.3, 0, 1)
    direction = sure * normal * np.sign(normal @ front or 1) + (1 - sure) * front / (
        np.linalg.norm(front) + 1e-9
    )
    return math.atan2(direction[1], direction[0])
