"""A decoder that paints about a slot's position: an MLP gives the heights of a grid of bumps.

It runs once for a slot, where a broadcast decoder runs for each of its pixels.
"""

from __future__ import annotations

from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_models.places import bumps, offsets, squared_distances

_SHARP = 4  # masks need large logits, which would else take many steps to grow


def bumps_for(size: int) -> int:
    """Along a side: near the slot's position, about one for each pixel of a small picture."""
    return min(size // 2, 20)


class Canvas(nn.Module):
    def __init__(self, latent: int, hidden: int, side: int, planes: int) -> None:
        super().__init__()
        self.side, self.planes = side, planes
        self.body = nn.Sequential(
            nn.Linear(latent, hidden), nn.GELU(), nn.Linear(hidden, hidden), nn.GELU()
        )
        self.heights = nn.Linear(hidden, planes * side**2, bias=False)
        self.flat = nn.Linear(latent, planes)  # the same at every pixel, so it is learned first
        self.heights.weight.data *= 0.3

    def forward(self, latents: Tensor, centres: Tensor, size: int) -> Tensor:
        """(b, k, d) and (b, k, 2) to (b, k, planes, size, size)."""
        down, across = (bumps(each, self.side) for each in offsets(centres, size, size))
        slots = latents.shape[:2]
        rows = self._heights(latents).reshape(*slots, -1, self.side) @ across.transpose(2, 3)
        painted = down[:, :, None] @ rows.reshape(*slots, self.planes, self.side, size)
        return painted.float() + self.flat(latents)[..., None, None]

    def _heights(self, latents: Tensor) -> Tensor:
        heights: Tensor = self.heights(self.body(latents))
        return 0.5 * heights


class ColourCanvas(Canvas):
    def __init__(self, latent: int, hidden: int, side: int) -> None:
        super().__init__(latent, hidden, side, 3)

    def forward(self, latents: Tensor, centres: Tensor, size: int) -> Tensor:
        """RGB from about 0 to 1."""
        return 0.5 + 0.25 * super().forward(latents, centres, size)


class MaskCanvas(Canvas):
    """A mask starts as a blob, which has a gradient towards the nearest thing."""

    def __init__(self, latent: int, hidden: int, side: int) -> None:
        super().__init__(latent, hidden, side, 1)
        self.linear = nn.Linear(latent, side**2, bias=False)
        self.nearness = nn.Linear(latent, 1)
        self.linear.weight.data *= 0.3
        nn.init.zeros_(self.flat.weight)

    def forward(self, latents: Tensor, centres: Tensor, size: int) -> Tensor:
        """(b, k, size, size) logits."""
        nearness = functional.softplus(self.nearness(latents).float())[..., None]
        blob = nearness * squared_distances(*offsets(centres, size, size))
        return _SHARP * (super().forward(latents, centres, size).squeeze(2) - blob)

    def _heights(self, latents: Tensor) -> Tensor:
        linear: Tensor = self.linear(latents)
        return super()._heights(latents) + 0.5 * linear
