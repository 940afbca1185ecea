"""Where chairs and tables stand in the five kinds of seated room."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ocl_ros.values.labels import SEATED_ROOMS

ELBOW_ROOM = 0.68  # metres between neighbouring chairs
TABLE_GAP = 0.2  # from a table's edge to the middle of a chair at it


@dataclass(frozen=True)
class Placement:
    label: str
    x: float
    y: float
    heading: float
    depth: float = 0.5  # along the heading
    width: float = 0.5


def arrange(
    kind: str,
    *,
    rows: int,
    sections: int,
    chairs: int,
    scale: float = 1,
    apart: tuple[float, float] = (1, 1),
) -> list[Placement]:
    """A canonical room. A boardroom is one table, with `chairs` down each side.

    `scale` stretches all but the chairs themselves, and `apart` the rows' and the sections' pitch.
    """
    section, pitch = _SECTIONS[kind](chairs)
    along, across = (scale * own * gain for own, gain in zip(pitch, apart, strict=True))
    section = [
        replace(p, x=p.x * scale, y=p.y * scale, depth=p.depth * grown, width=p.width * grown)
        for p in section
        for grown in [scale if p.label == "table" else 1]
    ]
    if kind == "boardroom":
        return section
    return [
        replace(item, x=item.x - row * along, y=item.y + column * across)
        for row in range(rows)
        for column in range(sections)
        for item in section
    ]


def disturb(
    layout: list[Placement], rng: np.random.Generator, *, shift: float, turn: float
) -> list[Placement]:
    """Chairs as people leave them: up to `shift` sideways and back, turned with deviation `turn`."""
    moved = []
    for item in layout:
        back, side = rng.uniform(0, shift), rng.uniform(-shift, shift)
        cos, sin = math.cos(item.heading), math.sin(item.heading)
        left = replace(
            item,
            x=item.x - back * cos - side * sin,
            y=item.y - back * sin + side * cos,
            heading=item.heading + rng.normal(0, turn),
        )
        moved.append(left if item.label == "chair" else item)
    return moved


Section = tuple[list[Placement], tuple[float, float]]  # and its pitch along x and y


def _row(chairs: int, x: float, heading: float) -> list[Placement]:
    offsets = (np.arange(chairs) - (chairs - 1) / 2) * ELBOW_ROOM
    return [Placement("chair", x, float(y), heading) for y in offsets]


def _ring(chairs: int, radius: float) -> list[Placement]:
    angles = np.arange(chairs) * 2 * math.pi / chairs
    return [Placement("chair", -radius * math.cos(a), -radius * math.sin(a), a) for a in angles]


def _boardroom(chairs: int) -> Section:
    length, side = chairs * ELBOW_ROOM + 0.5, 0.6 + TABLE_GAP
    ends = [Placement("chair", 0, s * (length / 2 + TABLE_GAP), -s * math.pi / 2) for s in (1, -1)]
    table = Placement("table", 0, 0, 0, 1.2, length)
    return [table, *_row(chairs, -side, 0), *_row(chairs, side, math.pi), *ends], (0, 0)


def _cafe(chairs: int) -> Section:
    side = 0.5 + 0.1 * chairs
    table = Placement("table", 0, 0, 0, side, side)
    return [table, *_ring(chairs, side / 2 + TABLE_GAP + 0.06)], (side + 2, side + 2)


def _classroom(chairs: int) -> Section:
    width = chairs * ELBOW_ROOM
    table = Placement("table", 0.3 + TABLE_GAP, 0, 0, 0.6, width)
    return [table, *_row(chairs, 0, 0)], (1.7, width + 0.9)


def _lounge(chairs: int) -> Section:
    radius = 0.55 + 0.07 * chairs
    return _ring(chairs, radius), (2 * radius + 1.6, 2 * radius + 1.6)


def _theater(chairs: int) -> Section:
    return _row(chairs, 0, 0), (1.15, chairs * ELBOW_ROOM + 0.9)


_SECTIONS = dict(zip(SEATED_ROOMS, (_boardroom, _cafe, _classroom, _lounge, _theater), strict=True))
