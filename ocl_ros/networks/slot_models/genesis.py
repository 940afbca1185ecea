"""GENESIS (Engelcke et al., 2020): a recurrent VAE for the masks, and another for what they cover."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_attention import mlp
from ocl_ros.networks.slot_models.canvas import MaskCanvas, bumps_for
from ocl_ros.networks.slot_models.encoders import Encoder, halved
from ocl_ros.networks.slot_models.likeness import Likeness, alike, unusual
from ocl_ros.networks.slot_models.mixtures import (
    PIXELS,
    ComponentVae,
    Gaussian,
    break_stick,
    log_densities,
)
from ocl_ros.networks.slot_models.model import SlotModel, planes
from ocl_ros.networks.slot_models.places import centres_of, outlines
from ocl_ros.values.slot_models import SlotModelConfig

_DEVIATION = 0.1
_GOAL = 0.001  # GECO's, as a mean squared error; the paper's amounts to 0.003, which blurs masks
_LOG_BETAS = -2.0, 1.0  # GECO's range; a short run may never reach the goal
_PLACE = 8.0  # units of a mask's code from the middle of the picture to its edge


class Explanation(NamedTuple):
    log_masks: Tensor  # (b, k, size, size)
    objects: Tensor  # (b, k, 3, size, size)
    latents: Tensor  # (b, k, 2 * latent + 2)
    divergence: Tensor  # (b,) of all the codes from their priors


class Genesis(SlotModel):
    log_beta: Tensor

    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__(config)
        self.mixture = SceneMixture(config, config.slots)
        self.register_buffer("log_beta", torch.tensor(_LOG_BETAS[0]))

    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        log_masks, objects, latents, _ = self.mixture(pictures)
        return log_masks.exp(), objects, latents

    def losses(self, images: Tensor, progress: Tensor) -> dict[str, Tensor]:
        pictures = planes(images)
        log_masks, objects, _, divergence = self.mixture(pictures)
        error = -(log_masks + log_densities(pictures, objects, _DEVIATION)).logsumexp(1).mean()
        codes = self.log_beta.exp() * divergence.mean() / PIXELS
        if self.training:
            # GECO (Rezende and Viola, 2018): the codes cost more while the error is within its goal.
            slack = 1 - error.detach() / (3 * _GOAL / (2 * _DEVIATION**2))
            self.log_beta.add_(0.01 * slack.clamp(min=-1)).clamp_(*_LOG_BETAS)
        return {"reconstruction": error, "codes": codes}


class SceneMixture(nn.Module):
    """The generative model and its posterior, which SPACE uses for its background too."""

    def __init__(self, config: SlotModelConfig, slots: int) -> None:
        super().__init__()
        width, latent = config.width, config.latent
        self.size, self.slots, self.latent = config.size, slots, latent
        self.side = bumps_for(config.size)
        self.encoder = Encoder(width, halvings=2, depth=config.depth)
        self.keys_values = mlp(width, width, 2 * width)
        self.query = nn.Linear(width, width)
        self.likeness = Likeness()
        self.recurrence = nn.LSTMCell(width + latent, width)
        self.posterior = nn.Linear(2 * width, 2 * latent)
        self.shape = nn.Linear(self.side**2, latent - 2, bias=False)
        self.decoder = MaskCanvas(latent - 2, config.hidden, self.side)
        self.components = ComponentVae(config)
        self.prior_recurrence = nn.LSTMCell(latent, width)
        self.mask_prior = nn.Linear(width, 2 * latent)
        self.component_prior = mlp(latent, width, 2 * latent)

    def forward(self, pictures: Tensor) -> Explanation:
        log_masks, codes, posterior = self._masks(pictures)
        components = self.components(pictures, log_masks.exp())
        divergence = posterior.divergence(*self._prior_after(codes))
        prior = Gaussian.of(self.component_prior(codes), shift=0.5)
        divergence = divergence + components.posterior.divergence(*prior)
        latents = torch.cat([codes, components.codes, components.centres], -1)
        return Explanation(log_masks, components.objects, latents, divergence.sum(1))

    def _masks(self, pictures: Tensor) -> tuple[Tensor, Tensor, Gaussian]:
        """Each code is read from the picture where the masks before it have left some scope."""
        side, size = halved(self.size, 2), self.size
        keys, values = self.keys_values(self.encoder(pictures).flatten(1, 2)).chunk(2, -1)
        embedded = self.likeness(pictures, size)
        first = unusual(embedded)  # since a mask hides those after it
        log_scope, log_masks, steps = torch.zeros_like(first), [], []
        blank = torch.zeros_like(log_scope[:, 0, 0, :1])
        state, code = (blank.expand(-1, self.query.in_features),) * 2, blank.expand(-1, self.latent)
        for slot in range(self.slots):
            sought = (self.query(state[0])[:, None] @ keys.transpose(1, 2)).float()
            sought = functional.interpolate(sought.reshape(-1, 1, side, side), (size, size))
            left = log_scope.detach()
            seen = left.exp() * alike(embedded, sought + first, left).sigmoid()
            cells = functional.avg_pool2d(seen, 4, ceil_mode=True).flatten(2)
            read = (cells / (cells.sum(2, keepdim=True) + 1e-2) @ values)[:, 0]
            state = self.recurrence(torch.cat([read, code], -1), state)
            posterior = self._posterior(torch.cat([state[0], read], -1), seen)
            code = posterior.sample(self.training)
            steps.append((code, *posterior))
            if slot < self.slots - 1:
                logits = self.decoder(code[:, None, 2:], code[:, None, :2] / _PLACE, size)
                log_mask, log_scope = break_stick(log_scope, logits)
                log_masks.append(log_mask)
        codes, means, deviations = (torch.stack(each, 1) for each in zip(*steps, strict=True))
        return torch.cat([*log_masks, log_scope], 1), codes, Gaussian(means, deviations)

    def _posterior(self, features: Tensor, seen: Tensor) -> Gaussian:
        """A mask's code is its place and then its shape. Both start from those of what was seen."""
        mean, deviation = Gaussian.of(self.posterior(features))
        centre = centres_of(seen)
        shape = 3 * self.shape(outlines(seen, centre, self.side))
        return Gaussian(mean + torch.cat([_PLACE * centre, shape], -1)[:, 0], deviation)

    def _prior_after(self, codes: Tensor) -> Gaussian:
        """Of each mask's code, given those before it."""
        state, states = None, []
        for before in functional.pad(codes, (0, 0, 1, 0)).unbind(1)[: self.slots]:
            state = self.prior_recurrence(before, state)
            states.append(state[0])
        return Gaussian.of(self.mask_prior(torch.stack(states, 1)), shift=0.5)
