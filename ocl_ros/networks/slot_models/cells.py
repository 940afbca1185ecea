"""SPACE's foreground: each cell of a grid boxes one thing, paints it, and says if it is there."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_attention import mlp
from ocl_ros.networks.slot_models.canvas import ColourCanvas, MaskCanvas
from ocl_ros.networks.slot_models.encoders import Encoder
from ocl_ros.networks.slot_models.likeness import Likeness, alike, unusual
from ocl_ros.networks.slot_models.mixtures import Gaussian
from ocl_ros.networks.slot_models.places import axis, centres_of, offsets, squared_distances
from ocl_ros.values.slot_models import SlotModelConfig

_GLIMPSE = 14  # pixels along a side
_LEAST_SIDE = 5  # cells
_REACH = 0.75  # from a cell's middle, where the picture's side is 2
_BOX = -0.25, 0.1  # the prior's mean and deviation for the logit of a box's share of each side
_TEMPERATURE = 0.5  # of the relaxed Bernoulli for presence
_TINY = 1e-5


class Things(NamedTuple):
    """One for each cell."""

    alphas: Tensor  # (b, n, size, size), with the presence multiplied in
    colours: Tensor  # (b, n, 3, size, size)
    depths: Tensor  # (b, n)
    latents: Tensor  # (b, n, latent + 6): what, presence, depth, the box's size and its centre
    presence: Tensor  # (b, n) logits
    divergence: Tensor  # (b,) of what, where and depth from their priors, where a thing is present
    boundary: Tensor  # (b,) how much of the masks lies on the edges of their boxes


class Foreground(nn.Module):
    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__()
        self.size, width = config.size, config.width
        self.side = max(_LEAST_SIDE, math.ceil(math.sqrt(config.slots)))
        self.encoder = Encoder(width, halvings=2, depth=config.depth)
        self.likeness = Likeness()
        self.pointing = nn.Linear(width, 1)
        self.cells = nn.Linear(width, width)
        self.found = nn.Linear(3, width)
        self.heads = mlp(width, 2 * width, 11)
        self.what = nn.Sequential(
            nn.Linear(3 * _GLIMPSE**2, 2 * width),
            nn.ReLU(),
            mlp(2 * width, 2 * width, 2 * config.latent),
        )
        self.shape = nn.Linear(_GLIMPSE**2 + 3, 2 * config.latent, bias=False)
        self.colours = ColourCanvas(config.latent, config.hidden, 6)
        self.masks = MaskCanvas(config.latent, config.hidden, _GLIMPSE)

    def forward(self, pictures: Tensor) -> Things:
        middles = axis(self.side, pictures)
        grid = torch.stack([middles.repeat(self.side), middles.repeat_interleave(self.side)], -1)
        features = self.encoder(pictures)
        seen = self._seen(pictures, features, grid)
        area = seen.sum((2, 3))[..., None] + 0.1
        logits, where = self._where(features, seen, area, grid)
        depth, scale, shift = where.sample(self.training).split([1, 2, 2], -1)
        centres, halves = grid + (1 / self.side) * shift, (_BOX[0] + _BOX[1] * scale).sigmoid()

        inside = centres[..., None] + halves[..., None] * axis(_GLIMPSE, pictures)
        what = self._what(4 * pictures - 2, seen, area, inside)
        codes = what.sample(self.training)
        painting = codes, torch.zeros_like(centres[:1, :1]), _GLIMPSE
        presence = self._present(logits)
        alphas = self.masks(*painting)[:, :, None].sigmoid() * presence[..., None, None, None]
        outside = (axis(self.size, pictures) - centres[..., None]) / halves[..., None]
        pasted = _resample(torch.cat([self.colours(*painting) - 0.5, alphas], 2), outside, _GLIMPSE)

        divergence = where.divergence() + what.divergence()
        return Things(
            pasted[:, :, 3],
            0.5 + pasted[:, :, :3],
            depth[..., 0],
            torch.cat([codes, presence[..., None], depth, halves, centres], -1),
            logits,
            (divergence * logits.sigmoid()).sum(1),
            alphas.sum((1, 2, 3, 4)) - alphas[..., 1:-1, 1:-1].sum((1, 2, 3, 4)),
        )

    def _seen(self, pictures: Tensor, features: Tensor, grid: Tensor) -> Tensor:
        """(b, n, size, size): what is near each cell, and like a pixel that it points at."""
        embedded = self.likeness(pictures, self.size)
        pointing = 4 * _resized(self.pointing(features), self.size) + unusual(embedded)
        apart = squared_distances(*offsets(grid[None], self.size, self.size))
        pointing = pointing + 3 * (-0.5 * self.side**2 * apart)  # at about its own cell
        near = (20 * (_REACH - apart.sqrt())).sigmoid()
        return near * alike(embedded, pointing, torch.zeros_like(pointing)).sigmoid()

    def _where(
        self, features: Tensor, seen: Tensor, area: Tensor, grid: Tensor
    ) -> tuple[Tensor, Gaussian]:
        """The logits of presence, and the posterior of depth, scale and shift in half cells."""
        away = (centres_of(seen) - grid) / (1 / self.side)
        found = torch.cat([away.abs(), (area / self.size**2).log() + 3], -1)
        own = _resized(self.cells(features), self.side).flatten(2).transpose(1, 2)
        cells = self.heads(own + self.found(found)).float()
        # Bounded, so that no cell is shut for good.
        logits = 8.8 * (cells[..., 0] / 8 + 0.3 - _outdone(seen, away)).tanh()
        mean, deviation = Gaussian.of(cells[..., 1:], shift=-3)
        return logits, Gaussian(0.3 * mean + functional.pad(away, (3, 0)), deviation)

    def _what(self, pictures: Tensor, seen: Tensor, area: Tensor, inside: Tensor) -> Gaussian:
        """From each glimpse, and more directly from the outline and colour of what was seen."""
        glimpses = _resample(pictures[:, None], inside, self.size).flatten(2)
        outline = _resample(seen[:, :, None], inside, self.size).flatten(2)
        colour = seen.flatten(2) @ pictures.flatten(2).transpose(1, 2) / area
        plain = self.shape(torch.cat([outline, 3 * colour], 2))
        return Gaussian.of(self.what(glimpses) + 2 * plain)

    def _present(self, logits: Tensor) -> Tensor:
        if not self.training:
            return logits.sigmoid()
        return ((logits + torch.rand_like(logits).logit(_TINY)) / _TEMPERATURE).sigmoid()


def _resample(planes: Tensor, places: Tensor, side: int) -> Tensor:
    """A spatial transformer: (b, n, c, side, side) at (b, n, 2, m) places gives (b, n, c, m, m).

    Boxes are upright, so bilinear sampling is one matrix for the rows and one for the columns.
    """
    weights = (1 - (places[..., None] - axis(side, places)).abs() * (side / 2)).relu()
    across, down = weights[:, :, :1], weights[:, :, 1:]
    return (down @ planes @ across.transpose(3, 4)).float()


def _outdone(seen: Tensor, away: Tensor) -> Tensor:
    """(b, n) from 0 to 1: how far a cell has seen the same as one that is nearer to it."""
    units = functional.normalize(seen.detach().flatten(2), dim=2)
    distances = away.square().sum(2)
    nearer = distances[:, None] < distances[..., None]
    return (nearer * (units @ units.transpose(1, 2)).float()).amax(2).square()


def _resized(grid: Tensor, side: int) -> Tensor:
    """(b, rows, columns, c) to (b, c, side, side)."""
    return functional.interpolate(grid.permute(0, 3, 1, 2).float(), (side, side), mode="bilinear")
