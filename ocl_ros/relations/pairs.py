"""Many pairs of boxes at once: which are worth a thought, and how each lies to the other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.spatial import KDTree

from ocl_ros.values.errors import InputError
from ocl_ros.values.plan import Plan

MOST_PAIRS = 3_000_000  # of things that are close to each other


def ramp(value: np.ndarray, half: float, full: float) -> np.ndarray:
    """A straight line through 0.5 at `half` and 1 at `full`, kept between 0 and 1."""
    return np.clip(0.5 + 0.5 * (value - half) / (full - half), 0, 1)


def half_span(plan: Plan, rows: np.ndarray, way: np.ndarray) -> np.ndarray:
    """How far each box reaches from its middle along a complex unit direction."""
    own, (along, across) = way * plan.axes[rows].conj(), plan.halves(rows)
    return np.asarray(abs(own.real) * along + abs(own.imag) * across)


def runs(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`range(start, start + count)` of each, end to end."""
    return np.asarray(
        np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)
    )


def unit(way: np.ndarray) -> np.ndarray:
    return np.exp(1j * np.angle(way))


@dataclass(frozen=True)
class Pairs:
    """Each row is a source, of which something is said, and an anchor: the cup, and the table."""

    plan: Plan
    source: np.ndarray  # (m,) rows of the plan
    anchor: np.ndarray

    @classmethod
    def close(cls, plan: Plan, rows: np.ndarray, reach: float) -> Pairs:
        """All among these rows whose footprints are within `reach`, both ways round."""
        places, tree = plan.places[rows], KDTree(plan.places[rows])
        radii = np.hypot(*plan.sizes[rows].T[:2]) + reach  # the larger of a pair finds the smaller
        if len(rows) ** 2 > MOST_PAIRS and (
            tree.query_ball_point(places, radii, return_length=True).sum() > MOST_PAIRS
        ):
            raise InputError("too many objects are in one place; lengths are in metres")
        found = tree.query_ball_point(places, radii)
        own = np.repeat(rows, [len(each) for each in found])
        pairs = cls(plan, own, rows[np.fromiter(chain.from_iterable(found), int, len(own))])
        return pairs[(pairs.source != pairs.anchor) & (pairs.apart < reach)].both_ways()

    @classmethod
    def nearest(cls, plan: Plan, sources: np.ndarray, anchors: np.ndarray, count: int) -> Pairs:
        """Each source with the `count` other anchors whose middles are nearest, in that order."""
        count = min(count, len(anchors))
        if not count:
            return cls(plan, anchors, anchors)
        found = anchors[KDTree(plan.places[anchors]).query(plan.places[sources], count)[1]]
        pairs = cls(plan, np.repeat(sources, count), found.ravel())
        return pairs[pairs.source != pairs.anchor]

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, kept: np.ndarray) -> Pairs:
        return Pairs(self.plan, self.source[kept], self.anchor[kept])

    def both_ways(self) -> Pairs:
        count = len(self.plan)
        keys = np.concatenate(
            [self.source * count + self.anchor, self.anchor * count + self.source]
        )
        return Pairs(self.plan, *np.divmod(np.unique(keys), max(count, 1)))

    def combinations(self) -> tuple[Pairs, Pairs]:
        """Every two rows that share a source, once. The rows must be in the order of their sources."""
        rows = np.arange(len(self))
        later = np.searchsorted(self.source, self.source, "right") - rows - 1
        return self[np.repeat(rows, later)], self[runs(rows + 1, later)]

    @cached_property
    def turned(self) -> Pairs:
        """With sources and anchors exchanged."""
        return Pairs(self.plan, self.anchor, self.source)

    @cached_property
    def offset(self) -> np.ndarray:
        """(m,) complex: from the anchor's middle to the source's."""
        return np.asarray(self.plan.spots[self.source] - self.plan.spots[self.anchor])

    @cached_property
    def beyond(self) -> np.ndarray:
        """(2, m) how far the source's middle lies past the anchor's sides; negative within."""
        local = self.offset * self.plan.axes[self.anchor].conj()
        return np.asarray(np.abs([local.real, local.imag]) - self.plan.halves(self.anchor))

    @cached_property
    def inward(self) -> np.ndarray:
        """(m,) complex: the way from the source into the nearest side of the anchor."""
        axes = self.plan.axes[self.anchor]
        normal = axes * np.where(self.beyond[1] > self.beyond[0], 1j, 1)
        return np.asarray(normal * np.where((self.offset / normal).real > 0, -1, 1))

    @cached_property
    def spans(self) -> np.ndarray:
        """(2, m) the source's half spans along the anchor's axes."""
        return half_span(self.plan, self.source, self.plan.axes[self.anchor] * [[1], [1j]])

    @cached_property
    def apart(self) -> np.ndarray:
        """Metres between the footprints: exact if they are parallel, and never too many."""
        gaps = (np.hypot(*np.maximum(p.beyond - p.spans, 0)) for p in (self, self.turned))
        return np.maximum(*gaps)

    @cached_property
    def distance(self) -> np.ndarray:
        """Metres between the boxes."""
        return np.hypot(self.apart, np.maximum(np.maximum(self.lift, self.turned.lift), 0))

    def cover(self, slack: float = 0.0) -> np.ndarray:
        """The share of the source's footprint that is within `slack` of the anchor's."""
        spans, sides = np.maximum(self.spans, 1e-3), 2 * (self.plan.halves(self.anchor) + slack)
        shared = np.clip(spans - self.beyond + slack, 0, np.minimum(2 * spans, sides))
        return np.asarray((shared / (2 * spans)).prod(0))

    @cached_property
    def bottom(self) -> np.ndarray:
        """The source's."""
        return np.asarray(self.plan.levels[self.source] - self.plan.sizes[self.source, 2] / 2)

    @cached_property
    def top(self) -> np.ndarray:
        return np.asarray(self.bottom + self.plan.sizes[self.source, 2])

    @cached_property
    def lift(self) -> np.ndarray:
        """From the anchor's top up to the source's bottom."""
        levels, heights = self.plan.levels[self.anchor], self.plan.sizes[self.anchor, 2]
        return np.asarray(self.bottom - levels - heights / 2)

    @cached_property
    def area(self) -> np.ndarray:
        """Of the source's footprint."""
        return np.asarray(self.plan.sizes[self.source, :2].prod(1))
