"""Furniture and clutter built from solids: standing on z = 0, facing +x."""

from __future__ import annotations

import colorsys
import math

import numpy as np
from scipy.spatial.transform import Rotation

from ocl_ros.sim.solids import Paint, Shape, Solid, Vector

Rng = np.random.Generator
METAL = Paint((0.55, 0.55, 0.55))
BLACK = Paint((0.06, 0.06, 0.06))


def colour(hue: float, saturation: float, value: float) -> Vector:
    red, green, blue = colorsys.hsv_to_rgb(hue, saturation, value)
    return blue, green, red


def wood(rng: Rng) -> Paint:
    tone = colour(rng.uniform(0.04, 0.11), rng.uniform(0.3, 0.7), rng.uniform(0.25, 0.85))
    return Paint(tone, 0.16, (4, 70, 20) if rng.random() < 0.5 else (70, 4, 20))


def fabric(rng: Rng) -> Paint:
    if rng.random() < 0.2:
        return BLACK
    return Paint(
        colour(rng.random(), rng.uniform(0.1, 0.8), rng.uniform(0.2, 0.75)), 0.1, (150,) * 3
    )


def plaster(rng: Rng) -> Paint:
    return Paint(colour(rng.random(), rng.uniform(0, 0.22), rng.uniform(0.7, 0.95)), 0.03, (3,) * 3)


def _standing(shape: Shape, x: float, y: float, z: float, size: Vector, paint: Paint) -> Solid:
    return Solid(shape, (x, y, z + size[2] / 2), size, paint)


def _legs(depth: float, width: float, height: float, thick: float, paint: Paint) -> list[Solid]:
    x, y = (depth - thick) / 2, (width - thick) / 2
    return [
        _standing("box", sx * x, sy * y, 0, (thick, thick, height), paint)
        for sx in (-1, 1)
        for sy in (-1, 1)
    ]


def chair(rng: Rng) -> list[Solid]:
    """Slatted, padded, on wheels or with arms."""
    style, depth, width = rng.integers(4), rng.uniform(0.44, 0.52), rng.uniform(0.42, 0.52)
    frame = wood(rng) if style == 0 or rng.random() < 0.3 else (METAL, BLACK)[rng.integers(2)]
    cover = frame if style == 0 and rng.random() < 0.5 else fabric(rng)
    seat, thick, rise = 0.45, (0.035, 0.06, 0.08, 0.14)[style], rng.uniform(0.38, 0.55)
    parts = [_standing("box", 0, 0, seat - thick, (depth, width, thick), cover)]
    if style == 2:
        parts.append(_standing("cylinder", 0, 0, 0.06, (0.05, 0.05, seat - 0.1), frame))
        spoke = _standing("box", 0.13, 0, 0.04, (0.26, 0.04, 0.03), frame)
        wheel = _standing("ball", 0.24, 0, 0, (0.05, 0.05, 0.05), BLACK)
        parts += [s.moved((0, 0, 0), n * 2 * math.pi / 5) for s in (spoke, wheel) for n in range(5)]
    else:
        parts += _legs(depth, width, seat - thick, rng.uniform(0.025, 0.045), frame)
    lean = Rotation.from_euler("y", -rng.uniform(0.03, 0.2)).as_matrix()

    def back(y: float, z: float, size: Vector, paint: Paint) -> Solid:
        centre = lean @ (0, y, z) + (0.03 - depth / 2, 0, seat)
        return Solid("box", tuple(centre.tolist()), size, paint, lean)

    if style == 0:
        uprights = np.linspace(0.02 - width / 2, width / 2 - 0.02, rng.integers(4, 7))
        parts += [back(y, rise / 2, (0.025, 0.035, rise), frame) for y in uprights]
        parts.append(back(0, rise - 0.045, (0.03, width, 0.09), frame))
    else:
        panel = rise * (1 if style == 3 else rng.uniform(0.55, 0.9))
        parts.append(back(0, rise - panel / 2, (thick * 0.7, width, panel), cover))
        parts += [
            back(s * width * 0.4, rise / 3, (0.025, 0.025, rise * 0.7), frame) for s in (-1, 1)
        ]
    if style == 3:
        arm = (depth, 0.06, 0.24)
        parts += [_standing("box", 0, s * width / 2, seat - 0.06, arm, cover) for s in (-1, 1)]
    return parts


def sofa(rng: Rng) -> list[Solid]:
    cover, seats = fabric(rng), int(rng.integers(2, 4))
    width = seats * 0.58
    parts = [_standing("box", 0, 0, 0.04, (0.85, width, 0.26), cover)]
    for y in (np.arange(seats) - (seats - 1) / 2) * 0.58:
        parts.append(_standing("box", 0.1, y, 0.3, (0.66, 0.56, 0.14), cover))
        parts.append(_standing("box", -0.31, y, 0.3, (0.22, 0.56, 0.55), cover))
    arm = (0.85, 0.17, 0.6)
    return parts + [_standing("box", 0, s * (width / 2 + 0.08), 0, arm, cover) for s in (-1, 1)]


