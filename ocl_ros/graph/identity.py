"""Which slot is which object, and which two objects are really one."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from ocl_ros.graph.things import Thing
from ocl_ros.graph.views import View
from ocl_ros.values.labels import MOVING, SEATS, SURFACES, Distribution, best
from ocl_ros.values.sizes import RADII
from ocl_ros.values.slots import Slots

LIKELY = 0.3  # the affinity from which a slot may be an object
_FAMILIES = (SEATS, SURFACES, {"cabinet", "shelf"}, {"cup", "bottle", "vase", "bowl"})


def kinship(thing: Thing, label: str, scores: Distribution, taught: str) -> float:
    """From 0 to 1: how easily the thing could have got these scores, of which `label` is the best."""
    if taught and taught == thing.names.name:
        return 1.0
    if label == thing.label or any({label, thing.label} <= family for family in _FAMILIES):
        return 1.0
    shared = sum(math.sqrt(score * thing.raw.get(name, 0)) for name, score in scores.items())
    return shared / math.sqrt(sum(thing.raw.values()) * sum(scores.values()) + 1e-12)


def affinities(things: Sequence[Thing], views: Sequence[View | None], slots: Slots) -> np.ndarray:
    """(things, slots): from the share of the thing that a slot covers, and of the slot inside it."""
    table = np.zeros((len(things), len(slots.slots)))
    if not table.size:
        return table
    counts = np.array([len(slot.points) for slot in slots.slots])
    points, owner = (
        np.vstack([s.points for s in slots.slots]),
        np.repeat(np.arange(len(counts)), counts),
    )
    errors = np.array([slot.error for slot in slots.slots])[owner]
    labels = [best(slot.raw)[0] for slot in slots.slots]
    guessed = np.array([not slot.measured for slot in slots.slots])
    tracks = {(slots.camera, slot.track): index for index, slot in enumerate(slots.slots)}
    for row, (thing, view) in enumerate(zip(things, views, strict=True)):
        followed = tracks.get(thing.track)
        if followed is not None and (not slots.fixed or thing.label in MOVING):
            table[row, followed] = 2
        if view is None or thing.shape is None:
            continue
        x, y, z = thing.shape.box.outside(points).T
        beyond = np.maximum(np.maximum(x, y), z) - errors - thing.error
        inside = np.bincount(owner, beyond < 0, len(counts)) / np.maximum(counts, 1)
        close = np.bincount(owner, beyond < 0.25, len(counts)) / np.maximum(counts, 1)
        cover = view.cover[1:] * ((close > 0.05) | (counts == 0) | (guessed & thing.measured))
        for column in np.flatnonzero((cover > 0.1) | (close > 0.1)):
            slot = slots.slots[column]
            kin = kinship(thing, labels[column], slot.raw, slot.taught)
            both = cover[column], inside[column]
            # A label may flicker, but only a like size makes that believable.
            fit = max(kin * (0.7 * max(both) + 0.3 * min(both)), min(both) - 0.25)
            bonus = 0.25 * kin * close[column] * (column == followed) + 0.05 * thing.confirmed
            table[row, column] = max(table[row, column], fit + bonus)
    return table


def assign(table: np.ndarray) -> dict[int, int]:
    """Thing to slot, one to one."""
    rows, columns = linear_sum_assignment(table * (table >= LIKELY), maximize=True)
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if table[r, c] >= LIKELY}


def same_object(first: Thing, second: Thing, *, apart: float, together: float) -> bool:
    """`apart` counts the frames that gave each a slot; `together`, those where one slot fitted both."""
    if not (first.shape and first.surface and second.shape and second.surface):
        return False
    if first.label == second.label and first.label in RADII:
        distance = math.dist(first.shape.box.centre[:2], second.shape.box.centre[:2])
        slack = (
            0 if first.measured and second.measured else min(max(first.error, second.error), 0.3)
        )
        return distance < RADII[first.label] * (1.1 if together > 1 + apart else 0.75) + slack * (
            apart < 2
        )
    boxes = first.shape.box, second.shape.box
    if {first.label, second.label} <= SURFACES and abs(boxes[0].top - boxes[1].top) < 0.06:
        return boxes[0].gap_at_least(boxes[1]) < (0 if together > 1 + apart else -0.25)  # one top
    kin, (small, large) = (
        kinship(first, second.label, second.raw, second.names.name),
        sorted(math.hypot(*b.size) for b in boxes),
    )
    if kin < 0.5 and small < 0.5 * large and together < 3:
        return False  # a cup and its table
    slack = min(first.error, second.error, 0.15) if first.measured and second.measured else 0.15
    inside = [
        np.mean(one.box.outside(other.core).max(1) < slack)
        for one, other in ((first.shape, second.surface), (second.shape, first.surface))
    ]
    overlap = max(kin * max(inside), min(inside) - 0.1)
    if {first.label, second.label} <= SEATS | SURFACES and overlap > 0.7:
        return True  # two pieces of furniture cannot stand in one place, however they were seen
    if together >= 3 + 2 * apart:
        return bool(overlap > 0.05)
    return bool(overlap > 0.5 and apart <= 1 + together)
