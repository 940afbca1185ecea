"""A furnished room, drawn from a seed."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ocl_ros.sim import furniture
from ocl_ros.sim.layouts import Placement, arrange, disturb
from ocl_ros.sim.solids import Paint, Solid, Vector
from ocl_ros.values.errors import InputError
from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import SEATED_ROOMS, SEATS

HEIGHT = 2.8
DOORWAY = 0.95, 2.1
AISLE = 2.0  # free floor between the seating and the walls


@dataclass(frozen=True)
class Item:
    label: str
    solids: tuple[Solid, ...]
    box: Box

    @classmethod
    def placed(cls, label: str, solids: list[Solid], position: Vector, yaw: float) -> Item:
        moved = tuple(solid.moved(position, yaw) for solid in solids)
        return cls(label, moved, Box.around(np.vstack([s.corners() for s in moved]), yaw))

    @property
    def heading(self) -> float | None:
        return self.box.yaw if self.label in SEATS else None


@dataclass(frozen=True)
class Room:
    """Centred on the origin, with its floor at z = 0. An item's id is its index plus one."""

    kind: str
    half: tuple[float, float]
    shell: tuple[Solid, ...]
    items: tuple[Item, ...]
    lamps: np.ndarray  # (n, 3)
    light: Vector  # BGR gain
    parts: tuple[tuple[float, Room], ...] = ()  # of a suite: each room, and its middle along x


def furnish(kind: str, seed: int) -> Room:
    """Only the layout depends on `kind`: every kind draws on the same furniture and decor.

    `cafe+theater` is a suite of those rooms.
    """
    if "+" in kind:
        return _suite([furnish(part, seed + number) for number, part in enumerate(kind.split("+"))])
    if kind not in SEATED_ROOMS:
        raise InputError(
            f"no simulated room is called {kind!r}; choose from {', '.join(SEATED_ROOMS)}"
        )
    rng = np.random.default_rng([seed, SEATED_ROOMS.index(kind)])
    sections = 1 if kind in ("classroom", "theater") and rng.random() < 0.4 else 2
    rows = int(rng.integers(2, 4)) if kind in ("classroom", "theater") else int(rng.integers(1, 3))
    layout = arrange(kind, rows=rows, sections=sections, chairs=int(rng.integers(3, 5)))
    layout = disturb(layout, rng, shift=0.06, turn=math.radians(8))
    spots = np.array([(p.x, p.y) for p in layout])
    middle, half = (spots.max(0) + spots.min(0)) / 2, np.ptp(spots, axis=0) / 2 + AISLE
    items = _seating(layout, middle, rng) + _decor(half, rng)
    lamps = np.column_stack([rng.uniform(-half, half, (2, 2)) * 0.7, np.full(2, HEIGHT - 0.3)])
    warmth, gain = rng.uniform(-0.08, 0.15), rng.uniform(0.75, 1.2)
    light = (gain * (1 - warmth), gain, gain * (1 + warmth))
    return Room(kind, (half[0], half[1]), _shell(half, rng), tuple(items), lamps, light)


def _suite(rooms: list[Room]) -> Room:
    """Side by side along x, with a doorway at y = 0 from each to the next."""
    lengths = np.array([2 * room.half[0] + 0.2 for room in rooms])
    middles, shell, items = (lengths.cumsum() - (lengths + lengths.sum()) / 2).tolist(), [], []
    for number, (x, room) in enumerate(zip(middles, rooms, strict=True)):
        doors = [
            side * (room.half[0] + 0.05) for side in (-1, 1) if 0 <= number + side < len(rooms)
        ]
        for solid in room.shell:
            pieces = _with_doorway(solid) if solid.centre[0] in doors else [solid]
            shell += [piece.moved((x, 0, 0), 0) for piece in pieces]
        items += [
            Item.placed(
                item.label,
                [s.moved((0, 0, 0), -item.box.yaw) for s in item.solids],
                (x, 0, 0),
                item.box.yaw,
            )
            for item in room.items
            if all(math.dist(item.box.centre[:2], (door, 0)) > 1.5 for door in doors)
        ]
    half = lengths.sum() / 2, max(room.half[1] for room in rooms)
    lamps = np.vstack(
        [np.add(room.lamps[0], (x, 0, 0)) for x, room in zip(middles, rooms, strict=True)]
    )
    kind, parts = "+".join(room.kind for room in rooms), tuple(zip(middles, rooms, strict=True))
    return Room(kind, half, tuple(shell), tuple(items), lamps, rooms[0].light, parts)


