"""MONet (Burgess et al., 2019): a U-Net takes one mask after another, and a VAE paints each."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ocl_ros.networks.slot_models.encoders import UNet
from ocl_ros.networks.slot_models.mixtures import ComponentVae, break_stick, log_densities
from ocl_ros.networks.slot_models.model import SlotModel, planes
from ocl_ros.values.slot_models import SlotModelConfig

_BACKGROUND, _FOREGROUND = 0.09, 0.11  # deviations: the first slot gains by taking what is plain
_BETA, _GAMMA = 0.5, 0.5


class Monet(SlotModel):
    deviations: Tensor

    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__(config)
        self.attention = UNet(4, config.width, 1, config.size)
        self.components = ComponentVae(config, recalls_masks=True)
        deviations = torch.tensor([_BACKGROUND] + [_FOREGROUND] * (config.slots - 1))
        self.register_buffer("deviations", deviations[:, None, None], persistent=False)
        self.gamma, self.beta, self.warm = _GAMMA, _BETA, 0.2

    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        masks = self._log_masks(pictures).exp()
        components = self.components(pictures, masks)
        return masks, components.objects, components.latents

    def losses(self, images: Tensor, progress: Tensor) -> dict[str, Tensor]:
        pictures = planes(images)
        log_masks = self._log_masks(pictures)
        masks = log_masks.exp()
        components = self.components(pictures, masks)
        densities = log_densities(pictures, components.objects, self.deviations)
        densities = densities - 3 * (self.deviations / _BACKGROUND).log()
        recalled = (4 * components.logits.squeeze(2)).log_softmax(1)
        divergence = components.posterior.divergence().sum(1).mean() / self.config.size**2
        warm = (progress / self.warm).clamp(max=1)
        return {
            "reconstruction": -(log_masks + densities).logsumexp(1).mean(),
            "codes": self.beta * warm * divergence,
            "masks": self.gamma * warm * (masks * (log_masks - recalled)).sum(1).mean(),
        }

    def _log_masks(self, pictures: Tensor) -> Tensor:
        log_scope, log_masks = torch.zeros_like(pictures[:, :1]), []
        for left in range(self.config.slots - 1, 0, -1):
            logits = self._logits(pictures, log_scope)
            log_mask, log_scope = break_stick(log_scope, logits - math.log(left))  # even at first
            log_masks.append(log_mask)
        return torch.cat([*log_masks, log_scope], 1)

    def _logits(self, pictures: Tensor, log_scope: Tensor) -> Tensor:
        logits: Tensor = self.attention(torch.cat([pictures, log_scope.exp()], 1))
        return 4 * logits
