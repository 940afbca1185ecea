"""GENESIS (Engelcke et al., 2020): a recurrent VAE for the masks, and another for what they cover."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_attention import mlp
from ocl_ros.networks.slot_models.decoder import Decoder
from ocl_ros.networks.slot_models.encoders import Encoder, halved
from ocl_ros.networks.slot_models.mixtures import ComponentVae, Gaussian, break_stick, log_densities
from ocl_ros.networks.slot_models.model import SlotModel, planes
from ocl_ros.networks.slot_models.places import centres_of, offsets, squared_distances
from ocl_ros.values.slot_models import SlotModelConfig

_DEVIATION = 0.15
_GOAL = 0.0031  # the mean squared error that the paper's goal for the likelihood amounts to
_PLACE = 4.0  # units of a mask's code from the middle of the picture to its edge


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
        self.register_buffer("log_beta", torch.tensor(-3.0))
        self.deviation, self.least = _DEVIATION, -2.0

    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        log_masks, objects, latents, _ = self.mixture(pictures)
        return log_masks.exp(), objects, latents

    def losses(self, images: Tensor, progress: Tensor) -> dict[str, Tensor]:
        pictures = planes(images)
        log_masks, objects, _, divergence = self.mixture(pictures)
        error = -(log_masks + log_densities(pictures, objects, self.deviation)).logsumexp(1).mean()
        codes = self.log_beta.exp() * divergence.mean() / self.config.size**2
        if self.training:
            # GECO (Rezende and Viola, 2018): the codes cost more while the error is within its goal.
            slack = 1 - error.detach() / (3 * _GOAL / (2 * self.deviation**2))
            self.log_beta.add_(0.01 * slack.clamp(min=-1)).clamp_(self.least, 1)
        return {"reconstruction": error, "codes": codes}


class SceneMixture(nn.Module):
    """The generative model and its posterior, which SPACE uses for its background too."""

    def __init__(self, config: SlotModelConfig, slots: int) -> None:
        super().__init__()
        width, latent = config.width, config.latent
        self.size, self.slots, self.latent = config.size, slots, latent
        self.encoder = Encoder(width, halvings=2, depth=3)
        self.keys_values = mlp(width, 2 * width, 2 * width)
        self.query = nn.Linear(width, width)
        self.recurrence = nn.LSTMCell(width + latent, width)
        self.posterior = nn.Linear(2 * width, 2 * latent)
        self.decoder = Decoder(latent - 2, config.hidden, 1)
        self.nearness = nn.Linear(latent - 2, 1)
        self.components = ComponentVae(config, recalls_masks=False)
        self.prior_recurrence = nn.LSTMCell(latent, width)
        self.mask_prior = nn.Linear(width, 2 * latent)
        self.component_prior = mlp(latent, width, 2 * latent)
        self.near = 12.0

    def forward(self, pictures: Tensor) -> Explanation:
        log_masks, codes, posterior = self._masks(pictures)
        components = self.components(pictures, log_masks.exp())
        divergence = posterior.divergence(*self._prior_after(codes))
        prior = Gaussian.of(self.component_prior(codes), shift=0.5)
        divergence = divergence + components.posterior.divergence(*prior)
        latents = torch.cat([codes, components.latents], -1)
        return Explanation(log_masks, components.objects, latents, divergence.sum(1))

    def _masks(self, pictures: Tensor) -> tuple[Tensor, Tensor, Gaussian]:
        """Each code is read from the picture where the masks before it have left some scope."""
        side = halved(self.size, 2)
        keys, values = self.keys_values(self.encoder(pictures).flatten(1, 2)).chunk(2, -1)
        log_scope = torch.zeros_like(pictures[:, :1])
        state = (torch.zeros_like(keys[:, 0]).float(),) * 2
        code, log_masks, steps = torch.zeros_like(state[0][:, :1]).expand(-1, self.latent), [], []
        for slot in range(self.slots):
            scope = functional.avg_pool2d(log_scope.detach().exp(), 4, ceil_mode=True).flatten(2)
            logits = self.query(state[0])[:, None] @ keys.transpose(1, 2)
            attention = (logits.float() + 2 * (scope + 1e-3).log()).softmax(-1)
            read = (attention @ values)[:, 0]
            state = self.recurrence(torch.cat([read, code], -1), state)
            mean, deviation = Gaussian.of(self.posterior(torch.cat([state[0], read], -1)))
            place = _PLACE * centres_of(attention.reshape(-1, side, side))
            mean = torch.cat([mean[:, :2] + place, mean[:, 2:]], -1)
            code = Gaussian(mean, deviation).sample(self.training)
            steps.append((code, mean, deviation))
            if slot < self.slots - 1:
                log_mask, log_scope = break_stick(log_scope, self._logits(code[:, None]))
                log_masks.append(log_mask)
        codes, means, deviations = (torch.stack(each, 1) for each in zip(*steps, strict=True))
        return torch.cat([*log_masks, log_scope], 1), codes, Gaussian(means, deviations)

    def _logits(self, codes: Tensor) -> Tensor:
        """A mask starts as a blob, since a blob has a gradient towards the nearest thing."""
        centres, shapes = codes[..., :2] / _PLACE, codes[..., 2:]
        nearness = self.near * functional.softplus(self.nearness(shapes).float())[..., None]
        blob = nearness * squared_distances(*offsets(centres, self.size, self.size))
        logits: Tensor = self.decoder(shapes, centres, self.size, self.size).squeeze(2)
        return 4 * logits - blob

    def _prior_after(self, codes: Tensor) -> Gaussian:
        """Of each mask's code, given those before it."""
        state, states = None, []
        for before in functional.pad(codes, (0, 0, 1, 0)).unbind(1)[: self.slots]:
            state = self.prior_recurrence(before, state)
            states.append(state[0])
        return Gaussian.of(self.mask_prior(torch.stack(states, 1)), shift=0.5)
