"""What furniture measures, in metres. Wide limits: they rule out the absurd, not the unusual."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from ocl_ros.values.geometry import Box

CHAIR_HEIGHT, SEAT_HEIGHT, TABLE_HEIGHT = 0.88, 0.45, 0.73  # typical
# How far a thing reaches from its middle, for those that stand in tight rows.
RADII = {"chair": 0.42, "stool": 0.32}
# The least and most that its top is above the floor, and its least length.
_LIMITS = {
    "chair": (0.55, 1.6, 0.25),
    "sofa": (0.4, 1.4, 0.6),
    "table": (0.3, 1.25, 0.35),
    "desk": (0.5, 1.4, 0.5),
    "coffee_table": (0.2, 0.75, 0.3),
    "nightstand": (0.3, 1.0, 0.25),
    "screen": (0.0, 6.0, 0.15),
    "bed": (0.15, 2.4, 0.9),
}
# Furniture that is seen from below this height is taken to stand on the floor. A chair that is all
# above it is the rim of a mask, caught on something nearer.
AFLOAT = 1.0


def plausible(label: str, box: Box, floor: float | None) -> bool:
    """False for such as a chair in a picture on the wall, or a table made of one leg."""
    lowest, highest, length = _LIMITS.get(label, (-0.1, np.inf, 0))
    if floor is not None and label == "chair" and box.bottom - floor > AFLOAT:
        return False
    return max(box.size[:2]) >= length and (floor is None or lowest <= box.top - floor <= highest)


def densest(points: np.ndarray, weights: np.ndarray, radius: float) -> np.ndarray:
    """Which points lie in the heaviest circle of this radius on the floor plan."""
    x, y, step = points[:, 0], points[:, 1], len(points) // 24 + 1
    squares = cdist(points[::step, :2], points[:, :2], "sqeuclidean")
    inside = squares[(np.maximum(radius**2 - squares, 0) @ weights).argmax()] < radius**2
    for _ in range(2):
        shares = (weights + 1e-6) * inside
        shares /= shares.sum()
        inside = (x - x @ shares) ** 2 + (y - y @ shares) ** 2 < radius**2
    return np.asarray(inside)
