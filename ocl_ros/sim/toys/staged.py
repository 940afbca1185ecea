"""Scenes after Objects Room and CLEVR, on the room renderer."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ocl_ros.sim.furniture import colour
from ocl_ros.sim.render import Renderer
from ocl_ros.sim.rooms import Item, Room
from ocl_ros.sim.solids import Paint, Shape, Solid, Vector
from ocl_ros.sim.tours import look
from ocl_ros.sim.toys.scenes import Toy, ToyScene
from ocl_ros.values.geometry import Intrinsics

Rng = np.random.Generator
SOLIDS: tuple[Shape, ...] = ("box", "cylinder", "ball")
_CLEVR_COLOURS = (
    (87, 87, 87), (173, 35, 35), (42, 75, 215), (29, 105, 20),
    (129, 74, 25), (129, 38, 192), (41, 208, 208), (255, 238, 51),
)  # fmt: skip
_LEAST_SHOWN = 0.003  # of the picture, for each of CLEVR's things


def objects_room(rng: Rng, size: int) -> ToyScene:
    """One to three things in a walled yard. The floor, walls, sky and things each have any hue."""

    def hue() -> Vector:
        return colour(rng.random(), rng.uniform(0.5, 1), rng.uniform(0.7, 1))

    toys = [
        Toy(int(rng.integers(len(SOLIDS))), hue(), rng.uniform(0.6, 1))
        for _ in range(rng.integers(1, 4))
    ]
    floor, wall, sky = Paint(hue(), 0), Paint(hue(), 0), Paint(hue(), 0, glow=True)
    shell = [
        Solid("box", (0, 0, 3), (90, 90, 0.1), sky),
        Solid("box", (0, 0, -0.05), (4.4, 4.4, 0.1), floor),
        *(Solid("box", (x, 0, 0.45), (0.1, 4.4, 0.9), wall) for x in (-2.2, 2.2)),
        *(Solid("box", (0, y, 0.45), (4.4, 0.1, 0.9), wall) for y in (-2.2, 2.2)),
    ]
    items = _scatter(rng, toys, largest=0.7, reach=0.7, gap=0.02)
    lamps = np.array([[*rng.uniform(-2, 2, 2), 2.5]])
    turn = rng.uniform(0, 2 * math.pi)
    eye = np.array([2.1 * math.cos(turn), 2.1 * math.sin(turn), 0.85])
    room = Room("objects_room", (2.3, 2.3), tuple(shell), items, lamps, (1.1, 1.1, 1.1))
    return _photograph(room, toys, look(eye, np.array([0, 0, 0.45])), size, focal=0.9)


def clevr(rng: Rng, size: int) -> ToyScene:
    """Three to six things on a grey floor: three shapes, eight colours, two sizes, matt or shiny."""
    count = rng.integers(3, 7)
    floor = Solid("box", (0, 0, -0.05), (30, 30, 0.1), Paint((0.42, 0.42, 0.42), 0))
    while True:
        toys = [_clevr_toy(rng) for _ in range(count)]
        items = _scatter(rng, toys, largest=0.42, reach=0.9, gap=0.075)
        lamps = np.array([[1.9, -0.9, 1.3], [-1.4, -1.2, 0.9], [-0.3, 0.8, 1.8]])
        lamps += rng.uniform(-0.3, 0.3, lamps.shape)
        eye = np.array([2.24, -1.95, 1.6]) + rng.uniform(-0.15, 0.15, 3)
        room = Room("clevr", (1.4, 1.4), (floor,), items, lamps, (0.95, 0.95, 0.95))
        scene = _photograph(room, toys, look(eye, np.array([0, 0, 0.05])), size, focal=1.6)
        shown = np.bincount(scene.ids.ravel(), minlength=count + 1)
        if shown.min() >= _LEAST_SHOWN * size**2:
            return scene


def _clevr_toy(rng: Rng) -> Toy:
    red, green, blue = (each / 255 for each in _CLEVR_COLOURS[rng.integers(len(_CLEVR_COLOURS))])
    shape, large, shiny = rng.integers((len(SOLIDS), 2, 2)).tolist()
    return Toy(shape, (red, green, blue), 1.0 if large else 0.5, bool(shiny))


def _scatter(
    rng: Rng, toys: Sequence[Toy], *, largest: float, reach: float, gap: float
) -> tuple[Item, ...]:
    """Within `reach` of the middle along each axis, and at least `gap` apart."""
    radii = largest / 2 * np.array([toy.size for toy in toys])
    least = np.triu(radii[:, None] + radii + gap, 1)
    while True:
        places = rng.uniform(-reach, reach, (len(toys), 2))
        if (np.linalg.norm(places[:, None] - places, axis=-1) >= least).all():
            break
    items = []
    for toy, radius, (x, y) in zip(toys, radii, places, strict=True):
        shape = SOLIDS[toy.shape]
        side = radius * (math.sqrt(2) if shape == "box" else 2)  # a box's corners keep the gap
        solid = Solid(
            shape, (0, 0, side / 2), (side,) * 3, Paint(toy.rgb[::-1], 0, shine=toy.shiny)
        )
        items.append(Item.placed(shape, [solid], (x, y, 0), rng.uniform(0, 2 * math.pi)))
    return tuple(items)


def _photograph(
    room: Room, toys: Sequence[Toy], pose: np.ndarray, size: int, *, focal: float
) -> ToyScene:
    middle = (size - 1) / 2
    view = Renderer(room, Intrinsics(size, size, focal * size, focal * size, middle, middle))(pose)
    return ToyScene(view.bgr[..., ::-1], view.items.astype(np.uint8), tuple(toys))
