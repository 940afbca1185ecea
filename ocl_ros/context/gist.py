"""A room's gist as the slots of one chunk: how many of each thing, and how the seats are laid out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ocl_ros.values.labels import UNKNOWN
from ocl_ros.values.scene import Node
from ocl_ros.values.seating import Seating

LAYOUT = (
    "seats",
    "neighbours_per_seat",
    "eye_contacts_per_seat",
    "aligned_per_seat",
    "opposed_per_seat",
    "seats_at_tables_in_ten",
    "seats_at_fullest_table",
    "tables_in_use",
    "largest_table_area",
    "largest_table_depth",
    "furnished_length",
    "furnished_width",
)


def gist(objects: Sequence[Node], seating: Seating) -> dict[str, float]:
    """Counts are expected values over the raw label distributions. NaN means not observable."""
    slots: dict[str, float] = defaultdict(float)
    for node in objects:
        for label, share in (node.raw or {node.label: 1.0}).items():
            # A mean score of a half over many views leaves little doubt that a thing is there.
            slots[label] += share * min(2 * node.score, 1)
    slots.pop(UNKNOWN, None)
    places = np.array([node.extent.centre[:2] for node in objects if node.extent])
    if not len(places):
        return dict(slots) | dict.fromkeys(LAYOUT, np.nan)
    seats = max(len(seating.seats), 1)
    _, sitters = np.unique(seating.table_of[seating.table_of >= 0], return_counts=True)
    tops = [table.extent.size[:2] for table in seating.tables if table.extent]
    top = max(tops, key=lambda size: size[0] * size[1], default=(0, 0))
    width, length = np.sqrt(12 * np.linalg.eigvalsh(np.cov(places.T, bias=True)).clip(0))
    # Links count only between seats with headings, so they are scaled up to all pairs.
    judged = np.isfinite(seating.alignment)
    scale = 2 / seats / judged.mean() if judged.any() else np.nan if len(judged) else 0
    layout = (
        len(seating.seats),
        2 * len(seating.pairs) / seats,
        scale * seating.mutual.sum(),
        scale * (seating.alignment > 0.8).sum(),
        scale * (seating.alignment < -0.3).sum(),
        10 * sitters.sum() / seats,
        sitters.max(initial=0),
        len(sitters),
        top[0] * top[1],
        min(top),
        length,
        width,
    )
    return dict(slots) | dict(zip(LAYOUT, map(float, layout), strict=True))
