"""Room layouts, and the many ways in which each might be reported: whole, in part, with mistakes."""

from __future__ import annotations

import gzip
import json
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ocl_ros.sim import notional
from ocl_ros.sim.layouts import arrange
from ocl_ros.values.errors import InputError
from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import OBJECTS, SEATED_ROOMS, SEATS, TABLES, canonical
from ocl_ros.values.scene import Node
from ocl_ros.values.scene_file import parse_scene

Rng = np.random.Generator
OTHER = "other"  # a room of no kind that has a name
_DECOR = {
    "board": (0.05, 1.5, 1.0), "door": (0.1, 0.95, 2.1), "picture": (0.05, 0.7, 0.55),
    "plant": (0.5, 0.5, 1.1), "screen": (0.05, 1.2, 0.7), "sofa": (0.85, 1.7, 0.85),
    "window": (0.05, 1.3, 1.2),
}  # fmt: skip
CLUTTER = {
    "book": (0.2, 0.15, 0.04), "bottle": (0.07, 0.07, 0.25), "cup": (0.1, 0.1, 0.1),
    "laptop": (0.25, 0.3, 0.2),
}  # fmt: skip


@dataclass(frozen=True)
class Layout:
    kind: str
    name: str
    space: str  # scans of one space must not vouch for each other
    nodes: Sequence[Node]


def read_layouts(path: Path) -> list[Layout]:
    """Gzipped JSON lines, each with a `room`, a `scan` named SPACE_NUMBER and a `scene` file."""
    try:
        with gzip.open(path) as lines:
            return [
                Layout(
                    canonical(record["room"]),
                    record["scan"],
                    record["scan"].rsplit("_", 1)[0],
                    [
                        n
                        for n in parse_scene(record["scene"]).nodes
                        if n.kind in ("object", "region")
                    ],
                )
                for record in map(json.loads, lines)
            ]
    except (
        OSError,
        EOFError,
        zlib.error,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
    ) as error:
        raise InputError(f"{path} is not a file of room layouts: {error!r}") from error


def simulated_layouts(count: int, rng: Rng, *, furnished: bool) -> Iterator[Layout]:
    """Of the five seated kinds. Furnished ones are tidier and smaller, as a robot meets them."""
    for index in range(count):
        kind, most = SEATED_ROOMS[index % len(SEATED_ROOMS)], 3 if furnished else 4
        rows = int(rng.integers(2 if kind in ("classroom", "theater") else 1, most + 1))
        sections = int(rng.integers(2 if rows == 1 else 1, most + 1))
        scale, apart = rng.uniform(0.85, 1.35), (rng.uniform(0.85, 1.6), rng.uniform(0.9, 1.4))
        chairs = int(rng.integers(2, 7))
        layout = arrange(
            kind, rows=rows, sections=sections, chairs=chairs, scale=scale, apart=apart
        )
        level = rng.uniform(0, 0.5 if furnished else 1.25)
        shift, turn, mislabelled = (
            level * notional.HIGH.shift,
            level * notional.HIGH.turn,
            0.2 * level**2,
        )
        noise = notional.Noise(
            shift, turn, min(mislabelled, 0.22), *rng.uniform(-0.1, (0.2, 0.1)).clip(0)
        )
        nodes = notional.report(layout, noise, rng)
        if not furnished and rng.random() < 0.3:
            nodes = _nominal(nodes, rng)
        name = f"simulated {index}"
        yield Layout(kind, name, name, nodes + _furnishings(nodes, rng) if furnished else nodes)


def _nominal(nodes: list[Node], rng: Rng) -> list[Node]:
    """With one size for each label, as from a floor plan, or from a detector that measures none."""
    sizes = {
        "chair": (0.5, 0.5, 0.9),
        "table": (rng.uniform(0.5, 1.2), rng.uniform(0.6, 1.8), 0.74),
    }
    return [replace(n, extent=Box(n.extent.centre, sizes[n.label])) for n in nodes if n.extent]


