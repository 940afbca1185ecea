"""Slot Attention over any grid of features, from learned slots that each have a position."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_attention import SlotAttention
from ocl_ros.networks.slot_models.places import bumps, centres_of, offsets, squared_distances

_OUTLINE = 8  # samples along a side of a slot's view of its own attention
_SUNFLOWER = 2.39996  # radians between points that fill a disc evenly


class Grouping(nn.Module):
    """Positions are relative to each slot, after Biza et al. (2023), so a slot holds no place.

    The gradient passes through the last iteration only (Chang et al., 2022), and from there
    straight to the initial slots (Jia et al., 2023).
    """

    def __init__(self, width: int, slots: int, iterations: int) -> None:
        super().__init__()
        self.iterations = iterations
        self.slot_attention = SlotAttention(width)
        self.initial = nn.Parameter(0.5 * torch.randn(1, slots, width))
        order = torch.arange(slots)
        ring = torch.stack([(order * _SUNFLOWER).cos(), (order * _SUNFLOWER).sin()], -1)
        self.places = nn.Parameter(0.5 * ring[None] * (order > 0)[:, None])
        self.nearness = nn.Linear(width, 1)
        self.outline = nn.Linear(_OUTLINE**2, width)
        self.noise, self.implicit, self.near = 0.1, True, 4.0

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(b, rows, columns, width) to slots, their centres, and (b, k, rows, columns) attention."""
        batch, rows, columns, _ = features.shape
        keys, values = self.slot_attention.read(features.flatten(1, 2))
        first, centres = self.initial.expand(batch, -1, -1), self.places.expand(batch, -1, -1)
        if self.training:
            first = first + self.noise * torch.randn_like(first)
            centres = centres + self.noise * torch.randn_like(centres)
        slots, start = first, centres
        for _ in range(self.iterations - 1):
            slots, centres, _ = self._iterate(slots, centres, keys, values, rows, columns)
        if self.implicit:
            slots = slots.detach() + first - first.detach()
            centres = centres.detach() + start - start.detach()
        return self._iterate(slots, centres, keys, values, rows, columns)

    def _iterate(
        self, slots: Tensor, centres: Tensor, keys: Tensor, values: Tensor, rows: int, columns: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        nearness = self.near * functional.softplus(self.nearness(slots).float())
        prior = -nearness * squared_distances(*offsets(centres, rows, columns)).flatten(2)
        attention = self.slot_attention.compete(slots, keys, prior).exp()
        grid = attention.reshape(*slots.shape[:2], rows, columns)
        centres = centres_of(grid)
        down, across = (_averaging(each) for each in offsets(centres, rows, columns))
        outline = self.outline((down.transpose(2, 3) @ grid @ across).flatten(2))
        return self.slot_attention.update(slots, attention, values, outline), centres, grid


def _averaging(distances: Tensor) -> Tensor:
    weights = bumps(distances, _OUTLINE)
    return weights / (weights.sum(2, keepdim=True) + 0.1)
