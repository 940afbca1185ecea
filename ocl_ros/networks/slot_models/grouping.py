"""Slot Attention over any grid of features, from learned slots that each have a position."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_attention import SlotAttention
from ocl_ros.networks.slot_models.places import centres_of, offsets, outlines, squared_distances

_OUTLINE = 8  # samples along a side of a slot's view of its own attention
_NOISE = 0.1  # on the initial slots in training, so that none keeps to one colour or place
_NEAR = 4.0  # scales the logits that a slot loses with the squared distance from it
_TWIN_COSINE, _TWIN_DISTANCE = 0.985, 0.4  # between two slots' mean keys, and their centres
_YIELDING = 20  # logits
_MIRRORS = (1, 1), (-1, -1), (-1, 1), (1, -1)
_SUNFLOWER = 2.39996  # radians between points that fill a disc evenly


class Grouping(nn.Module):
    """Positions are relative to each slot, after Biza et al. (2023), so a slot holds no place.

    The gradient passes through the last `unrolled` iterations only (Chang et al., 2022), and from
    there straight to the initial slots (Jia et al., 2023). Nothing in a reconstruction stops
    two slots from sharing a thing, so in eval mode `merging` more iterations give it to one of them.
    """

    def __init__(
        self, width: int, slots: int, iterations: int, unrolled: int = 1, merging: int = 0
    ) -> None:
        super().__init__()
        self.iterations, self.unrolled, self.merging = iterations, unrolled, merging
        self.slot_attention = SlotAttention(width)
        self.initial = nn.Parameter(0.5 * torch.randn(1, slots, width))
        order = torch.arange(slots)
        ring = torch.stack([(order * _SUNFLOWER).cos(), (order * _SUNFLOWER).sin()], -1)
        self.places = nn.Parameter(0.5 * ring[None] * (order > 0)[:, None])
        self.nearness = nn.Linear(width, 1)
        self.outline = nn.Linear(_OUTLINE**2, width)

    def forward(self, features: Tensor, start: int = 0) -> tuple[Tensor, Tensor, Tensor]:
        """(b, rows, columns, width) to slots, their centres, and (b, k, rows, columns) attention.

        Each `start` from 0 to 3 mirrors the initial places in another way.
        """
        batch, rows, columns, _ = features.shape
        keys, values = self.slot_attention.read(features.flatten(1, 2))
        first, centres = self.initial.expand(batch, -1, -1), self.places.expand(batch, -1, -1)
        if start:
            centres = torch.stack(
                [
                    sign * each
                    for sign, each in zip(_MIRRORS[start], centres.unbind(2), strict=True)
                ],
                2,
            )
        if self.training:
            first = first + _NOISE * torch.randn_like(first)
            centres = centres + _NOISE * torch.randn_like(centres)
        slots, places = first, centres
        for left in range(self.iterations, 0, -1):
            if left == self.unrolled:
                slots = slots.detach() + first - first.detach()
                centres = centres.detach() + places - places.detach()
            slots, centres, grid = self._iterate(slots, centres, keys, values, rows, columns)
        for _ in range(0 if self.training else self.merging):
            slots, centres, grid = self._iterate(
                slots, centres, keys, values, rows, columns, merge=True
            )
        return slots, centres, grid

    def _iterate(
        self,
        slots: Tensor,
        centres: Tensor,
        keys: Tensor,
        values: Tensor,
        rows: int,
        columns: int,
        *,
        merge: bool = False,
    ) -> tuple[Tensor, Tensor, Tensor]:
        nearness = _NEAR * functional.softplus(self.nearness(slots).float())
        prior = -nearness * squared_distances(*offsets(centres, rows, columns)).flatten(2)
        attention = self.slot_attention.compete(slots, keys, prior).exp()
        if merge:
            prior = prior - _YIELDING * _twinned(attention, keys, centres)
            attention = self.slot_attention.compete(slots, keys, prior).exp()
        grid = attention.reshape(*slots.shape[:2], rows, columns)
        centres = centres_of(grid)
        outline = self.outline(outlines(grid, centres, _OUTLINE))
        return self.slot_attention.update(slots, attention, values, outline), centres, grid


def _twinned(attention: Tensor, keys: Tensor, centres: Tensor) -> Tensor:
    """(b, k, 1) from 0 to 1: how like what a slot won is to what a larger one beside it won."""
    won, mass = functional.normalize(attention @ keys, dim=2), attention.sum(2)
    alike = ((won @ won.transpose(1, 2) - _TWIN_COSINE) / (1 - _TWIN_COSINE)).clamp(0, 1)
    beside = (centres[:, None] - centres[:, :, None]).square().sum(3) < _TWIN_DISTANCE**2
    return (alike * (beside & (mass[:, None] > mass[..., None]))).amax(2, keepdim=True)
