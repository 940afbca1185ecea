"""Rooms as perception would report them, with no pictures: for remembering, and for experiments.

The sizes and noise levels are those of Fields, Lennon, Lebiere and Martin (2015).
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ocl_ros.sim.layouts import Placement, arrange, disturb
from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import SEATED_ROOMS
from ocl_ros.values.scene import Node

_INCH = 0.0254
_SIZE_ERROR = 0.15  # the deviation of a measured side's logarithm
_HEIGHTS = {"chair": 0.88, "table": 0.73}


@dataclass(frozen=True)
class Noise:
    shift: float  # metres sideways and back, at most
    turn: float  # the deviation of a chair's heading
    mislabelled: float  # the chance that a chair is called a table, or the reverse
    missing: float = 0.0
    hallucinated: float = 0.0  # for each real object


LOW = Noise(6 * _INCH, math.radians(15), 0.05)
HIGH = Noise(12 * _INCH, math.radians(45), 0.2)


def all_sizes() -> Iterator[tuple[str, list[Placement]]]:
    """185 canonical rooms: 2 to 4 rows of 2 to 4 sections of 2 to 6 chairs, and five boardrooms."""
    for kind in SEATED_ROOMS:
        spans = (2,) if kind == "boardroom" else (2, 3, 4)
        for rows, sections, chairs in itertools.product(spans, spans, range(2, 7)):
            yield kind, arrange(kind, rows=rows, sections=sections, chairs=chairs)


def report(layout: list[Placement], noise: Noise, rng: np.random.Generator) -> list[Node]:
    """A table taken for a chair faces any way; a chair taken for a table has no heading."""
    items = disturb(layout, rng, shift=noise.shift, turn=noise.turn)
    spots = np.array([(item.x, item.y) for item in items])
    items = list(itertools.compress(items, rng.random(len(items)) >= noise.missing))
    for _ in range(rng.poisson(noise.hallucinated * len(layout))):
        x, y = rng.uniform(spots.min(0) - 1, spots.max(0) + 1)
        sides = rng.uniform(0.3, 1.0, 2)
        items.append(Placement(str(rng.choice(list(_HEIGHTS))), x, y, rng.uniform(0, 7), *sides))
    sizes = np.reshape([(item.depth, item.width, _HEIGHTS[item.label]) for item in items], (-1, 3))
    sizes *= rng.lognormal(0, _SIZE_ERROR, sizes.shape)
    swaps, turns = rng.random(len(items)) < noise.mislabelled, rng.uniform(-3.14, 3.14, len(items))
    nodes: list[Node] = []
    for item, size, swapped, turn in zip(items, sizes.tolist(), swaps, turns.tolist(), strict=True):
        chair, box = (
            (item.label == "chair") != swapped,
            Box((item.x, item.y, size[2] / 2), tuple(size), item.heading),
        )
        heading = (turn if swapped else item.heading) if chair else None
        nodes.append(
            Node(
                len(nodes) + 1, "object", "chair" if chair else "table", extent=box, heading=heading
            )
        )
    return nodes