def _furnishings(nodes: list[Node], rng: Rng) -> list[Node]:
    """The same walls, decor and clutter for every kind, so that only the layout tells them apart."""
    spots = np.array([node.extent.centre[:2] for node in nodes if node.extent] or [(0, 0)])
    middle, half = (
        (spots.max(0) + spots.min(0)) / 2,
        np.ptp(spots, axis=0) / 2 + rng.uniform(0.8, 2.3),
    )
    boxes = [("floor", Box((middle[0], middle[1], 0), (2 * half[0], 2 * half[1], 0.04)))]
    for side in range(4):
        yaw, outward = side * math.pi / 2, np.array([(1, 0), (0, 1), (-1, 0), (0, -1)][side])
        x, y = middle + half * outward
        length, height = 2 * half[1 - side % 2], rng.uniform(1.3, 2.8)
        boxes.append(("wall", Box((x, y, height / 2), (0.04, length, height), yaw)))
        for label in rng.choice(list(_DECOR), rng.poisson(length / 3.5)):
            dx, dy = outward[::-1] * rng.uniform(-0.5, 0.5) * length - 0.2 * outward
            boxes.append((str(label), Box((x + dx, y + dy, 1.0), _DECOR[label], yaw)))
    for table in (node.extent for node in nodes if node.label == "table" and node.extent):
        for label in rng.choice(list(CLUTTER), rng.poisson(0.7 * table.size[1])):
            boxes.append((str(label), Box((*table.centre[:2], 0.8), CLUTTER[label])))
    return [Node(0, "object", label, extent=box) for label, box in boxes]


def part_of(nodes: Sequence[Node], rng: Rng, *, least: float) -> list[Node]:
    """What lies to one side of a line: at least this share of the room."""
    placed, angle = [node for node in nodes if node.extent], rng.uniform(0, 2 * math.pi)
    way = math.cos(angle), math.sin(angle), 0
    along = np.reshape([node.extent.centre for node in placed if node.extent], (-1, 3)) @ way
    edge = np.quantile(along, min(rng.uniform(least, 1.3), 1)) if placed else 0
    return [node for node, place in zip(placed, along, strict=True) if place <= edge]


def thinned(nodes: Sequence[Node], rng: Rng) -> list[Node]:
    """An inventory that leaves out some kinds of thing, so that no one kind is leaned on."""
    recall = rng.uniform(0.55, 1)
    kept = {label for label in sorted({node.label for node in nodes}) if rng.random() < recall}
    return [node for node in nodes if node.label in kept and rng.random() < 0.9]


def seating_of(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.label in SEATS | TABLES]


def reworded(nodes: Sequence[Node], rng: Rng) -> list[Node]:
    """Seating in a vocabulary that may have no sofas, desks or kinds of chair."""
    plain, renamed = rng.random(2) < 0.4
    if rng.random() < 0.5:
        nodes = [node for node in nodes if node.label == "chair" or node.label in TABLES]
    nodes = [replace(n, alias="") if plain else n for n in nodes if rng.random() < 0.95]
    return [
        replace(n, label="table", alias="") if renamed and n.label in TABLES else n for n in nodes
    ]


def glance(nodes: Sequence[Node], rng: Rng) -> list[Node]:
    """The room as perception would map it: in part, with misses, mistakes and only its own labels."""
    recall = rng.uniform(0.15, 0.95)  # of all but seats and tables; it varies with light and range
    seen = []
    for node in part_of(nodes, rng, least=0.3):
        found = 0.93 if node.label in SEATS | TABLES else 0.7 if node.label == "wall" else recall
        if node.label in (*OBJECTS, "wall") and rng.random() < found:
            mistaken = node.label in TABLES and rng.random() < 0.15
            label = str(rng.choice(sorted(TABLES))) if mistaken else node.label
            seen.append(replace(node, label=label, alias=""))
    for model in rng.permutation(len(seen))[: rng.poisson(0.06 * len(seen))]:  # ghosts are faint
        label, score = str(rng.choice(OBJECTS)), rng.uniform(0.15, 0.4)
        seen.append(replace(seen[model], label=label, score=score, heading=None))
    # A camera with no depth or poses places nothing, and reports only what is in view.
    if rng.random() < 0.3:
        return [
            replace(seen[n], extent=None) for n in rng.permutation(len(seen))[: rng.integers(2, 25)]
        ]
    return seen
