"""Slots meet expected objects: by the pixels that depth gives each object, or else by their boxes."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from ocl_ros.values.boxes import box_areas, box_intersections, box_ious
from ocl_ros.values.weights import MASK_ZOOM, Prediction

_FIT = 0.35  # the IoU from which a slot may be an expected object
_PIECE = 0.4  # the share of a slot inside another slot's object that makes it a piece of that
_DOUBTFUL = 0.85  # a slot with a higher score is never taken for a piece
_EVIDENCE = (
    0.12  # the least score that the picture must give a label there, for a slot to be seeded
)
_SMALLEST = 0.002  # of the picture


class Seeding:
    """It changes masks and boxes, and never a raw score."""

    def __init__(self, prediction: Prediction, ids: np.ndarray, labels: np.ndarray) -> None:
        """`ids` gives each pixel's expectation, as `ground` does, and `labels` each one's label."""
        self._raw, self._ids, self._labels = prediction.scores, ids, labels
        self._strengths, self._names = self._raw.max(1), self._raw.argmax(1)
        self._owners, self._margins = prediction.owners, prediction.margins.copy()
        self._prediction, self._boxes = prediction, prediction.boxes.copy()
        count = len(self._raw) + 1
        table = np.bincount(
            ((ids + 1) * count + self._owners).ravel(), minlength=(len(labels) + 2) * count
        ).reshape(-1, count)
        self._shared, self._areas = table[2:, 1:], table[2:].sum(1)  # by expectation, and by slot
        self._measured, self._unmeasured = table[1:, 1:].sum(0), table[0, 1:]
        self.holders = np.full(len(labels), -1)  # each expectation's slot
        self.seeded = np.zeros(len(self._raw), bool)
        self.wholes = np.full(len(self._raw), -1)  # the slot that each is a piece of

    @property
    def prediction(self) -> Prediction:
        return self._prediction._replace(
            boxes=self._boxes, owners=self._owners, margins=self._margins
        )

    def match(self, windows: np.ndarray, scores: np.ndarray) -> None:
        """One expected object vouches for one slot: the one with the best claim to be it."""
        fit = self._shared / np.maximum(self._areas[:, None] + self._measured - self._shared, 1)
        patches = np.array(self._owners.shape[::-1] * 2) / MASK_ZOOM
        by_box = box_ious(windows, np.clip(self._boxes / patches, 0, 1)) - 0.1
        fit = np.where(self._measured <= self._unmeasured, np.maximum(fit, by_box), fit)
        merit = (fit > _FIT) * fit * np.sqrt(self._raw[:, self._labels].T + 0.01) * scores[:, None]
        rows, columns = linear_sum_assignment(merit, maximize=True)
        self.holders[rows] = np.where(merit[rows, columns] > 0, columns, -1)

    def seed(self, row: int, least: float, *, known: bool) -> float:
        """Gives an expected object that has no slot its pixels, if the picture shows its like there.

        Only a `known` one takes any from other slots, and never from one that is clearly something else.
        Returns the picture's score, or 0.
        """
        if self._areas[row] < _SMALLEST * self._ids.size:
            return 0.0
        label, held = (
            self._labels[row],
            np.bincount(self.holders + 1, minlength=len(self._raw) + 1)[1:] > 0,
        )
        yielding = np.append(
            True, (self._strengths < least) | (known & (held | (self._names == label)))
        )
        mask = self._ids == row + 1
        mask[mask] = yielding[self._owners[mask]]
        if np.count_nonzero(mask) < max(_SMALLEST * mask.size, self._areas[row] / 2):
            return 0.0
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        box = np.array([[x, y, x + width, y + height]]) / MASK_ZOOM
        smaller = np.minimum(box_areas(box), box_areas(self._boxes))
        evidence = float(
            (self._raw[:, label] * (box_intersections(box, self._boxes)[0] > 0.6 * smaller)).max()
        )
        # A slot that has found a part of it grows; failing that, one that holds nothing is used.
        part = (
            ~held
            & (self._names == label)
            & (self._strengths >= least)
            & (2 * self._shared[row] > self._measured)
        )
        spare = ~held & (self._strengths < least)
        if evidence < _EVIDENCE or not (part | spare).any():
            return 0.0
        claims = 2 * part + spare * (
            box_ious(box, self._boxes)[0] * np.sqrt(self._raw[:, label]) + 1e-6
        )
        self.holders[row] = slot = int(claims.argmax())
        if not part[slot]:  # a raw slot keeps its box, which is evidence for the map
            self.seeded[slot], self._boxes[slot] = True, box[0]
        self._owners = np.where(mask, slot + 1, self._owners * (self._owners != slot + 1)).astype(
            np.uint8
        )
        self._margins[mask] = 2
        return min(evidence, least)

    def absorb_pieces(self, whole: Sequence[int]) -> None:
        """A doubtful slot that lies in an object which has a slot already is a piece of that one."""
        row = self._shared.argmax(0)
        inside = (self._shared.max(0) > _PIECE * self._measured) & (
            self._names == self._labels[row]
        )
        absorbed = inside & (self.holders[row] >= 0) & (self._strengths < _DOUBTFUL)
        absorbed[[*self.holders[self.holders >= 0], *whole]] = False
        self.wholes, pieces = (
            np.where(absorbed, self.holders[row], -1),
            np.append(False, absorbed)[self._owners],
        )
        heirs = np.where(self._ids > 0, self.holders[np.maximum(self._ids - 1, 0)] + 1, 0)
        self._owners = np.where(pieces, heirs, self._owners).astype(np.uint8)
