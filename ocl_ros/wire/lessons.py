"""ocl_ros/Example."""

from __future__ import annotations

from typing import Any

import numpy as np

from ocl_ros.concepts.taught import LONGEST_SIDE, Example
from ocl_ros.values.errors import InputError
from ocl_ros.wire.building import Fields


def example_fields(example: Example) -> Fields:
    return {
        "name": example.label,
        "width": example.mask.shape[1],
        "bgr": example.bgr,
        "mask": example.mask * np.uint8(255),
    }


def read_example_message(message: Any) -> Example:
    if message.refusal:
        raise InputError(message.refusal)
    bgr, mask, width = np.asarray(message.bgr), np.asarray(message.mask) > 127, message.width
    height = len(mask) // max(width, 1)
    whole = len(bgr) == 3 * len(mask) == 3 * width * height
    if not (whole and mask.any() and max(width, height) <= LONGEST_SIDE):
        raise InputError("the example's picture and mask do not fit its width")
    return Example(message.name, bgr.reshape(height, width, 3), mask.reshape(height, width))
