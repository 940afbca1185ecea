"""A spatial broadcast decoder (Watters et al., 2019), as an MLP on slot-relative positions."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_models.places import bumps, offsets

_BUMPS = 16


class Decoder(nn.Module):
    """Each run of the MLP paints `zoom` x `zoom` pixels."""

    def __init__(
        self, latent: int, hidden: int, outputs: int, *, zoom: int = 2, layers: int = 2
    ) -> None:
        super().__init__()
        self.zoom = zoom
        self.code = nn.Linear(latent, hidden)
        self.down, self.across = (nn.Linear(_BUMPS + 2, hidden, bias=False) for _ in range(2))
        self.layers = nn.ModuleList(nn.Linear(hidden, hidden) for _ in range(layers))
        self.out = nn.Linear(hidden, outputs * zoom**2, bias=False)
        self.flat = nn.Linear(latent, outputs)  # the same at every pixel: it is learned first

    def forward(self, latents: Tensor, centres: Tensor, rows: int, columns: int) -> Tensor:
        """(b, k, d) and (b, k, 2) to (b, k, outputs, rows, columns)."""
        coarse = math.ceil(rows / self.zoom), math.ceil(columns / self.zoom)
        patches = self.out(self.features(latents, centres, *coarse)).flatten(0, 1)
        planes = functional.pixel_shuffle(patches.permute(0, 3, 1, 2), self.zoom)
        planes = planes[..., :rows, :columns].reshape(*latents.shape[:2], -1, rows, columns)
        return planes.float().contiguous() + self.flat(latents)[..., None, None]

    def features(self, latents: Tensor, centres: Tensor, rows: int, columns: int) -> Tensor:
        """(b, k, rows, columns, hidden): what the last layer reads."""
        down, across = (_described(each) for each in offsets(centres, rows, columns))
        by_row = self.code(latents)[:, :, None] + self.down(down)
        grid = by_row[:, :, :, None] + self.across(across)[:, :, None]
        hidden = grid.reshape(-1, grid.shape[-1]).relu()
        for layer in self.layers:
            hidden = layer(hidden).relu_()
        return hidden.reshape(grid.shape)


def _described(distances: Tensor) -> Tensor:
    column = distances[..., None]
    return 2 * torch.cat([bumps(distances, _BUMPS), column, column.abs()], -1)
