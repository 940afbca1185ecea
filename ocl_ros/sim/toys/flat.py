"""Scenes after Tetrominoes and Multi-dSprites."""

from __future__ import annotations

import itertools
import math

import numpy as np

from ocl_ros.sim.toys.scenes import Toy, ToyScene

_FREE = ("1111", "11 11", "111 010", "111 100", "111 001", "110 011", "011 110")
# Each of the 19 ways in which a tetromino can lie.
PIECES = sorted(
    {
        tuple(map(tuple, np.rot90([list(map(int, row)) for row in piece.split()], turns).tolist()))
        for piece in _FREE
        for turns in range(4)
    }
)
_PURE = [rgb for rgb in itertools.product((0.0, 1.0), repeat=3) if 0 < sum(rgb) < 3]
_BLOCK = np.array(  # a bevelled tile, lit from the top left
    [
        [1.0, 1.0, 1.0, 1.0, 0.75],
        [0.9, 0.75, 0.75, 0.75, 0.5],
        [0.9, 0.75, 0.75, 0.75, 0.5],
        [0.9, 0.75, 0.75, 0.75, 0.5],
        [0.75, 0.4, 0.4, 0.4, 0.4],
    ]
)
SPRITES = ("square", "ellipse", "heart")


def tetrominoes(rng: np.random.Generator, size: int) -> ToyScene:
    """Three pieces on black. They may touch and share a colour, but never overlap."""
    image, ids, toys = np.zeros((size, size, 3)), np.zeros((size, size), np.uint8), list[Toy]()
    while len(toys) < 3:
        shape, (red, green, blue) = int(rng.integers(len(PIECES))), _PURE[rng.integers(len(_PURE))]
        shading = np.kron(PIECES[shape], _BLOCK)
        top, left = rng.integers(size - np.array(shading.shape) + 1)
        rows, columns = np.nonzero(shading)
        if not ids[rows + top, columns + left].any():
            toys.append(Toy(shape, (red, green, blue), 1.0))
            ids[rows + top, columns + left] = len(toys)
            image[rows + top, columns + left] = shading[rows, columns, None] * toys[-1].rgb
    return ToyScene((255 * image).round().astype(np.uint8), ids, tuple(toys))


def multi_dsprites(rng: np.random.Generator, size: int) -> ToyScene:
    """Two to five sprites of any colour, each over those before it, on a ground of any colour."""
    ids, toys = np.zeros((size, size), np.uint8), []
    rows, columns = (np.indices((size, size)) + 0.5) / size
    for number in range(1, rng.integers(2, 6) + 1):
        shape, scale = int(rng.integers(len(SPRITES))), 0.5 + 0.1 * int(rng.integers(6))
        middle, turn = complex(*rng.uniform(0.22, 0.78, 2)), rng.uniform(0, 2 * math.pi)
        own = (columns + 1j * rows - middle) * np.exp(1j * turn) / scale
        ids[_inside(SPRITES[shape], own.real, own.imag)] = number
        toys.append(Toy(shape, tuple(rng.random(3).tolist()), scale))
    palette = np.array([rng.random(3), *(toy.rgb for toy in toys)])
    return ToyScene((255 * palette).round().astype(np.uint8)[ids], ids, tuple(toys))


def _inside(sprite: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """At full scale, where the picture's side is 1."""
    if sprite == "square":
        return np.asarray(np.maximum(np.abs(x), np.abs(y)) < 0.155)
    if sprite == "ellipse":
        return np.asarray(np.hypot(x / 0.21, y / 0.11) < 1)
    x, y = x / 0.125, y / 0.125 + 0.25
    return np.asarray((x**2 + y**2 - 1) ** 3 < x**2 * y**3)
