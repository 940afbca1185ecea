"""Image boxes, as rows of (x0, y0, x1, y1)."""

from __future__ import annotations

import numpy as np


def box_areas(boxes: np.ndarray) -> np.ndarray:
    return np.prod(np.maximum(boxes[..., 2:] - boxes[..., :2], 0), axis=-1)


def box_intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each of `first` (rows) shares with each of `second` (columns)."""
    low = np.maximum(first[:, None, :2], second[None, :, :2])
    high = np.minimum(first[:, None, 2:], second[None, :, 2:])
    return np.prod(np.maximum(high - low, 0), axis=-1)


def box_ious(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = box_intersections(first, second)
    return shared / np.maximum(box_areas(first)[:, None] + box_areas(second) - shared, 1e-9)
