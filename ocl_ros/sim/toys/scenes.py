"""A toy scene, and what is true of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Toy:
    shape: int  # an index into its set's shapes
    rgb: tuple[float, float, float]  # 0 to 1, before any lighting
    size: float  # as a share of the largest in its set
    shiny: bool = False


@dataclass(frozen=True)
class ToyScene:
    image: np.ndarray  # (size, size, 3) uint8 RGB
    ids: np.ndarray  # (size, size) uint8: the index + 1 of the toy that shows, or 0
    toys: tuple[Toy, ...]  # some may be wholly hidden
