"""`on` and `near`: from boxes in 3D, or from boxes in the image where there is no 3D."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree

from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import SEATS, STANDING, SURFACES
from ocl_ros.values.scene import Node, Relation

NEAR = 0.4  # metres between two boxes
_CONTACT = 0.15  # metres by which a thing's seen bottom may miss the top of what it is on
_SOFT = SEATS | {"bed"}  # these carry things lower than their tops
_CARRIERS = SURFACES | _SOFT | {"cabinet", "shelf"}


def spatial_relations(objects: Sequence[Node]) -> list[Relation]:
    supports: dict[int, Relation] = {}
    nears = []
    for first, second, nearness in (*_pairs_in_space(objects), *_pairs_in_image(objects)):
        nears.append(Relation("near", (first.id, second.id), nearness))
        for upper, lower in ((first, second), (second, first)):
            if upper.label in STANDING or (lower.label not in _CARRIERS and not lower.extent):
                continue
            score = _resting(upper, lower) * (1 if lower.label in _CARRIERS else 0.5)
            if score > (supports[upper.id].score if upper.id in supports else 0):
                supports[upper.id] = Relation("on", (upper.id, lower.id), score)
    touching = {frozenset(relation.ids) for relation in supports.values()}
    return [*supports.values(), *(near for near in nears if frozenset(near.ids) not in touching)]


def _pairs_in_space(objects: Sequence[Node]) -> Iterator[tuple[Node, Node, float]]:
    placed = [(node, node.extent) for node in objects if node.extent]
    if not placed:
        return
    centres = np.array([box.centre for _, box in placed])
    radii = np.linalg.norm([box.size for _, box in placed], axis=1) / 2
    # The larger of a near pair finds the smaller.
    found = KDTree(centres).query_ball_point(centres, 2 * radii + NEAR)
    for one, other in sorted(
        {(min(a, b), max(a, b)) for a, near in enumerate(found) for b in near if a != b}
    ):
        gap = placed[one][1].gap_at_least(placed[other][1])
        if gap < NEAR:
            yield placed[one][0], placed[other][0], 1 - max(gap, 0) / NEAR / 2


def _pairs_in_image(objects: Sequence[Node]) -> Iterator[tuple[Node, Node, float]]:
    """Near means a gap of under half the smaller one's size."""
    flat = [(node, node.box) for node in objects if node.box and not node.extent]
    for (first, a), (second, b) in itertools.combinations(flat, 2):
        gap = max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3], 0)
        reach = min(math.dist(a[:2], a[2:]), math.dist(b[:2], b[2:])) / 2
        if gap < reach:
            yield first, second, 1 - gap / reach / 2


def _resting(upper: Node, lower: Node) -> float:
    if upper.extent and lower.extent:
        return _resting_in_space(upper.extent, lower.extent, soft=lower.label in _SOFT)
    if upper.box is None or lower.box is None:
        return 0.0
    (x0, y0, x1, foot), (left, top, right, bottom) = upper.box, lower.box
    smaller = (x1 - x0) * (foot - y0) < 0.6 * (right - left) * (bottom - top)
    above = left < (x0 + x1) / 2 < right and top < foot < top + 0.9 * (bottom - top)
    return 0.8 - 0.3 * (foot - top) / (bottom - top) if smaller and above else 0.0


def _resting_in_space(upper: Box, lower: Box, *, soft: bool) -> float:
    if (
        upper.size[0] * upper.size[1] > lower.size[0] * lower.size[1]
        or upper.centre[2] <= lower.centre[2]
    ):
        return 0.0
    if lower.outside(np.array([upper.centre]))[0, :2].max() > 0.05:
        return 0.0
    lowest = lower.centre[2] if soft else lower.top
    miss = max(upper.bottom - lower.top, lowest - upper.bottom, 0)
    return (1 - miss / _CONTACT / 2) * (0.6 if soft else 1) if miss < _CONTACT else 0.0
