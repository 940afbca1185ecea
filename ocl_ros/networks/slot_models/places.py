"""Positions relative to a slot. A picture spans -1 to 1, and a centre is (x, y).

Each axis is treated alone, which costs rows + columns where a grid would cost rows x columns.
"""

from __future__ import annotations

import torch
from torch import Tensor


def axis(cells: int, like: Tensor) -> Tensor:
    """The middle of each cell."""
    cells = int(cells)  # a tracer would else follow it in double precision
    return torch.linspace(1 / cells - 1, 1 - 1 / cells, cells, device=like.device)


def centres_of(weights: Tensor) -> Tensor:
    """(..., rows, columns) to (..., 2)."""
    across, down = weights.float().sum(-2), weights.float().sum(-1)
    sums = [(each * axis(each.shape[-1], each)).sum(-1) for each in (across, down)]
    return torch.stack(sums, -1) / (across.sum(-1, keepdim=True) + 1e-4)


def offsets(centres: Tensor, rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """From (b, k, 2) centres to each row, (b, k, rows), and to each column."""
    return axis(rows, centres) - centres[..., 1:], axis(columns, centres) - centres[..., :1]


def squared_distances(down: Tensor, across: Tensor) -> Tensor:
    """(b, k, rows, columns) from `offsets`."""
    return down.square()[..., None] + across.square()[..., None, :]


def bumps(distances: Tensor, count: int) -> Tensor:
    """Along a new last axis: Gaussians that are narrow near 0, and wide far from it."""
    apart = (1.5 * distances[..., None]).tanh() - axis(count, distances)
    return (apart.square() * (-(count**2) / 4)).exp()


def outlines(weights: Tensor, centres: Tensor, count: int) -> Tensor:
    """(b, k, count * count): the mean of (b, k, rows, columns) under each bump about its centre."""
    sides = (bumps(each, count) for each in offsets(centres, *weights.shape[2:]))
    down, across = (each / (each.sum(2, keepdim=True) + 0.1) for each in sides)
    return (down.transpose(2, 3) @ weights @ across).flatten(2)