def _with_doorway(wall: Solid) -> list[Solid]:
    (x, _, z), (thick, length, height), (width, top) = wall.centre, wall.size, DOORWAY
    side = (length - width) / 2
    return [
        *(
            replace(wall, centre=(x, s * (width + side) / 2, z), size=(thick, side, height))
            for s in (-1, 1)
        ),
        replace(wall, centre=(x, 0, (top + height) / 2), size=(thick, width, height - top)),
        replace(wall, centre=(x, 0, -0.05), size=(thick, width, 0.1)),
    ]


def _seating(layout: list[Placement], middle: np.ndarray, rng: np.random.Generator) -> list[Item]:
    chair, table_style, items = furniture.chair(rng), rng.integers(1 << 30), []
    for place in layout:
        x, y = place.x - middle[0], place.y - middle[1]
        if place.label == "chair":
            items.append(Item.placed("chair", chair, (x, y, 0), place.heading))
            continue
        solids = furniture.table(np.random.default_rng(table_style), place.depth, place.width)
        table = Item.placed("table", solids, (x, y, 0), place.heading)
        items.append(table)
        for along in np.arange(0.3 - place.width / 2, place.width / 2 - 0.25, 0.45):
            if rng.random() < 0.45:
                label = str(rng.choice(["cup", "cup", "bottle", "book", "laptop"]))
                spot = (x + rng.uniform(-0.2, 0.2) * place.depth, y + along, table.box.top)
                items.append(
                    Item.placed(label, furniture.clutter(rng, label), spot, rng.uniform(0, 7))
                )
    return items


def _decor(half: np.ndarray, rng: np.random.Generator) -> list[Item]:
    items = []
    choices = ["door", "window", "window", "picture", "picture", "screen", "board", "plant", "sofa"]
    for side in range(4):
        yaw = side * math.pi / 2
        inward, sideways = np.array(
            [[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]]
        )
        for along in np.arange(1.7 - half[1 - side % 2], half[1 - side % 2] - 1.3, 2.3):
            label = str(rng.choice(choices))
            if rng.random() < (0.7 if label == "sofa" else 0.25):
                continue
            if label in ("plant", "sofa"):
                solids, out = (furniture.plant if label == "plant" else furniture.sofa)(rng), 0.45
            else:
                solids, out = furniture.fixture(rng, label), 0.0
            x, y = inward * (out - half[side % 2]) + sideways * along
            items.append(Item.placed(label, solids, (x, y, 0), yaw))
    return items


def _shell(half: np.ndarray, rng: np.random.Generator) -> tuple[Solid, ...]:
    x, y = half
    carpet = Paint(furniture.colour(rng.random(), rng.uniform(0, 0.4), rng.uniform(0.3, 0.7)), 0.2)
    floor, wall = furniture.wood(rng) if rng.random() < 0.5 else carpet, furniture.plaster(rng)
    shell = [
        Solid("box", (0, 0, -0.05), (2 * x, 2 * y, 0.1), floor),
        Solid("box", (0, 0, HEIGHT + 0.05), (2 * x, 2 * y, 0.1), Paint((0.95, 0.95, 0.95))),
    ]
    for sign in (-1, 1):
        shell.append(Solid("box", (sign * (x + 0.05), 0, HEIGHT / 2), (0.1, 2 * y, HEIGHT), wall))
        shell.append(Solid("box", (0, sign * (y + 0.05), HEIGHT / 2), (2 * x, 0.1, HEIGHT), wall))
    return tuple(shell)
