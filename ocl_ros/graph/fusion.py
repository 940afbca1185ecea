"""The objects, and how each frame's slots create, confirm, merge and remove them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import networkx as nx
import numpy as np

from ocl_ros.graph.identity import LIKELY, affinities, assign, same_object
from ocl_ros.graph.shapes import Shape, fit_box, shape_of
from ocl_ros.graph.things import Thing
from ocl_ros.graph.tiles import Tiles
from ocl_ros.graph.views import View, view_surfaces
from ocl_ros.values.geometry import transform, turn
from ocl_ros.values.labels import MOVING, SEATS, TABLES, best
from ocl_ros.values.sizes import RADII, plausible
from ocl_ros.values.slots import Slot, Slots

_RANGE = 10.0  # metres ahead in which known things are looked for
_VACANT_FRAMES = 3
_FLEETING = 1.0  # seconds for which a person, or anything with no fixed place, outlasts its slot
_TRIAL = 20.0  # seconds for which a glimpse waits for a second look
_SUPPORT = 1.6  # summed scores that confirm an object


class Fusion:
    """Nodes hold a `thing`; edges count how often two were seen `apart` or `together`."""

    def __init__(self, ids: Iterator[int], min_confidence: float) -> None:
        self.graph = nx.Graph()
        self._ids, self._min_confidence = ids, min_confidence
        self._tiles = Tiles()
        self._recent: set[int] = set()  # things with a slot, or on trial: they need attention
        self._changed: set[int] = set()
        self._grown: set[int] = set()  # those of the changed whose surfaces have
        self._frames = 0

    def __getitem__(self, key: int) -> Thing:
        thing: Thing = self.graph.nodes[key]["thing"]
        return thing

    def confirmed(self) -> list[Thing]:
        return [thing for _, thing in self.graph.nodes(data="thing") if thing.confirmed]

    def fuse(self, slots: Slots, now: float) -> list[int]:
        """Returns the things that were seen."""
        self._frames += not slots.repeated
        things = [self[key] for key in sorted({*self._recent, *self._ahead(slots)})]
        placed = [thing for thing in things if thing.surface and slots.fixed]
        seen = dict(
            zip(placed, view_surfaces([t.surface for t in placed if t.surface], slots), strict=True)
        )
        views = [seen.get(thing) for thing in things]
        table = affinities(things, views, slots)
        # A slot that was only looked for says where a thing is in the picture, and is no sighting.
        sought = np.array([slot.origin == "expectation" for slot in slots.slots], bool)
        shown, table = assign(table * sought), table * ~sought
        matches = assign(table)
        if not slots.repeated:
            self._count_pairs(things, table, matches, slots)
        for row, (thing, view) in enumerate(zip(things, views, strict=True)):
            if row in matches:
                self._see(thing, slots.slots[matches[row]], view, slots, now)
                continue
            if row in shown:
                thing.track, thing.slot = (slots.camera, thing.track[1]), slots.slots[shown[row]]
                self._recent.add(thing.id)
            elif thing.track[0] == slots.camera:
                thing.slot = None
            if view and not slots.repeated:
                self._miss(thing, view, explained=table[row].max(initial=0) >= LIKELY)
        for column, slot in enumerate(slots.slots):
            # A guessed place is too poor to tell a second thing from one that is known already.
            novel = slot.measured or table[:, column].max(initial=0) < LIKELY
            placeable = (len(slot.points) and novel) or not slots.fixed
            if (
                column not in matches.values()
                and slot.origin in ("image", "detector")
                and placeable
            ):
                thing = Thing(next(self._ids))
                self.graph.add_node(thing.id, thing=thing)
                self._see(thing, slot, None, slots, now)
        self._expire(now, fixed=slots.fixed)
        return [key for key in self._recent if self[key].time == now]

    def settle(self, floor: float | None, *, fixed: bool) -> None:
        """Works out the shape and standing of what has changed, and merges what is one object."""
        changed = [self[key] for key in sorted(self._changed)]
        self._changed = set()
        grown, self._grown = [thing for thing in changed if thing.id in self._grown], set()
        for thing in sorted(grown, key=lambda thing: thing.label in SEATS):  # seats face tables
            self._reshape(thing, floor)
        for thing in grown if fixed else ():
            self._merge_twins(thing, floor)
        for thing in changed:
            # A run's first frames confirm at once, so that a single picture has objects too.
            needed = min(_SUPPORT, self._min_confidence * (2 * self._frames - 1))
            if floor is not None and not thing.measured:  # the camera has depth, yet never of this
                needed *= 2
            bar = self._min_confidence * (0.8 if thing.confirmed else 1)
            sound = thing.shape is None or plausible(thing.label, thing.shape.box, floor)
            thing.confirmed = sound and thing.support >= needed and thing.confidence >= bar

    def _ahead(self, slots: Slots) -> list[int]:
        if not slots.fixed or slots.pose is None or slots.intrinsics is None:
            return []
        camera = slots.intrinsics
        corners = camera.unproject(
            np.array([*itertools.product((0, camera.width), (0, camera.height))])
        )
        return self._tiles.near(
            transform(slots.pose, np.vstack([corners.clip(-2, 2) * _RANGE, (0, 0, 0)])), 0
        )

    def _count_pairs(
        self, things: list[Thing], table: np.ndarray, matches: dict[int, int], slots: Slots
    ) -> None:
        for row, column in matches.items():
            for other in np.flatnonzero(table[:, column] >= LIKELY / 2).tolist():
                if other == row:
                    continue
                pair = things[row].id, things[other].id
                if not self.graph.has_edge(*pair):
                    self.graph.add_edge(*pair, apart=0.0, together=0.0)
                if other in matches:
                    weaker = min(best(slots.slots[n].raw)[1] for n in (column, matches[other]))
                    self.graph.edges[pair]["apart"] += weaker
                elif table[other, column] > 0.5:
                    self.graph.edges[pair]["together"] += 1

    def _see(self, thing: Thing, slot: Slot, view: View | None, slots: Slots, now: float) -> None:
        thing.track, thing.slot, thing.vacant = (slots.camera, slot.track), slot, 0
        self._recent.add(thing.id)
        self._changed.add(thing.id)
        thing.stamp, thing.time = slots.stamp, now
        if slots.repeated and thing.raw:
            return
        thing.witness(slot)
        self._grown.add(thing.id)
        if view and thing.surface:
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
            self._tiles.put(thing.id, thing.surface.points)

    def _miss(self, thing: Thing, view: View, *, explained: bool) -> None:
        if view.exposure > 0.02:
            thing.count(0, view.exposure * (0.5 if explained else 1))
            self._changed.add(thing.id)
        thing.vacant = thing.vacant + 1 if view.vacancy > 0.5 else 0
        if thing.vacant:
            self._recent.add(thing.id)

    def _expire(self, now: float, *, fixed: bool) -> None:
        for thing in [self[key] for key in sorted(self._recent)]:
            unseen, on_trial = now - thing.time, thing.support < _SUPPORT and not thing.confirmed
            fleeting = not fixed or thing.label in MOVING
            if thing.vacant >= _VACANT_FRAMES:
                self._hand_over(thing)
            elif (fleeting and unseen > _FLEETING) or (on_trial and unseen > _TRIAL):
                self._remove(thing)
            elif not (fleeting or on_trial or thing.slot):
                self._recent.discard(thing.id)

    def _hand_over(self, gone: Thing) -> None:
        """Its place is empty. If its track went on to make a new object, it has been moved."""
        self._remove(gone)
        for heir in [self[key] for key in self._recent if key > gone.id]:
            if (heir.track, heir.label) == (gone.track, gone.label) and heir.surface:
                self._remove(heir)
                heir.id = gone.id
                self.graph.add_node(heir.id, thing=heir)
                self._tiles.put(heir.id, heir.surface.points)
                self._recent.add(heir.id)
                self._changed.add(heir.id)
                self._grown.add(heir.id)
                return

    def _remove(self, thing: Thing) -> None:
        self.graph.remove_node(thing.id)
        self._tiles.remove(thing.id)
        self._recent.discard(thing.id)
        self._changed.discard(thing.id)

    def _neighbours(self, thing: Thing, reach: float) -> list[tuple[Thing, np.ndarray]]:
        """The things whose boxes come within `reach` of its own, with its middle in their axes."""
        if thing.shape is None:
            return []
        box, found = thing.shape.box, []
        for other in [
            self[key] for key in self._tiles.near(box.corners(), reach) if key != thing.id
        ]:
            if other.shape and box.is_within(reach, other.shape.box):
                found.append(
                    (
                        other,
                        np.subtract(box.centre, other.shape.box.centre) @ turn(other.shape.box.yaw),
                    )
                )
        return found

    def _towards_table(self, seat: Thing) -> np.ndarray | None:
        """The level direction to the nearest edge of the nearest table within reach."""
        ways = []
        for table, place in self._neighbours(seat, 0.6):
            if table.label in TABLES and table.shape:
                half = np.maximum(np.array(table.shape.box.size) / 2 - 0.3, 0)
                ways.append((turn(table.shape.box.yaw) @ (np.clip(place, -half, half) - place))[:2])
        way = min(ways, key=lambda way: way @ way, default=np.zeros(2))
        return way / np.linalg.norm(way) if 0 < np.linalg.norm(way) < 1 else None

    def _reshape(self, thing: Thing, floor: float | None) -> None:
        if thing.surface:
            thing.surface.shed(RADII.get(thing.label))
            sight = thing.sight / max(np.linalg.norm(thing.sight), 1.0)
            table = self._towards_table(thing) if thing.label in SEATS else None
            thing.shape = shape_of(
                thing.label,
                thing.surface.core,
                floor,
                measured=thing.measured,
                sight=sight,
                table=table,
            )
            self._tiles.put(thing.id, thing.surface.points)

    def _merge_twins(self, thing: Thing, floor: float | None) -> None:
        for other, _ in self._neighbours(thing, 0.1) if thing.id in self.graph else ():
            votes = self.graph.get_edge_data(thing.id, other.id, {"apart": 0, "together": 0})
            if not same_object(thing, other, **votes):
                continue
            elder, younger = sorted((thing, other), key=lambda twin: (not twin.confirmed, twin.id))
            elder.absorb(younger)
            self._remove(younger)
            self._reshape(elder, floor)
            self._recent.add(elder.id)
            if younger is thing:
                return
