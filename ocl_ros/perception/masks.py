"""The network's coarse masks at any size, with their borders moved onto real edges."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import find_objects

_DOUBT = 0.7  # logits; a pixel won by less is given to whichever side no edge cuts it off from
_REACH = 1.5  # of the network's pixels: the furthest that a border moves
_DEPTH_CONTRAST = 500  # grey levels a unit of log depth: a step of a tenth is a strong edge


def shrink(bgr: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A resize that does not alias, by way of halvings, the only averaging that OpenCV is quick at."""
    halvings = int(np.digitize(bgr.shape[1] / size[0], (1.5, 3)))
    for level in range(halvings, 0, -1):
        if bgr.shape[:2] != (size[1] << level, size[0] << level):
            bgr = cv2.resize(bgr, (size[0] << level, size[1] << level))
    return cv2.resize(bgr, size)  # bilinear, which at half the size is the mean of four


def fitted(width: int, height: int, longest: int) -> tuple[int, int]:
    scale = min(longest / max(width, height), 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def enlarge(ids: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(ids, size, interpolation=cv2.INTER_NEAREST_EXACT)


def sharpen(
    owners: np.ndarray, margins: np.ndarray, bgr: np.ndarray, depth: np.ndarray | None
) -> np.ndarray:
    """The owner of each pixel of `bgr`: a watershed from the pixels that are beyond doubt."""
    size = (bgr.shape[1], bgr.shape[0])
    ids, lead = _interpolate(owners, margins, size)
    reach = np.ones((2 * round(_REACH * size[0] / owners.shape[1]) + 1,) * 2, np.uint8)
    settled = (lead > _DOUBT) | (cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, reach) == 0)
    # Watershed spoils the outermost pixels, so it gets a border to spoil.
    markers = np.pad(np.where(settled, ids.astype(np.int32) + 1, 0), 1)
    edges = np.zeros((*markers.shape, 3), np.uint8)
    edges[1:-1, 1:-1] = bgr
    if depth is not None:  # in place of blue; folded, so that it needs no more than a byte
        level = (np.log(enlarge(depth, size) + 1e-3) * _DEPTH_CONTRAST).astype(np.int32) & 511
        edges[1:-1, 1:-1, 0] = np.minimum(level, 511 - level)
    flooded = cv2.watershed(edges, markers)[1:-1, 1:-1]
    return np.where(flooded > 0, flooded - 1, ids).astype(np.uint8)


def _interpolate(
    owners: np.ndarray, margins: np.ndarray, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each owner's signed margin is smooth, so its zero crossing finds borders between pixels."""
    scale = np.array(size) / owners.shape[::-1]
    ids = np.zeros(size[::-1], np.uint8)
    lead = cv2.resize(np.where(owners == 0, margins, -margins), size)
    for owner, window in enumerate(find_objects(owners), 1):
        if window is None:
            continue
        low = np.maximum([window[1].start - 1, window[0].start - 1], 0)
        rows, columns = slice(low[1], window[0].stop + 1), slice(low[0], window[1].stop + 1)
        signed = margins[rows, columns] * np.where(owners[rows, columns] == owner, 1, -1).astype(
            np.float32
        )
        x0, y0 = np.floor(low * scale).astype(int)
        x1, y1 = np.minimum(np.ceil((low + signed.shape[::-1]) * scale), size).astype(int)
        shift = (low + 0.5) * scale - 0.5 - (x0, y0)
        matrix = np.column_stack([np.diag(scale), shift])
        signed = cv2.warpAffine(signed, matrix, (x1 - x0, y1 - y0), borderMode=cv2.BORDER_REPLICATE)
        wins = signed > lead[y0:y1, x0:x1]
        ids[y0:y1, x0:x1][wins], lead[y0:y1, x0:x1][wins] = owner, signed[wins]
    return ids, lead
