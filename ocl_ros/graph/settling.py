"""Before a snapshot: the shape and standing of what has changed, and which things are really one."""

from __future__ import annotations

import numpy as np

from ocl_ros.graph.identity import same_object
from ocl_ros.graph.inventory import Inventory
from ocl_ros.graph.shapes import shape_of
from ocl_ros.graph.things import SUPPORT, Thing
from ocl_ros.values.geometry import turn
from ocl_ros.values.labels import SEATS, TABLES
from ocl_ros.values.sizes import RADII, plausible


def settle(
    inventory: Inventory, floor: float | None, *, frames: int, min_confidence: float, fixed: bool
) -> set[int]:
    """Returns the ids whose nodes are out of date."""
    changed = [inventory.things[k] for k in sorted(inventory.unsettled) if k in inventory.things]
    grown = [thing for thing in changed if thing.grown]
    for thing in sorted(grown, key=lambda thing: thing.label in SEATS):  # seats face tables
        _reshape(inventory, thing, floor)
    for thing in grown if fixed else ():
        _merge_twins(inventory, thing, floor)
    for thing in (thing for thing in changed if not thing.sketched):
        # A run's first frames confirm at once, so that a single picture has objects too.
        needed = min(SUPPORT, min_confidence * (2 * frames - 1))
        if floor is not None and not thing.measured:  # the camera has depth, yet never of this
            needed *= 2
        bar = min_confidence * (0.8 if thing.confirmed else 1)
        sound = thing.shape is None or plausible(thing.label, thing.shape.box, floor)
        thing.confirmed = sound and thing.support >= needed and thing.confidence >= bar
    for thing in (thing for thing in changed if thing.sketched):
        thing.confirmed = thing.confidence >= 0.8 * min_confidence
    stale, inventory.unsettled = inventory.unsettled | inventory.watched, set()
    return stale


def _towards_table(inventory: Inventory, seat: Thing) -> np.ndarray | None:
    """The level direction to the nearest edge of the nearest table within reach."""
    ways = []
    for table, place in inventory.neighbours(seat, 0.6):
        if table.label in TABLES and table.shape:
            half = np.maximum(np.array(table.shape.box.size) / 2 - 0.3, 0)
            ways.append((turn(table.shape.box.yaw) @ (np.clip(place, -half, half) - place))[:2])
    way = min(ways, key=lambda way: way @ way, default=np.zeros(2))
    return way / np.linalg.norm(way) if 0 < np.linalg.norm(way) < 1 else None


def _reshape(inventory: Inventory, thing: Thing, floor: float | None) -> None:
    thing.grown = False
    if thing.surface and not thing.sketched:
        thing.surface.shed(RADII.get(thing.label))
        thing.shape = shape_of(
            thing.label,
            thing.surface.core,
            floor,
            measured=thing.measured,
            sight=thing.sight / max(np.linalg.norm(thing.sight), 1.0),
            table=_towards_table(inventory, thing) if thing.label in SEATS else None,
        )
        inventory.put(thing)


def _merge_twins(inventory: Inventory, thing: Thing, floor: float | None) -> None:
    for other, _ in inventory.neighbours(thing, 0.1) if thing.id in inventory.things else ():
        votes = inventory.pairs.get_edge_data(thing.id, other.id, {"apart": 0, "together": 0})
        if not same_object(thing, other, **votes):
            continue
        elder, younger = sorted((thing, other), key=lambda twin: (not twin.confirmed, twin.id))
        elder.absorb(younger)
        inventory.remove(younger)
        _reshape(inventory, elder, floor)
        inventory.touch(elder)
        if younger is thing:
            return
