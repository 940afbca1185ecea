"""How each frame's slots create, confirm, move and remove things."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ocl_ros.graph.identity import LIKELY, affinities, assign
from ocl_ros.graph.inventory import Inventory
from ocl_ros.graph.shapes import Shape, fit_box
from ocl_ros.graph.things import SUPPORT, Thing
from ocl_ros.graph.views import View, view_surfaces
from ocl_ros.values.geometry import transform
from ocl_ros.values.labels import MOVING, best
from ocl_ros.values.slots import Slot, Slots

_RANGE = 10.0  # metres ahead in which known things are looked for
_VACANT_FRAMES = 3
_FLEETING = 1.0  # seconds for which a person, or anything with no fixed place, outlasts its slot
_TRIAL = 20.0  # seconds for which a glimpse waits for a second look
_SILENT = 3.0  # seconds after which a camera no longer has anything in view
_FADED = 0.5  # the support below which a thing that was never borne out is on trial again
_FITS = 0.5  # the affinity that settles which of its two places a thing is in
_DRIFT = 2.0  # metres: a thing that is missing from one place is taken to be at another this near


class Fusion:
    def __init__(self, inventory: Inventory, ids: Iterator[int]) -> None:
        self.frames = 0  # that were new evidence
        self._inventory, self._ids = inventory, ids
        self._heard: dict[str, float] = {}  # by camera

    def fuse(self, slots: Slots, now: float, *, replayed: bool) -> list[int]:
        """Returns the things that were seen. A replayed frame is evidence only of what moves."""
        inventory, fresh = self._inventory, not (slots.repeated or replayed)
        self.frames += fresh
        self._heard[slots.camera] = now
        ahead = _ahead(slots)
        keys = sorted({*inventory.watched, *(() if ahead is None else inventory.near(ahead, 0))})
        # A slot that was only looked for says where a thing is in the picture, and is no sighting.
        sought = np.array([slot.origin == "expectation" for slot in slots.slots], bool)
        if ahead is not None and inventory.doubts.motions:
            keys = sorted({*keys, *self._resolve_doubts(keys, ahead, slots, sought)})
        things = [inventory.things[key] for key in keys]
        views, table = _compare(things, slots)
        shown, table = assign(table * sought), table * ~sought
        matches = assign(table)
        if fresh:
            self._count_pairs(things, table, matches, slots)
        for row, (thing, view) in enumerate(zip(things, views, strict=True)):
            if row in matches:
                slot = slots.slots[matches[row]]
                self._follow(thing, slot, slots, now)
                if fresh or (thing.label in MOVING and not slots.repeated):
                    self._learn(thing, slot, view, slots)
                continue
            if row in shown:
                thing.track, thing.slot = (slots.camera, thing.track[1]), slots.slots[shown[row]]
                inventory.watched.add(thing.id)
            elif thing.slot and thing.track[0] == slots.camera:
                thing.slot = None
                inventory.unsettled.add(thing.id)
            if view and fresh:
                self._miss(thing, view, explained=table[row].max(initial=0) >= LIKELY)
        for column, slot in enumerate(slots.slots):
            # A guessed place is too poor to tell a second thing from one that is known already.
            novel = slot.measured or table[:, column].max(initial=0) < LIKELY
            if (
                column not in matches.values()
                and slot.origin in ("image", "detector")
                and ((len(slot.points) and novel) or not slots.fixed)
                and (not replayed or best(slot.raw)[0] in MOVING)
                and not inventory.full
            ):
                thing = Thing(next(self._ids))
                inventory.put(thing)
                self._follow(thing, slot, slots, now)
                self._learn(thing, slot, None, slots)
        self._expire(now, fixed=slots.fixed)
        return [
            thing.id
            for thing in map(inventory.things.__getitem__, inventory.watched)
            if thing.time == now and thing.track[0] == slots.camera
        ]

    def _resolve_doubts(
        self, keys: list[int], ahead: np.ndarray, slots: Slots, sought: np.ndarray
    ) -> list[int]:
        """Tries both places of the things that a jump has left in doubt; returns those that moved."""
        inventory, doubts = self._inventory, self._inventory.doubts
        things = [inventory.things[key] for key in sorted({*keys, *doubts.near(ahead, 0)})]
        rows = [row for row, thing in enumerate(things) if thing.id in doubts.motions]
        if not rows:
            return []
        others = [things[row].moved(doubts.motions[things[row].id]) for row in rows]
        (views, table), (_, theirs) = _compare(things, slots), _compare(others, slots)
        table, moved = table * ~sought, []
        unclaimed = table.max(0) < _FITS
        for row, other, fits in zip(rows, others, theirs * ~sought, strict=True):
            thing, view = things[row], views[row]
            # While its own place is out of sight, it must not take its neighbour's slot.
            fits = fits if view and view.exposure > 0.3 else fits * unclaimed
            here, there = table[row].max(initial=0), fits.max(initial=0)
            missing = view and view.vacancy > 0.5 and _apart(thing, other) < _DRIFT
            if there > max(_FITS, here + 0.1) or (missing and here < _FITS):
                other.grown, other.vacant = True, 0
                doubts.drop(other.id)
                inventory.put(other)
                inventory.touch(other)
                moved.append(other.id)
            elif here >= max(_FITS, there):
                doubts.drop(thing.id)
        return moved

    def _count_pairs(
        self, things: list[Thing], table: np.ndarray, matches: dict[int, int], slots: Slots
    ) -> None:
        pairs = self._inventory.pairs
        for row, column in matches.items():
            for other in np.flatnonzero(table[:, column] >= LIKELY / 2).tolist():
                if other == row:
                    continue
                pair = things[row].id, things[other].id
                if not pairs.has_edge(*pair):
                    pairs.add_edge(*pair, apart=0.0, together=0.0)
                if other in matches:
                    weaker = min(slots.slots[n].evidence for n in (column, matches[other]))
                    pairs.edges[pair]["apart"] += weaker
                elif table[other, column] > 0.5:
                    pairs.edges[pair]["together"] += 1

    def _follow(self, thing: Thing, slot: Slot, slots: Slots, now: float) -> None:
        thing.track, thing.slot, thing.vacant = (slots.camera, slot.track), slot, 0
        thing.stamp, thing.time = slots.stamp, now
        thing.sighted = slots.camera, slot.id
        self._inventory.touch(thing)

    def _learn(self, thing: Thing, slot: Slot, view: View | None, slots: Slots) -> None:
        thing.witness(slot)
        thing.grown = True
        if view and thing.surface and not thing.sketched:
            own = view.owners == slot.id
            # Another slot's pixel, with no depth to compare, may only be hiding this cell.
            denied = view.shown & ~own & (thing.measured | (view.owners == 0))
            denied &= np.array([True, *(s.origin != "expectation" for s in slots.slots)])[
                view.owners
            ]
            thing.surface.vote(view.shown & own, 0.6 * denied + view.vacant)
        if not slots.fixed:
            thing.surface = thing.shape = None
        if slots.pose is not None:
            thing.locate(slot, slots.pose[:3, 3], afresh=thing.label in MOVING)
        if thing.surface and (thing.shape is None or thing.label in MOVING):
            thing.shape = Shape(fit_box(thing.surface.core))
            self._inventory.put(thing)

    def _miss(self, thing: Thing, view: View, *, explained: bool) -> None:
        if view.exposure > 0.02:
            thing.count(0, view.exposure * (0.5 if explained else 1))
            self._inventory.unsettled.add(thing.id)
        # Most of a sketch is air, even while the thing is there.
        thing.vacant = thing.vacant + 1 if view.vacancy > (0.9 if thing.sketched else 0.5) else 0
        if thing.vacant or (thing.support < _FADED and not thing.confirmed):
            self._inventory.watched.add(thing.id)

    def _expire(self, now: float, *, fixed: bool) -> None:
        inventory = self._inventory
        self._heard = {name: time for name, time in self._heard.items() if now - time < _SILENT}
        for thing in [inventory.things[key] for key in sorted(inventory.watched)]:
            if inventory.things.get(thing.id) is not thing:
                continue
            if thing.slot and thing.track[0] not in self._heard:
                thing.slot = None
                inventory.unsettled.add(thing.id)
            unseen, on_trial = now - thing.time, thing.support < SUPPORT and not thing.confirmed
            fleeting = not fixed or thing.label in MOVING
            if thing.vacant >= _VACANT_FRAMES:
                self._hand_over(thing)
            elif (fleeting and unseen > _FLEETING) or (on_trial and unseen > _TRIAL):
                inventory.remove(thing)
            elif not (fleeting or on_trial or thing.slot):
                inventory.watched.discard(thing.id)

    def _hand_over(self, gone: Thing) -> None:
        """Its place is empty. If its track went on to make a new object, it has been moved."""
        inventory = self._inventory
        inventory.remove(gone)
        for heir in [inventory.things[key] for key in sorted(inventory.watched) if key > gone.id]:
            if (heir.track, heir.label) == (gone.track, gone.label) and heir.surface:
                inventory.remove(heir)
                heir.id, heir.grown = gone.id, True
                inventory.put(heir)
                inventory.touch(heir)
                return


def _ahead(slots: Slots) -> np.ndarray | None:
    """Points that bound what the frame can show of the map."""
    if not slots.fixed or slots.pose is None or slots.intrinsics is None:
        return None
    camera, reach = slots.intrinsics, _RANGE
    if slots.depth is not None and slots.depth.all():  # nothing shows behind the farthest surface
        reach = min(float(slots.depth.max()) + 0.5, reach)
    corners = np.array([*itertools.product((0, camera.width), (0, camera.height))])
    rays = camera.unproject(corners).clip(-2, 2)
    return transform(slots.pose, np.vstack([rays * reach, (0, 0, 0)]))


def _compare(things: Sequence[Thing], slots: Slots) -> tuple[list[View | None], np.ndarray]:
    placed = {thing: thing.surface for thing in things if thing.surface and slots.fixed}
    seen = dict(zip(placed, view_surfaces(list(placed.values()), slots), strict=True))
    views = [seen.get(thing) for thing in things]
    return views, affinities(things, views, slots)


def _apart(first: Thing, second: Thing) -> float:
    if first.shape is None or second.shape is None:
        return math.inf
    return math.dist(first.shape.box.centre, second.shape.box.centre)
