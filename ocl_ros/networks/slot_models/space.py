"""SPACE (Lin et al., 2020): each cell of a grid may box one thing, before a mixture of backgrounds."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_attention import mlp
from ocl_ros.networks.slot_models.decoder import Decoder
from ocl_ros.networks.slot_models.encoders import Encoder, halved
from ocl_ros.networks.slot_models.genesis import SceneMixture
from ocl_ros.networks.slot_models.mixtures import Gaussian, log_densities
from ocl_ros.networks.slot_models.model import SlotModel, planes
from ocl_ros.networks.slot_models.places import axis
from ocl_ros.values.slot_models import SlotModelConfig

_GLIMPSE = 12  # pixels along a side
_DEVIATION = 0.15
_TINY = 1e-5
_SHARP = 100  # logits from a clear or far thing to an opaque and near one


class Things(NamedTuple):
    """One for each cell."""

    alphas: Tensor  # (b, n, size, size), with the presence multiplied in
    colours: Tensor  # (b, n, 3, size, size)
    nearness: Tensor  # (b, n) from 0 to 1
    latents: Tensor  # (b, n, latent + 6): what, presence, depth, the box's size and its centre
    presence: Tensor  # (b, n) logits
    divergence: Tensor  # (b,) of what, where and depth from their priors
    boundary: Tensor  # (b,) how much of the masks lies on the edges of their boxes


class Space(SlotModel):
    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__(config)
        self.foreground = Foreground(config)
        self.background = SceneMixture(
            replace(config, width=16, hidden=16, latent=4), config.backgrounds
        )
        self.deviation, self.beta, self.rare, self.edge, self.warm = _DEVIATION, 1.0, 1e-3, 1.0, 0.2

    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The backgrounds, then the cells that show most."""
        things, background = self.foreground(pictures), self.background(pictures)
        shown = (_shares(things.alphas, things.nearness) * things.alphas).sum((2, 3))
        best = shown.topk(self.config.slots - self.config.backgrounds).indices
        rows = torch.arange(pictures.shape[0], device=best.device)[:, None]
        alphas, colours, nearness, latents = (each[rows, best] for each in things[:4])
        masks = _shares(alphas, nearness) * alphas
        behind = background.log_masks.exp() * (1 - masks.sum(1, keepdim=True))
        padded = functional.pad(
            background.latents, (latents.shape[2] - background.latents.shape[2], 0)
        )
        return (
            torch.cat([behind, masks], 1),
            torch.cat([background.objects, colours], 1),
            torch.cat([padded, latents], 1),
        )

    def losses(self, images: Tensor, progress: Tensor) -> dict[str, Tensor]:
        pictures, pixels = planes(images), self.config.size**2
        things, background = self.foreground(pictures), self.background(pictures)
        shares = _shares(things.alphas, things.nearness)
        alpha = (shares * things.alphas).sum(1, keepdim=True)
        front = (shares[:, :, None] * things.colours).sum(1, keepdim=True)
        log_masks = [(alpha + _TINY).log(), (1 - alpha + _TINY).log() + background.log_masks]
        objects = torch.cat([front, background.objects], 1)
        densities = torch.cat(log_masks, 1) + log_densities(pictures, objects, self.deviation)
        # The prior's odds of a thing fall, so that cells first learn to paint and then to keep quiet.
        odds = torch.lerp(
            progress * 0 + math.log(0.1),
            progress * 0 + math.log(self.rare),
            (2 * progress).clamp(max=1),
        )
        logits = things.presence
        presence = (
            logits.sigmoid() * (logits - odds)
            - functional.softplus(logits)
            + functional.softplus(odds)
        )
        weight = self.beta * (progress / self.warm).clamp(max=1) / pixels
        return {
            "reconstruction": -densities.logsumexp(1).mean(),
            "codes": weight * (things.divergence + background.divergence).mean(),
            "presence": weight * presence.sum(1).mean(),
            "boundary": self.edge * (progress < 0.6) * things.boundary.mean() / pixels,
        }


class Foreground(nn.Module):
    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__()
        self.size, width = config.size, config.width
        # The coarsest grid, of four cells a side or more, that has a cell for each slot.
        least = max(4, math.ceil(math.sqrt(config.slots)))
        halvings = max(n for n in range(1, 8) if n == 1 or halved(config.size, n) >= least)
        self.side = halved(config.size, halvings)
        self.encoder = Encoder(width, halvings=halvings)
        self.cells = mlp(width, 2 * width, 11)
        self.what = nn.Sequential(
            nn.Linear(3 * _GLIMPSE**2, 2 * width),
            nn.ReLU(),
            mlp(2 * width, 2 * width, 2 * config.latent),
        )
        self.decoder = Decoder(config.latent, config.hidden, 4)
        self.box, self.spread, self.gated = -0.8, 0.3, True

    def forward(self, pictures: Tensor) -> Things:
        cells = self.cells(self.encoder(pictures).flatten(1, 2)).float()
        logits, where = 8.8 * (cells[..., 0] / 4).tanh(), Gaussian.of(cells[..., 1:], shift=-3)
        depth, scale, shift = where.sample(self.training).split([1, 2, 2], -1)
        middles = axis(self.side, pictures)
        grid = torch.stack([middles.repeat(self.side), middles.repeat_interleave(self.side)], -1)
        centres, halves = (
            grid + shift.tanh() * 2 / self.side,
            (self.box + self.spread * scale).sigmoid(),
        )

        inside = centres[..., None] + halves[..., None] * axis(_GLIMPSE, pictures)
        glimpses = _resample((4 * pictures - 2)[:, None], inside, self.size)
        what = Gaussian.of(self.what(glimpses.flatten(2)))
        codes = what.sample(self.training)
        decoded = self.decoder(codes, torch.zeros_like(centres), _GLIMPSE, _GLIMPSE)
        presence = self._present(logits)
        alphas = (4 * decoded[:, :, 3:]).sigmoid() * presence[..., None, None, None]
        outside = (axis(self.size, pictures) - centres[..., None]) / halves[..., None]
        pasted = _resample(torch.cat([decoded[:, :, :3], alphas], 2), outside, _GLIMPSE)

        divergence = where.divergence() + what.divergence()
        return Things(
            pasted[:, :, 3],
            0.5 + 0.25 * pasted[:, :, :3],
            (-depth[..., 0]).sigmoid(),
            torch.cat([codes, presence[..., None], depth, halves, centres], -1),
            logits,
            (divergence * logits.sigmoid() if self.gated else divergence).sum(1),
            alphas.sum((1, 2, 3, 4)) - alphas[..., 1:-1, 1:-1].sum((1, 2, 3, 4)),
        )

    def _present(self, logits: Tensor) -> Tensor:
        """A relaxed Bernoulli sample."""
        if not self.training:
            return logits.sigmoid()
        return (logits + torch.rand_like(logits).logit(_TINY)).sigmoid()


def _resample(planes: Tensor, places: Tensor, side: int) -> Tensor:
    """A spatial transformer: (b, n, c, side, side) at (b, n, 2, m) places gives (b, n, c, m, m).

    Boxes are upright, so bilinear sampling is one matrix for the rows and one for the columns.
    """
    weights = (1 - (places[..., None] - axis(side, places)).abs() * (side / 2)).relu()
    across, down = weights[:, :, :1], weights[:, :, 1:]
    return (down @ planes @ across.transpose(3, 4)).float()


def _shares(alphas: Tensor, nearness: Tensor) -> Tensor:
    """Of each pixel among the things: the near and opaque ones take it."""
    return (_SHARP * alphas * nearness[..., None, None]).softmax(1)
