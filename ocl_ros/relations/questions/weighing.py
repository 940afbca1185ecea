"""How well each of some things stands in one relation to others: by rule, and for the network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocl_ros.relations import spatial
from ocl_ros.relations.arrangement import Arrangement
from ocl_ros.relations.learned import Terms
from ocl_ros.relations.pairs import Pairs, ramp, runs
from ocl_ros.relations.steadying import HOLDS
from ocl_ros.values.labels import STANDING

ANCHORS_EACH = 8  # a thing is weighed against this many of the anchors, the nearest
FAR = 3.0  # metres between two boxes


@dataclass(frozen=True)
class Weighed:
    pairs: Sequence[Pairs]  # two for `between`
    fits: np.ndarray
    plausible: np.ndarray | None = None  # in a loose sense: the network chooses among these
    cues: tuple[np.ndarray, ...] = ()

    def terms(self, relation: str, kept: np.ndarray) -> Terms:
        cues = (cue[kept] for cue in (self.fits, *self.cues))
        return Terms.in_space(relation, [pairs[kept] for pairs in self.pairs], *cues)


def weigh(room: Arrangement, relation: str, pairs: Pairs) -> Weighed:
    if relation == "near":  # a cup is on its table, and not beside it
        stacked = np.maximum(spatial.on(room, pairs), spatial.on(room, pairs.turned))
        return Weighed([pairs], spatial.near(room, pairs) * (stacked < HOLDS))
    if relation in ("inside", "facing"):
        return Weighed([pairs], getattr(spatial, relation)(room, pairs))
    if relation == "far":
        return Weighed([pairs], ramp(pairs.distance, FAR, 2 * FAR))
    rise = room.plan.levels[pairs.source] - room.plan.levels[pairs.anchor]
    if relation == "on":
        plausible = (pairs.cover(0.05) > 0.3) & (rise > 0) & (pairs.lift < 0.3)
        plausible &= pairs.top > pairs.turned.top - 0.1
        return Weighed(
            [pairs], _on_what_no_edge_names(room, pairs), plausible, (spatial.on(room, pairs),)
        )
    headroom = pairs.lift if relation == "above" else pairs.turned.lift
    return Weighed(
        [pairs], getattr(spatial, relation)(room, pairs), (pairs.apart < 0.1) & (headroom > -0.1)
    )


def weigh_side(pairs: Pairs, way: np.ndarray) -> Weighed:
    along, across = spatial.displacement(pairs, way)
    plausible = (along > 0.3) & (abs(across) < 3 * along)
    return Weighed([pairs], spatial.towards(pairs, way), plausible, (along, abs(across)))


def weigh_between(first: Pairs, second: Pairs) -> Weighed:
    """Each anchor of a source in `first`, with each of its anchors in `second`."""
    starts = np.searchsorted(second.source, first.source)
    counts = np.searchsorted(second.source, first.source, "right") - starts
    first, second = first[np.repeat(np.arange(len(first)), counts)], second[runs(starts, counts)]
    first, second = (pairs[first.anchor != second.anchor] for pairs in (first, second))
    along, off = spatial.corridor(first, second)
    plausible = (abs(along - 0.5) < 0.55) & (off < 1.3) & spatial.abreast(first, second)
    plausible &= np.minimum(first.turned.cover(), second.turned.cover()) < 0.7  # or it carries both
    return Weighed(
        [first, second], spatial.between(first, second), plausible, (4 * abs(along - 0.5), off)
    )


def _on_what_no_edge_names(room: Arrangement, pairs: Pairs) -> np.ndarray:
    """People also say "on" of the floor, of a wall, and of what is inside a set of shelves."""
    floor = ramp(pairs.lift, 0.15, 0) * (pairs.apart < 0.5)
    flat = (room.plan.sizes[pairs.source, :2].min(1) < 0.3) & ~room.are(STANDING)[pairs.source]
    hung = ramp(pairs.apart, 0.15, 0) * flat * (pairs.bottom > pairs.turned.bottom + 0.3)
    kinds = [room.are({label})[pairs.anchor] for label in ("floor", "wall", "shelf")]
    return np.select(kinds, [floor, hung, spatial.inside(room, pairs)])
