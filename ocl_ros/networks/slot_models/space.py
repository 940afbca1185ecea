"""SPACE (Lin et al., 2020): each cell of a grid may box one thing, before a mixture of backgrounds."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_attention import mlp
from ocl_ros.networks.slot_models.canvas import ColourCanvas, MaskCanvas
from ocl_ros.networks.slot_models.encoders import Encoder, halved
from ocl_ros.networks.slot_models.genesis import SceneMixture
from ocl_ros.networks.slot_models.likeness import compared
from ocl_ros.networks.slot_models.mixtures import PIXELS, Gaussian, log_densities
from ocl_ros.networks.slot_models.model import SlotModel, planes
from ocl_ros.networks.slot_models.places import axis
from ocl_ros.values.slot_models import SlotModelConfig

_GLIMPSE = 14  # pixels along a side
_MIDDLE = slice(_GLIMPSE // 2 - 1, _GLIMPSE // 2 + 1)
_BOX = -0.4, 0.2  # the prior's mean and deviation for the logit of a box's share of each side
_DEVIATION = 0.1
_ODDS = (
    math.log(0.1),
    math.log(1e-3),
)  # the prior's, of a thing in a cell: at first, and from halfway
_WARMING, _BOUNDED = 0.2, 0.6  # of the steps: the KL terms rise from 0, and the boundary loss holds
_TINY = 1e-5
_SHARP = 100  # logits from a clear or far thing to an opaque and near one


class Things(NamedTuple):
    """One for each cell."""

    alphas: Tensor  # (b, n, size, size), with the presence multiplied in
    colours: Tensor  # (b, n, 3, size, size)
    nearness: Tensor  # (b, n) from 0 to 1
    latents: Tensor  # (b, n, latent + 6): what, presence, depth, the box's size and its centre
    presence: Tensor  # (b, n) logits
    divergence: Tensor  # (b,) of what, where and depth from their priors, where a thing is present
    boundary: Tensor  # (b,) how much of the masks lies on the edges of their boxes


class Space(SlotModel):
    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__(config)
        self.foreground = Foreground(config)
        self.background = SceneMixture(
            replace(config, width=16, hidden=16, latent=4, depth=0), config.backgrounds
        )

    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The backgrounds, then the cells that show most."""
        things, background = self.foreground(pictures), self.background(pictures)
        shown = (_shares(things.alphas, things.nearness) * things.alphas).sum((2, 3))
        best = shown.topk(self.config.slots - self.config.backgrounds).indices
        rows = torch.arange(pictures.shape[0], device=best.device)[:, None]
        alphas, colours, nearness, latents = (each[rows, best] for each in things[:4])
        masks = _shares(alphas, nearness) * alphas
        behind = background.log_masks.exp() * (1 - masks.sum(1, keepdim=True))
        narrower = latents.shape[2] - background.latents.shape[2]
        padded = functional.pad(background.latents, (narrower, 0))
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
        densities = torch.cat(log_masks, 1) + log_densities(pictures, objects, _DEVIATION)
        # The prior's odds of a thing fall, so that cells first learn to paint and then to keep quiet.
        odds = _ODDS[0] + (_ODDS[1] - _ODDS[0]) * (2 * progress).clamp(max=1)
        warm = (progress / _WARMING).clamp(max=1)
        return {
            "reconstruction": -densities.logsumexp(1).mean(),
            "codes": warm * (things.divergence + background.divergence).mean() / PIXELS,
            "presence": warm * _bernoulli_divergence(things.presence, odds).sum(1).mean() / pixels,
            "boundary": (progress < _BOUNDED) * things.boundary.mean() / pixels,
        }


class Foreground(nn.Module):
    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__()
        self.size, width = config.size, config.width
        # The coarsest grid, of four cells a side or more, that has a cell for each slot.
        least = max(4, math.ceil(math.sqrt(config.slots)))
        halvings = max(n for n in range(1, 8) if n == 1 or halved(config.size, n) >= least)
        self.side = halved(config.size, halvings)
        self.encoder = Encoder(width, halvings=halvings, depth=config.depth)
        self.cells = mlp(width, 2 * width, 11)
        self.what = nn.Sequential(
            nn.Linear(3 * _GLIMPSE**2, 2 * width),
            nn.ReLU(),
            mlp(2 * width, 2 * width, 2 * config.latent),
        )
        self.shape = nn.Linear(_GLIMPSE**2 + 3, 2 * config.latent, bias=False)
        self.strictness = nn.Parameter(torch.tensor(2.0))
        self.colours = ColourCanvas(config.latent, config.hidden, 6)
        self.masks = MaskCanvas(config.latent, config.hidden, _GLIMPSE)

    def forward(self, pictures: Tensor) -> Things:
        cells = self.cells(self.encoder(pictures).flatten(1, 2)).float()
        logits = 8.8 * (cells[..., 0] / 4 - 0.1).tanh()  # bounded, so that no cell is shut for good
        where = Gaussian.of(cells[..., 1:], shift=-3)
        depth, scale, shift = where.sample(self.training).split([1, 2, 2], -1)
        middles = axis(self.side, pictures)
        grid = torch.stack([middles.repeat(self.side), middles.repeat_interleave(self.side)], -1)
        centres = grid + shift.tanh() * 2 / self.side
        halves = (_BOX[0] + _BOX[1] * scale).sigmoid()

        inside = centres[..., None] + halves[..., None] * axis(_GLIMPSE, pictures)
        what = self._posterior(_resample((4 * pictures - 2)[:, None], inside, self.size))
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
            (-depth[..., 0]).sigmoid(),
            torch.cat([codes, presence[..., None], depth, halves, centres], -1),
            logits,
            (divergence * logits.sigmoid()).sum(1),
            alphas.sum((1, 2, 3, 4)) - alphas[..., 1:-1, 1:-1].sum((1, 2, 3, 4)),
        )

    def _posterior(self, glimpses: Tensor) -> Gaussian:
        """Of what is in each box, helped by the colour at its middle and by where else that is."""
        middle = glimpses[..., _MIDDLE, _MIDDLE].mean((3, 4), keepdim=True)
        like = compared(self.strictness * glimpses, self.strictness * middle).sigmoid()
        plain = torch.cat([like.flatten(2), 3 * middle.flatten(2)], 2)
        return Gaussian.of(self.what(glimpses.flatten(2)) + 2 * self.shape(plain))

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


def _bernoulli_divergence(logits: Tensor, prior: Tensor) -> Tensor:
    normalisers = functional.softplus(prior) - functional.softplus(logits)
    return logits.sigmoid() * (logits - prior) + normalisers


def _shares(alphas: Tensor, nearness: Tensor) -> Tensor:
    """Of each pixel among the things: the near and opaque ones take it."""
    return (_SHARP * alphas * nearness[..., None, None]).softmax(1)
