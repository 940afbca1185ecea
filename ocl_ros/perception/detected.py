"""The user's own detections as slots: their labels and boxes, with our masks, latents and 3D."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from ocl_ros.values.boxes import box_areas, box_ious
from ocl_ros.values.frame import Detection, Frame
from ocl_ros.values.labels import Distribution, best
from ocl_ros.values.weights import MASK_ZOOM, Prediction

_MOST = 32  # a frame, which leaves some slots to the network
_SAME = 0.4  # IoU
_FILLED = 0.15  # the least share of its box that a mask has


def usable(frame: Frame, least: float) -> tuple[list[Detection], np.ndarray]:
    """The frame's best detections, and their boxes as fractions of the picture."""
    ranked = sorted(frame.detections, key=lambda each: -best(each.scores)[1])
    boxes = np.clip(
        np.reshape([each.box for each in ranked], (-1, 4)) / (frame.bgr.shape[1::-1] * 2), 0, 1
    )
    kept = [n for n in np.flatnonzero(box_areas(boxes) > 0) if best(ranked[n].scores)[1] >= least][
        :_MOST
    ]
    return [ranked[n] for n in kept], boxes[kept]


def adopt(
    prediction: Prediction, detections: Sequence[Detection], boxes: np.ndarray
) -> tuple[Prediction, dict[int, Distribution]]:
    """Each takes the slot that fits it, or else the faintest. Returns the labels of those slots."""
    if not detections:
        return prediction, {}
    size = prediction.owners.shape[::-1]
    cells, strengths = boxes * (size * 2), prediction.scores.max(1)
    fit = box_ious(cells / MASK_ZOOM, prediction.boxes)
    merit = np.where(fit > _SAME, 1 + fit + strengths, -strengths)
    rows, slots = linear_sum_assignment(merit, maximize=True)
    outlines, owners, margins = (
        prediction.boxes.copy(),
        prediction.owners.copy(),
        prediction.margins.copy(),
    )
    outlines[slots] = cells[rows] / MASK_ZOOM
    for row, slot in sorted(
        zip(rows, slots, strict=True), key=lambda pair: -box_areas(cells[pair[0]])
    ):
        if fit[row, slot] > _SAME and (owners == slot + 1).sum() >= _FILLED * box_areas(cells[row]):
            continue
        # The network saw nothing there, so the middle of the box stands in for a mask.
        (x0, y0, x1, y1), mask = cells[row].tolist(), np.zeros_like(owners)
        cv2.ellipse(
            mask,
            (((x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2), (0.8 * (x1 - x0), 0.8 * (y1 - y0)), 0),
            1,
            -1,
        )
        owners[owners == slot + 1] = 0
        owners[mask > 0], margins[mask > 0] = slot + 1, 1
    labels = {int(slot): detections[row].scores for row, slot in zip(rows, slots, strict=True)}
    # So that no expectation or rival takes them for empty slots.
    scores = prediction.scores.copy()
    scores[slots] = 0
    scores[slots, -1] = [best(labels[int(slot)])[1] for slot in slots]
    return prediction._replace(
        scores=scores, boxes=outlines, owners=owners, margins=margins
    ), labels
