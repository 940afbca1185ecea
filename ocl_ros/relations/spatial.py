"""What boxes in 3D give exactly. Each rule returns a fit from 0 to 1 a pair, and holds from 0.5."""

from __future__ import annotations

import math

import numpy as np

from ocl_ros.relations.arrangement import Arrangement
from ocl_ros.relations.pairs import Pairs, half_span, ramp, unit
from ocl_ros.values.labels import MOVING, SEATS, STANDING, SURFACES

NEAR = 0.4  # metres between two boxes
SOFT = SEATS | {"bed"}  # these carry things lower than their tops
CARRIERS = SURFACES | SOFT | {"cabinet", "shelf"}
# From the line of sight, the way to each side of an anchor.
SIDES = {"left_of": 1j, "right_of": -1j, "in_front_of": -1, "behind": 1}
_CONTACT = 0.15  # metres by which a thing's seen bottom may miss the top of what it is on
_SECTOR = math.radians(55)  # to each side of a direction, so that a diagonal counts for two
_GAZE = math.radians(25)  # by which a heading may miss the edge of what it faces


def near(_: Arrangement, pairs: Pairs) -> np.ndarray:
    return ramp(pairs.distance, NEAR, 0)


def on(room: Arrangement, pairs: Pairs) -> np.ndarray:
    levels = room.plan.levels
    sunk = room.are(SOFT)[pairs.anchor] * room.plan.sizes[pairs.anchor, 2] / 2
    miss = np.maximum(np.maximum(pairs.lift, -pairs.lift - sunk), 0)
    fits = np.minimum(ramp(miss, _CONTACT, 0), ramp(pairs.beyond.max(0), 0.05, -0.05))
    lighter = (pairs.area <= pairs.turned.area) & ~room.are(STANDING)[pairs.source]
    return np.asarray(fits * lighter * (levels[pairs.source] > levels[pairs.anchor]))


def above(room: Arrangement, pairs: Pairs) -> np.ndarray:
    """Clear of the anchor and over it; a picture on the wall behind a sofa counts."""
    over = ramp(np.maximum(pairs.cover(0.1), pairs.turned.cover(0.1)), 0.3, 0.8)
    clear = np.where(on(room, pairs) >= 0.3, 0, ramp(pairs.lift, 0, 0.15))
    return np.minimum(over, clear)


def under(room: Arrangement, pairs: Pairs) -> np.ndarray:
    """Below a thing that is above it, or between the legs of a table or a seat."""
    headroom = pairs.turned.top - pairs.top
    sheltered = np.minimum(ramp(pairs.cover(), 0.6, 1), ramp(headroom, _CONTACT, 2 * _CONTACT))
    low = room.plan.levels[pairs.source] < room.plan.levels[pairs.anchor]
    legs = room.are(SURFACES - {"nightstand"} | SOFT)[pairs.anchor]
    return np.maximum(sheltered * low * legs, above(room, pairs.turned))


def inside(room: Arrangement, pairs: Pairs) -> np.ndarray:
    heights = np.maximum(room.plan.sizes[pairs.source, 2], 1e-3)
    sticking_out = np.maximum(pairs.top - pairs.turned.top, pairs.turned.bottom - pairs.bottom)
    fits = np.minimum(ramp(pairs.cover(0.03), 0.8, 1), ramp(sticking_out / heights, 0.2, 0))
    hollow = ~room.are(STANDING - {"refrigerator"} | MOVING)[pairs.anchor]
    return np.asarray(fits * hollow * (pairs.area < 0.7 * pairs.turned.area))


def facing(room: Arrangement, pairs: Pairs) -> np.ndarray:
    """0 where the source's heading is not known."""
    towards = unit(-pairs.offset)
    width = np.arctan2(half_span(room.plan, pairs.anchor, towards * 1j), abs(pairs.offset))
    miss = abs(np.angle(towards * room.gazes[pairs.source].conj())) - width
    return np.nan_to_num(ramp(miss, _GAZE, 0)) * (pairs.turned.cover() < 0.9)


def displacement(pairs: Pairs, way: np.ndarray) -> np.ndarray:
    """(2, ..., m) the source's offset along and across `way`, in units of that at which they touch."""
    ways = np.stack([way, way * 1j])
    touching = sum(half_span(pairs.plan, rows, ways) for rows in (pairs.source, pairs.anchor))
    return np.asarray((pairs.offset * ways.conj()).real / (touching + 0.02))


def towards(pairs: Pairs, way: np.ndarray) -> np.ndarray:
    """Whether the source lies off the anchor that way, complex units of shape (..., m); 0 for NaN."""
    along, across = displacement(pairs, way)
    fits = np.minimum(ramp(np.arctan2(abs(across), along), _SECTOR, 0.4), ramp(along, 0.6, 1))
    stacked = np.maximum(pairs.cover(), pairs.turned.cover())
    return np.nan_to_num(np.minimum(fits, ramp(stacked, 0.8, 0.5)))


def line_of_sight(pairs: Pairs, eye: complex) -> np.ndarray:
    """To the point midway, so that what is left of a thing has that thing to its right."""
    return unit(pairs.plan.spots[pairs.anchor] + pairs.offset / 2 - eye)


def corridor(first: Pairs, second: Pairs) -> np.ndarray:
    """(2, m) how far the source is along the way from one anchor to the other, and off it.

    Along, 0 and 1 are their middles. At 1 off, its box just touches the corridor between theirs.
    """
    plan, span = first.plan, first.offset - second.offset
    way = unit(span)
    place = first.offset / way
    along = place.real / np.maximum(abs(span), 1e-3)
    own, near_end, far_end = (
        half_span(plan, rows, way * 1j) for rows in (first.source, first.anchor, second.anchor)
    )
    width = near_end + (far_end - near_end) * along.clip(0, 1)
    return np.array([along, abs(place.imag) / (width + own + 0.02)])


def between(first: Pairs, second: Pairs) -> np.ndarray:
    """The two share their sources."""
    along, off = corridor(first, second)
    stacked = np.max([p.cover() for p in (first, first.turned, second, second.turned)], 0)
    fits = ramp(abs(along - 0.5), 0.42, 0.25), ramp(off, 0.8, 0.3), ramp(stacked, 0.7, 0.3)
    return np.asarray(np.min(fits, 0) * abreast(first, second))


def abreast(first: Pairs, second: Pairs) -> np.ndarray:
    """The source is neither well above both anchors, nor well below both."""
    above_both = np.minimum(first.lift, second.lift)
    return np.asarray(
        np.maximum(above_both, np.minimum(first.turned.lift, second.turned.lift)) < 0.2
    )
