"""The edges that geometry does not settle, as cases for the network to score."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ocl_ros.relations import pictured, spatial
from ocl_ros.relations.arrangement import Arrangement
from ocl_ros.relations.learned import Terms
from ocl_ros.relations.pairs import Pairs, ramp
from ocl_ros.values.labels import SEATS, STANDING, TABLES
from ocl_ros.values.seating import AT_TABLE

_UNSEEN_GAP = 0.3, 0.6  # metres across and up that unseen parts of two boxes may bridge


@dataclass(frozen=True)
class Cases:
    ids: np.ndarray  # (m, 2)
    plain: np.ndarray  # (m,) the fit by the plain rule
    terms: Terms


def best_of_each(sources: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each source, the index of its highest score."""
    order = np.argsort(-scores, kind="stable")
    return np.asarray(order[np.unique(sources[order], return_index=True)[1]])


def support(room: Arrangement) -> Cases:
    pairs = room.close[~room.are(STANDING)[room.close.source]]
    across, up = _UNSEEN_GAP
    pairs = pairs[(pairs.apart < across) & (pairs.lift < up) & (pairs.top > pairs.turned.bottom)]
    fits = spatial.on(room, pairs)
    # Of two things that it could rest on, furniture that is made to carry is the likelier.
    plain = np.where(
        room.are(spatial.CARRIERS - spatial.SOFT)[pairs.anchor], fits, fits.clip(0, 0.6)
    )
    return Cases(room.ids_of(pairs), plain, Terms.in_space("support", [pairs], fits))


def support_in_image(pairs: pictured.ImagePairs) -> Cases:
    pairs = pairs.portable()
    return Cases(pairs.ids, pictured.on(pairs), Terms.in_image(pairs))


def seated_at(room: Arrangement) -> Cases:
    pairs, fits = at_tables(room)
    closest = np.full(len(room.plan), np.inf)
    np.minimum.at(closest, pairs.source, pairs.apart)
    terms = Terms.in_space("seated_at", [pairs], fits, 5 * (pairs.apart - closest[pairs.source]))
    return Cases(room.ids_of(pairs), fits, terms)


def same_group(room: Arrangement) -> Cases:
    """Once a pair of seats. `plain` knows only of tables; `graph.hierarchy` has the whole rule."""
    at, fits = at_tables(room)
    best = best_of_each(at.source, fits)
    best, tables = best[fits[best] >= 0.5], np.full(len(room.plan), -1)
    tables[at.source[best]] = at.anchor[best]
    seats = room.are(SEATS)
    pairs = room.among(room.close, seats, seats)
    pairs = pairs[pairs.source < pairs.anchor]
    own, other = tables[pairs.source], tables[pairs.anchor]
    shared = ((own == other) & (own >= 0)).astype(float)
    terms = Terms.in_space("same_group", [pairs], shared, 1.0 * (own >= 0), 1.0 * (other >= 0))
    return Cases(room.ids_of(pairs), shared, terms)


def at_tables(room: Arrangement) -> tuple[Pairs, np.ndarray]:
    """A seat is near a table's edge and, if its heading is known, not turned away."""
    pairs = room.among(room.close, room.are(SEATS), room.are(TABLES))
    reach = ramp(np.hypot(*np.maximum(pairs.beyond, 0)), AT_TABLE, 0)
    turned = (room.gazes[pairs.source] * pairs.inward.conj()).real
    return pairs, np.fmin(reach, ramp(turned, 0, 0.7))
