"""MONet (Burgess et al., 2019): a U-Net takes one mask after another, and a VAE paints each."""

from __future__ import annotations

import torch
from torch import Tensor

from ocl_ros.networks.slot_models.canvas import MaskCanvas, bumps_for
from ocl_ros.networks.slot_models.encoders import UNet
from ocl_ros.networks.slot_models.likeness import Likeness, alike
from ocl_ros.networks.slot_models.mixtures import (
    BACKGROUND,
    FOREGROUND,
    PIXELS,
    ComponentVae,
    break_stick,
    log_densities,
)
from ocl_ros.networks.slot_models.model import SlotModel, planes
from ocl_ros.values.slot_models import SlotModelConfig

_BETA, _GAMMA = 0.5, 0.5
_WARMING = 0.2  # of the steps, in which those two rise from 0


class Monet(SlotModel):
    deviations: Tensor

    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__(config)
        self.attention = UNet(4, config.width // 2, 2, config.size)
        self.likeness = Likeness()
        self.components = ComponentVae(config)
        self.recall = MaskCanvas(config.latent, config.hidden, bumps_for(config.size))
        deviations = torch.tensor([BACKGROUND] + [FOREGROUND] * (config.slots - 1))
        self.register_buffer("deviations", deviations[:, None, None], persistent=False)

    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        masks = self._log_masks(pictures).exp()
        _, codes, centres, objects = self.components(pictures, masks)
        return masks, objects, torch.cat([codes, centres], -1)

    def losses(self, images: Tensor, progress: Tensor) -> dict[str, Tensor]:
        pictures = planes(images)
        log_masks = self._log_masks(pictures)
        masks = log_masks.exp()
        posterior, codes, centres, objects = self.components(pictures, masks)
        densities = log_densities(pictures, objects, self.deviations)
        densities = densities - 3 * (self.deviations / BACKGROUND).log()
        recalled = self.recall(codes, centres, self.config.size).log_softmax(1)
        divergence = posterior.divergence().sum(1).mean() / PIXELS
        warm = (progress / _WARMING).clamp(max=1)
        return {
            "reconstruction": -(log_masks + densities).logsumexp(1).mean(),
            "codes": _BETA * warm * divergence,
            "masks": _GAMMA * warm * (masks * (log_masks - recalled)).sum(1).mean(),
        }

    def _log_masks(self, pictures: Tensor) -> Tensor:
        log_scope, log_masks = torch.zeros_like(pictures[:, :1]), []
        embedded = self.likeness(pictures, self.config.size)
        for _ in range(self.config.slots - 1):
            seen = self.attention(torch.cat([pictures, log_scope.exp()], 1))
            own, pointing = (4 * seen).split(1, 1)
            logits = own + alike(embedded, pointing, log_scope)
            log_mask, log_scope = break_stick(log_scope, logits)
            log_masks.append(log_mask)
        return torch.cat([*log_masks, log_scope], 1)
