"""One colour a label or id, the same in RViz, the overlay and the report."""

from __future__ import annotations

import colorsys
import zlib

from ocl_ros.values.labels import UNKNOWN

Rgb = tuple[float, float, float]  # 0 to 1

_HUES = {"chair": 0.58, "table": 0.09, "sofa": 0.75, "person": 0.98, "plant": 0.33}
_GOLDEN = 0.618034  # steps round the hues so that neighbours differ most


def id_colour(number: int) -> Rgb:
    return colorsys.hsv_to_rgb(number * _GOLDEN % 1, 0.75, 0.95)


def label_colour(label: str) -> Rgb:
    if label == UNKNOWN:
        return 0.7, 0.7, 0.7
    if label in _HUES:
        return colorsys.hsv_to_rgb(_HUES[label], 0.75, 0.95)
    return id_colour(zlib.crc32(label.encode()) % 1000)
