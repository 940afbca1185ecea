"""The camera's picture with its slots painted on."""

from __future__ import annotations

import cv2
import numpy as np

from ocl_ros.perception.masks import enlarge, fitted, shrink
from ocl_ros.values.slots import Slots
from ocl_ros.views.colours import id_colour

_LONGEST = 960
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_overlay(bgr: np.ndarray, slots: Slots, slot_image: np.ndarray) -> np.ndarray:
    """A slot keeps its colour while it is tracked. A star marks one that priming let through."""
    size = fitted(*slots.size, _LONGEST)
    picture, ids = shrink(bgr, size), enlarge(slot_image, size).astype(np.uint8)
    palette = np.zeros((256, 1, 3), np.uint8)
    for slot in slots.wholes:
        palette[slot.id] = np.array(id_colour(slot.track)[::-1]) * 255
    paint = cv2.LUT(cv2.cvtColor(ids, cv2.COLOR_GRAY2BGR), palette)
    cv2.copyTo(cv2.addWeighted(picture, 0.6, paint, 0.4, 0), ids, picture)
    rim = cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    cv2.copyTo(paint, cv2.min(rim, ids), picture)
    if slots.closer_look:
        x0, y0, x1, y1 = (round(side * size[0] / slots.size[0]) for side in slots.closer_look)
        cv2.rectangle(picture, (x0, y0), (x1, y1), (255, 255, 255), 1)
    for slot in reversed(slots.wholes):
        text = f"{slot.label} {slot.score:.2f}" + "*" * (slot.origin == "expectation")
        (width, height), _ = cv2.getTextSize(text, _FONT, 0.42, 1)
        x, y = (round(side * size[0] / slots.size[0]) for side in slot.box[:2])
        x, y = min(x, size[0] - width - 4), max(y, height + 5)
        cv2.rectangle(
            picture, (x, y - height - 5), (x + width + 4, y), palette[slot.id, 0].tolist(), -1
        )
        cv2.putText(picture, text, (x + 2, y - 3), _FONT, 0.42, (0, 0, 0), 1, cv2.LINE_AA)
    return picture
