"""An example to learn from, cut out of a picture: from a slot, from a box, or its main object."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from ocl_ros.concepts.taught import LONGEST_SIDE, Example
from ocl_ros.perception import masks
from ocl_ros.perception.runtimes import Runtime, grid_for
from ocl_ros.values.boxes import box_areas, box_intersections, box_ious
from ocl_ros.values.configs import PRESETS
from ocl_ros.values.errors import InputError
from ocl_ros.values.weights import HINTS, Prediction

Corners = tuple[float, float, float, float]  # x0, y0, x1, y1 in pixels

_SMALLEST = 8  # pixels, along each side of a box
_AROUND = 1.0  # of the thing's longer side, kept on each side of it
_SAME = 0.6  # IoU
_FILLED = 0.2  # the least share of its box that a mask has
_PART, _INSIDE = 0.25, 0.8  # a slot that is part of the thing: its score, and its share in the box
_GRABCUT_SIDE = 200


def cut_box(runtime: Runtime, label: str, bgr: np.ndarray, box: Corners) -> Example:
    """The thing that fills the box: by a slot that fits, by colours, or by the slots inside it."""
    crop, inner = _surroundings(bgr, _checked(box, bgr))
    prediction, boxes = look_at(runtime, crop, inner)
    within = np.zeros(crop.shape[:2], bool)
    x0, y0, x1, y1 = np.rint(inner).astype(int)
    within[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)] = True

    def pixels_of(slots: np.ndarray) -> np.ndarray:
        own = np.append(False, slots)[prediction.owners].astype(np.uint8)
        return (masks.sharpen(own, prediction.margins, crop, None) > 0) & within

    def guesses() -> Iterator[np.ndarray]:
        yield pixels_of(box_ious(inner[None], boxes)[0] > _SAME)
        yield _grabcut(crop, within)
        inside = box_intersections(inner[None], boxes)[0] > _INSIDE * box_areas(boxes)
        yield pixels_of(inside & (prediction.scores.max(1) > _PART))

    for mask in guesses():
        if mask.sum() >= _FILLED * within.sum() and _box_fit(mask, inner) >= _SAME:
            return Example(label, crop, mask)
    return Example(label, crop, within)


def cut_mask(label: str, bgr: np.ndarray, mask: np.ndarray) -> Example:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = _checked((x, y, x + width, y + height), bgr)
    small = _surroundings(mask.astype(np.uint8) * 255, box)[0] > 127
    if not small.any():
        raise InputError("too little of it shows to learn from")
    return Example(label, _surroundings(bgr, box)[0], small)


def main_object(runtime: Runtime, bgr: np.ndarray) -> Corners:
    """The box of the thing that is surest, largest and most central, and that the edges do not cut."""
    prediction, boxes = look_at(runtime, bgr)
    size = np.array(bgr.shape[1::-1] * 2)
    shares = np.clip(boxes / size, 0, 1)
    areas = np.bincount(prediction.owners.ravel(), minlength=len(boxes) + 1)[1:]
    off_centre = np.hypot(*((shares[:, :2] + shares[:, 2:]) / 2 - 0.5).T)
    cut = ((shares < 0.02) | (shares > 0.98)).sum(1)
    merit = (
        np.sqrt(prediction.scores.max(1) + 0.02)
        * np.sqrt(np.minimum(areas / prediction.owners.size, 0.2))
        * np.exp(-((off_centre / 0.3) ** 2))
        * 0.55**cut
    )
    if merit.max() < 0.02:  # a close-up, with no room round the thing
        return tuple((size * (0.05, 0.05, 0.95, 0.95)).tolist())
    return tuple((shares[merit.argmax()] * size).tolist())


def _checked(box: Corners, bgr: np.ndarray) -> np.ndarray:
    height, width = bgr.shape[:2]
    if not (np.isfinite(box).all() and box[0] < box[2] and box[1] < box[3]):
        raise InputError("a box is X0 Y0 X1 Y1 in pixels, with X0 below X1 and Y0 below Y1")
    shown = np.clip(box, 0, (width, height) * 2).astype(float)
    if box_areas(shown) < 0.5 * box_areas(np.array(box, float)):
        raise InputError(f"the box is mostly outside the picture, which is {width}x{height}")
    if (shown[2:] - shown[:2]).min() < _SMALLEST:
        raise InputError(f"a thing must be {_SMALLEST} pixels wide and high to be learned")
    return shown


def _surroundings(picture: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The crop, and the box in it. The backbone describes a patch by what is round it too."""
    margin = _AROUND * (box[2:] - box[:2]).max()
    low = np.maximum(box[:2] - margin, 0).astype(int)
    high = np.minimum(np.ceil(box[2:] + margin), picture.shape[1::-1]).astype(int)
    size = masks.fitted(int(high[0] - low[0]), int(high[1] - low[1]), LONGEST_SIDE)
    crop = masks.shrink(picture[low[1] : high[1], low[0] : high[0]], size)
    return crop, (box - np.tile(low, 2)) * np.tile(size / (high - low), 2)


def look_at(
    runtime: Runtime, bgr: np.ndarray, hint: np.ndarray | float = 0.0
) -> tuple[Prediction, np.ndarray]:
    """With the slots' boxes in pixels."""
    grid = grid_for(bgr.shape[1], bgr.shape[0], PRESETS["default"])
    scale = np.tile(np.divide(grid[::-1], bgr.shape[1::-1]), 2)
    hints = np.zeros((HINTS, 4), np.float32)
    hints[0] = hint * scale
    prediction = runtime.predict(runtime.encode([bgr], grid)[0], hints)
    return prediction, prediction.boxes / scale


def _box_fit(mask: np.ndarray, box: np.ndarray) -> float:
    """The IoU of the mask's own box with this one."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return float(box_ious(np.array([[x, y, x + width, y + height]]), box[None])[0, 0])


def _grabcut(bgr: np.ndarray, within: np.ndarray) -> np.ndarray:
    size = masks.fitted(bgr.shape[1], bgr.shape[0], _GRABCUT_SIDE)
    states = masks.enlarge(np.where(within, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8), size)
    if min(np.count_nonzero(states), np.count_nonzero(states == 0)) < 20:
        return within
    cv2.setRNGSeed(0)
    cv2.grabCut(masks.shrink(bgr, size), states, None, None, None, 3, cv2.GC_INIT_WITH_MASK)
    found = masks.enlarge(states & 1, bgr.shape[1::-1])
    outlines = cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return (cv2.drawContours(found, outlines, -1, 1, cv2.FILLED) > 0) & within
