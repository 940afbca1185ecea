"""SPACE (Lin et al., 2020): each cell of a grid may box one thing, before a mixture of backgrounds."""

from __future__ import annotations

import math
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ocl_ros.networks.slot_models.cells import Foreground
from ocl_ros.networks.slot_models.genesis import SceneMixture
from ocl_ros.networks.slot_models.mixtures import (
    BACKGROUND,
    FOREGROUND,
    PIXELS,
    log_densities,
)
from ocl_ros.networks.slot_models.model import SlotModel, planes
from ocl_ros.values.slot_models import SlotModelConfig

_ODDS = math.log(0.1), math.log(1e-3)  # the prior's on presence: at first, and from halfway
_WARMING, _BOUNDED = 0.2, 0.6  # of the steps: the KL terms rise from 0, and the boundary loss holds
_TINY = 1e-5


class Space(SlotModel):
    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__(config)
        self.foreground = Foreground(config)
        self.background = SceneMixture(
            replace(config, width=16, hidden=16, latent=8, depth=0), config.backgrounds
        )

    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The backgrounds, then the cells that show most."""
        things, background = self.foreground(pictures), self.background(pictures)
        shown = _layered(things.alphas, things.depths).square().sum((2, 3))
        best = shown.topk(self.config.slots - self.config.backgrounds).indices
        rows = torch.arange(pictures.shape[0], device=best.device)[:, None]
        alphas, colours, depths, latents = (each[rows, best] for each in things[:4])
        masks = _layered(alphas, depths)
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
        warm = (progress / _WARMING).clamp(max=1)
        # The foreground starts faint, or boxes would take the background before that is learned.
        masks = (0.1 + 0.9 * warm) * _layered(things.alphas, things.depths)
        front = (masks + _TINY**2).log() + log_densities(pictures, things.colours, FOREGROUND)
        behind = (1 - masks.sum(1, keepdim=True)).clamp(min=_TINY).log() + background.log_masks
        behind = behind + log_densities(pictures, background.objects, BACKGROUND)
        densities = torch.cat([front - 3 * math.log(FOREGROUND / BACKGROUND), behind], 1)
        # The prior's odds of a thing fall, so that cells first learn to paint and then to keep quiet.
        odds = _ODDS[0] + (_ODDS[1] - _ODDS[0]) * (2 * progress).clamp(max=1)
        return {
            "reconstruction": -densities.logsumexp(1).mean(),
            "codes": warm * (things.divergence + background.divergence).mean() / PIXELS,
            "presence": warm * _bernoulli_divergence(things.presence, odds).sum(1).mean() / pixels,
            "boundary": (progress < _BOUNDED) * things.boundary.mean() / pixels,
        }


def _bernoulli_divergence(logits: Tensor, prior: Tensor) -> Tensor:
    normalisers = functional.softplus(prior) - functional.softplus(logits)
    return logits.sigmoid() * (logits - prior) + normalisers


def _layered(alphas: Tensor, depths: Tensor) -> Tensor:
    """Each thing's share of each pixel. What they cover together goes to the near and opaque ones."""
    covered = 1 - (1 - (1 - _TINY) * alphas).log().sum(1, keepdim=True).exp()
    claims = alphas * (-3 * depths.tanh()).exp()[..., None, None]
    return claims * (covered / (claims.sum(1, keepdim=True) + _TINY))
