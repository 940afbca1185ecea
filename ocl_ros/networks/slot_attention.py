"""Slot Attention (Locatello et al., 2020), started from slots that the caller provides."""

from __future__ import annotations

import torch
from torch import Tensor, nn


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(inputs), nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs)
    )


class SlotAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.keys_values = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.queries = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width, bias=False))
        self.gates = nn.Linear(2 * width, 2 * width)
        self.candidate = nn.Linear(2 * width, width)
        self.mlp = mlp(width, 2 * width, width)
        self.scale = width**-0.5

    def read(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and values of (b, n, d) inputs."""
        keys, values = self.keys_values(inputs).chunk(2, -1)
        return keys, values

    def forward(
        self, keys: Tensor, values: Tensor, slots: Tensor, prior: Tensor, iterations: int
    ) -> tuple[Tensor, Tensor]:
        """Slots (b, k, d) and prior logits (b, k, n) to new slots and their log attention."""
        for _ in range(iterations):
            slots = self.update(slots, self.compete(slots, keys, prior).exp(), values)
        return slots, self.compete(slots, keys, prior)

    def compete(self, slots: Tensor, keys: Tensor, prior: Tensor) -> Tensor:
        """The softmax runs over slots, so that they compete for each input."""
        logits: Tensor = (self.queries(slots) * self.scale) @ keys.transpose(1, 2)
        return (logits.float() + prior).log_softmax(1)

    def update(
        self, slots: Tensor, attention: Tensor, values: Tensor, relative: Tensor | None = None
    ) -> Tensor:
        """A GRU step towards the mean of what each slot won, in plain layers that int8 covers.

        `relative` (b, k, d) adds to that mean what differs by slot, such as positions about it.
        """
        won = (attention / (attention.sum(-1, keepdim=True) + 1e-3)).to(values.dtype) @ values
        if relative is not None:
            won = won + relative
        reset, keep = self.gates(torch.cat([won, slots], -1)).sigmoid().chunk(2, -1)
        fresh = self.candidate(torch.cat([won, reset * slots], -1)).tanh()
        slots = keep * slots + (1 - keep) * fresh
        return slots + self.mlp(slots)
