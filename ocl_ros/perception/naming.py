"""Taught objects as slots. A slot that the head has already keeps its mask, box and scores."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocl_ros.concepts.slot_recognition import Find
from ocl_ros.concepts.slot_regions import Region
from ocl_ros.values.boxes import box_areas, box_intersections, box_ious
from ocl_ros.values.weights import MASK_ZOOM, Prediction

_SAME = 0.4  # IoU
_INSIDE, _MUCH = 0.8, 0.3  # a region so far inside a slot, and so much of it, is that slot too
_FILLED = 0.25  # the least share of its box that a mask has


def name_slots(
    prediction: Prediction, finds: Sequence[Find], least: float
) -> tuple[Prediction, dict[int, Find]]:
    """Each find takes the slot that it is, or else a spare one. `least` is the score that a slot needs."""
    finds, named = [find for find in finds if find.score >= least], dict[int, Find]()
    if not finds:
        return prediction, named
    scores, boxes, owners, margins, latents = (part.copy() for part in prediction[:5])
    for find in finds:
        region, strengths = find.region, scores.max(1)
        fit, strong = box_ious(region.box[None], boxes)[0], strengths >= least
        inside = box_intersections(region.box[None], boxes)[0] > _INSIDE * box_areas(region.box)
        same = strong & ((fit > _SAME) | (inside & (fit > _MUCH)))
        if same.any():
            named.setdefault(int((same * (fit + 0.5 * strengths)).argmax()), find)
            continue
        claims = np.where(strong, -1 - strengths, fit)
        claims[list(named)] = -np.inf
        slot = int(claims.argmax())
        mask = _mask(region, prediction.owners)
        owners[owners == slot + 1] = 0
        owners[mask], margins[mask] = slot + 1, 1
        if fit[slot] <= _SAME:  # it held something else
            scores[slot], latents[slot] = 1e-4, prediction.latents[fit.argmax()]
        # Just enough to be an `unknown` thing, so that no expectation takes it for an empty slot.
        scores[slot, -1], boxes[slot], named[slot] = least + 1e-3, region.box, find
    return Prediction(scores, boxes, owners, margins, latents, *prediction[5:]), named


def _mask(region: Region, owners: np.ndarray) -> np.ndarray:
    if region.mask is not None:
        return region.mask
    mask, (x0, y0, x1, y1) = owners == region.slot + 1, region.box * MASK_ZOOM
    if mask.sum() >= _FILLED * (x1 - x0) * (y1 - y0):
        return np.asarray(mask)
    rows, columns = np.indices(owners.shape) + 0.5
    across, down = (2 * columns - x0 - x1) / (x1 - x0), (2 * rows - y0 - y1) / (y1 - y0)
    return np.asarray(across**2 + down**2 < 1)
