"""Parts of a picture that may be one object: the head's slots, and what stands out in a heat map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocl_ros.concepts.slot_space import unit
from ocl_ros.concepts.vocabulary import Item, Vocabulary
from ocl_ros.values.weights import MASK_ZOOM, Prediction

_LEVELS = (0.4, 0.55, 0.7)  # of the peak, at which a heat map is cut
_PIECES, _SMALLEST = 3, 12  # at each level; mask pixels
_OWNED = 0.25  # a slot with less of its box has lost its pixels to rivals, so the box stands in
_PARTS = 4  # along a side
_SPAN = 2.5  # of an item's places, which makes their rms radius about 1


@dataclass(frozen=True)
class Region:
    weights: np.ndarray  # (rows, columns) float32: its share of each patch
    box: np.ndarray  # (4,) in patches
    slot: int = -1  # the index of the head's slot that it is, if any
    strength: float = 0.0  # that slot's score
    mask: np.ndarray | None = None  # if it is no slot: (rows * MASK_ZOOM, columns * MASK_ZOOM) bool

    def item(self, features: np.ndarray, vocabulary: Vocabulary) -> Item:
        """Its parts: the (n, d) patches, pooled over a coarse grid."""
        sides = self.box[2:] - self.box[:2]
        edges = [
            low + side / count * np.arange(count + 1)
            for low, side in zip(self.box[:2], sides, strict=True)
            for count in [min(max(round(side), 1), _PARTS)]
        ]
        rows, columns = self.weights.shape
        across = _overlaps(edges[0][:-1], edges[0][1:], columns)
        down = _overlaps(edges[1][:-1], edges[1][1:], rows)
        cells = down[:, None, :, None] * across[:, None] * (self.weights**2 + 1e-6)
        cells = cells.reshape(-1, rows * columns)
        mass = cells.sum(1)
        kept = np.flatnonzero(mass >= 0.3 * mass.max())
        places = np.column_stack([edges[0][kept % len(across)], edges[1][kept // len(across)]])
        return vocabulary.find(unit(cells[kept] @ features), places * _SPAN / np.sqrt(sides.prod()))


def slot_weights(prediction: Prediction) -> np.ndarray:
    """(k, n): each slot's share of each patch."""
    (rows, columns), count = _grid(prediction), len(prediction.boxes)
    down, across = (np.arange(side * MASK_ZOOM) // MASK_ZOOM for side in (rows, columns))
    cells = prediction.owners.astype(int) * (rows * columns) + down[:, None] * columns + across
    pixels = np.bincount(cells.ravel(), minlength=(count + 1) * rows * columns)
    owned = pixels.reshape(count + 1, -1)[1:].astype(np.float32) / MASK_ZOOM**2
    x0, y0, x1, y1 = prediction.boxes.T
    boxed = _overlaps(y0, y1, rows)[:, :, None] * _overlaps(x0, x1, columns)[:, None]
    boxed = boxed.reshape(count, -1)
    return np.where((owned.sum(1) > _OWNED * boxed.sum(1))[:, None], owned, boxed)


def slot_region(prediction: Prediction, weights: np.ndarray, slot: int) -> Region:
    rows, columns = _grid(prediction)
    low = np.clip(prediction.boxes[slot, :2], 0, (columns - 0.5, rows - 0.5))
    high = np.clip(prediction.boxes[slot, 2:], low + 0.5, (columns, rows))
    shares, strength = weights[slot].reshape(rows, columns), float(prediction.scores[slot].max())
    return Region(shares, np.concatenate([low, high]), slot, strength)


def hot_regions(heat: np.ndarray) -> list[Region]:
    """The largest connected pieces of a (rows, columns) map, at several levels."""
    fine = cv2.resize(heat, None, fx=MASK_ZOOM, fy=MASK_ZOOM, interpolation=cv2.INTER_CUBIC)
    regions, peak = [], fine.max()
    for level in _LEVELS:
        hot = (fine > level * peak).view(np.uint8)
        outlines = cv2.findContours(hot, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        for outline in sorted(outlines, key=cv2.contourArea)[-_PIECES:]:
            mask = cv2.drawContours(np.zeros_like(hot), [outline], 0, 1, cv2.FILLED)
            if cv2.countNonZero(mask) >= _SMALLEST:
                regions.append(mask_region(mask.view(bool)))
    return regions


def mask_region(mask: np.ndarray) -> Region:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    size = (mask.shape[1] // MASK_ZOOM, mask.shape[0] // MASK_ZOOM)
    weights = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return Region(weights, np.array([x, y, x + width, y + height]) / MASK_ZOOM, mask=mask)


def rims(regions: Sequence[Region]) -> np.ndarray:
    """(k, n) weights of the patches just outside each."""
    rings = [cv2.dilate(r.weights, None) * (1 - r.weights) ** 2 for r in regions]
    return np.reshape(rings, (len(regions), -1))


def _grid(prediction: Prediction) -> tuple[int, int]:
    return prediction.owners.shape[0] // MASK_ZOOM, prediction.owners.shape[1] // MASK_ZOOM


def _overlaps(low: np.ndarray, high: np.ndarray, count: int) -> np.ndarray:
    """(k, count): how much of each unit interval each span covers."""
    starts = np.arange(count)
    covered = np.minimum(high[:, None], starts + 1) - np.maximum(low[:, None], starts)
    return np.maximum(covered, 0).astype(np.float32)