def table(rng: Rng, depth: float, width: float) -> list[Solid]:
    top = wood(rng) if rng.random() < 0.75 else plaster(rng)
    frame, thick, under = (top, METAL, BLACK)[rng.integers(3)], rng.uniform(0.03, 0.06), 0.7
    if rng.random() < 0.5 and depth == width:
        return [
            _standing("cylinder", 0, 0, under, (depth, width, thick), top),
            _standing("cylinder", 0, 0, 0, (0.08, 0.08, under), frame),
            _standing("cylinder", 0, 0, 0, (0.45, 0.45, 0.03), frame),
        ]
    legs = _legs(depth - 0.06, width - 0.06, under, rng.uniform(0.035, 0.07), frame)
    return [_standing("box", 0, 0, under, (depth, width, thick), top), *legs]


def plant(rng: Rng) -> list[Solid]:
    parts = [_standing("cylinder", 0, 0, 0, (0.3, 0.3, 0.32), fabric(rng))]
    parts.append(_standing("cylinder", 0, 0, 0.3, (0.03, 0.03, 0.6), wood(rng)))
    for _ in range(28):
        green = Paint(colour(rng.uniform(0.25, 0.38), 0.7, rng.uniform(0.25, 0.6)), 0.2)
        tilt = Rotation.from_euler("y", rng.uniform(-1, 0.4)).as_matrix()
        leaf = Solid("ball", (0.13, 0, rng.uniform(0.45, 1.15)), (0.32, 0.1, 0.02), green, tilt)
        parts.append(leaf.moved((0, 0, 0), rng.uniform(0, 2 * math.pi)))
    return parts


def clutter(rng: Rng, label: str) -> list[Solid]:
    """A `cup`, `bottle`, `book` or `laptop`."""
    paint = Paint(colour(rng.random(), rng.uniform(0, 0.9), rng.uniform(0.4, 1)))
    if label == "cup":
        return [
            _standing("cylinder", 0, 0, 0, (0.085, 0.085, 0.1), paint),
            _standing("cylinder", 0, 0, 0.1, (0.07, 0.07, 0.002), Paint((0.05, 0.1, 0.2))),
            _standing("ball", 0.05, 0, 0.02, (0.05, 0.014, 0.065), paint),
        ]
    if label == "bottle":
        return [
            _standing("cylinder", 0, 0, 0, (0.07, 0.07, 0.17), paint),
            _standing("ball", 0, 0, 0.13, (0.07, 0.07, 0.08), paint),
            _standing("cylinder", 0, 0, 0.2, (0.028, 0.028, 0.06), paint),
        ]
    if label == "book":
        pages = _standing("box", 0, 0.003, 0, (0.22, 0.155, 0.028), Paint((0.9, 0.9, 0.9)))
        return [pages, _standing("box", 0, 0, 0.028, (0.23, 0.16, 0.004), paint)]
    return [
        _standing("box", 0, 0, 0, (0.22, 0.32, 0.015), METAL),
        _standing("box", -0.01, 0, 0.015, (0.11, 0.28, 0.002), BLACK),
        _standing("box", -0.115, 0, 0, (0.01, 0.32, 0.22), METAL),
        _standing("box", -0.109, 0, 0.02, (0.002, 0.3, 0.19), Paint(paint.bgr, 0.5, glow=True)),
    ]


def fixture(rng: Rng, label: str) -> list[Solid]:
    """A `door`, `window`, `picture`, `screen` or `board`, on a wall at x = 0."""
    white = Paint((0.93, 0.93, 0.93))
    frame, face, bottom, width, height = {
        "door": (white, wood(rng), 0.0, 0.95, 2.1),
        "window": (white, Paint((1, 0.92, 0.8), 0.15, (3, 3, 3), glow=True), 0.95, 1.3, 1.2),
        "picture": (
            wood(rng),
            Paint(colour(rng.random(), 0.6, 0.7), 0.9, (9, 9, 9)),
            1.3,
            0.7,
            0.55,
        ),
        "screen": (BLACK, Paint((0.13, 0.11, 0.1)), 1.1, 1.25, 0.72),
        "board": (METAL, white, 0.95, 1.5, 1.0),
    }[label]
    parts = [
        _standing("box", 0.02, 0, bottom, (0.04, width, height), frame),
        _standing("box", 0.025, 0, bottom + 0.04, (0.04, width - 0.09, height - 0.08), face),
    ]
    if label == "door":
        parts.append(_standing("box", 0.07, 0.32, 1.0, (0.04, 0.13, 0.025), METAL))
    if label == "window":
        parts.append(_standing("box", 0.03, 0, bottom, (0.05, 0.04, height), frame))
        parts.append(_standing("box", 0.03, 0, bottom + height * 0.6, (0.05, width, 0.04), frame))
    return parts
