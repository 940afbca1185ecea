"""The four sets. A scene depends only on its set, its split and its number."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ocl_ros.sim.toys import flat, staged
from ocl_ros.sim.toys.scenes import ToyScene

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class ToySet:
    draw: Callable[[np.random.Generator, int], ToyScene]
    size: int  # pixels along a side
    parts: int  # the most things in a scene, and the surfaces of its background

    def scenes(self, split: str, numbers: Iterable[int]) -> list[ToyScene]:
        seeds = ([SPLITS.index(split), number] for number in numbers)
        return [self.draw(np.random.default_rng(seed), self.size) for seed in seeds]


TOY_SETS = {
    "tetrominoes": ToySet(flat.tetrominoes, 35, 4),
    "multi_dsprites": ToySet(flat.multi_dsprites, 32, 6),
    "objects_room": ToySet(staged.objects_room, 32, 7),
    "clevr": ToySet(staged.clevr, 48, 7),
}
