"""What MONet, GENESIS and SPACE share: Gaussian codes, stick breaking, and a VAE for each mask."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_models.canvas import ColourCanvas
from ocl_ros.networks.slot_models.encoders import convolution, halved
from ocl_ros.networks.slot_models.places import centres_of
from ocl_ros.values.slot_models import SlotModelConfig

# A code is paid for as in the papers' pictures of 64 x 64, or small pictures would not afford it.
PIXELS = 64**2
BACKGROUND, FOREGROUND = 0.09, 0.11  # MONet's deviations: the first gains by taking what is plain
_COLOUR_BUMPS = 8


class Gaussian(NamedTuple):
    mean: Tensor
    deviation: Tensor

    @classmethod
    def of(cls, outputs: Tensor, *, shift: float = -2.0) -> Gaussian:
        """From a layer's outputs. A posterior starts narrow, or noise would drown its first lessons."""
        mean, spread = outputs.float().chunk(2, -1)
        return cls(mean, functional.softplus(spread + shift) + 1e-3)

    def sample(self, training: bool) -> Tensor:
        return self.mean + self.deviation * torch.randn_like(self.mean) if training else self.mean

    def divergence(self, mean: Tensor | float = 0.0, deviation: Tensor | float = 1.0) -> Tensor:
        """KL from this to another Gaussian, summed over the last axis."""
        ratio, apart = self.deviation / deviation, (self.mean - mean) / deviation
        return (0.5 * (ratio.square() + apart.square() - 1) - ratio.log()).sum(-1)


def break_stick(log_scope: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
    """The log of the share of the scope that a mask takes, and of what it leaves."""
    log_left = log_scope - functional.softplus(logits)
    return log_left + logits, log_left


def log_densities(pictures: Tensor, objects: Tensor, deviation: Tensor | float) -> Tensor:
    """(b, k, size, size): of each pixel under each object's Gaussian, without the normaliser."""
    return (objects - pictures[:, None]).square().sum(2) * (-0.5 / deviation**2)


class Components(NamedTuple):
    posterior: Gaussian
    codes: Tensor  # (b, k, latent)
    centres: Tensor  # (b, k, 2) of the masks
    objects: Tensor  # (b, k, 3, size, size)


class ComponentVae(nn.Module):
    """Encodes what each mask covers, and paints it about the mask's centre."""

    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__()
        self.size, width = config.size, config.width
        halvings = 3 if config.size <= 48 else 4
        layers = [convolution(4, width // 2, stride=2), nn.ReLU()]
        for inputs in [width // 2] + [width] * (halvings - 2):
            layers += [convolution(inputs, width, stride=2), nn.ReLU()]
        flat = width * halved(config.size, halvings) ** 2
        self.encoder = nn.Sequential(*layers, nn.Flatten(), nn.Linear(flat, 2 * width), nn.ReLU())
        self.posterior = nn.Linear(2 * width, 2 * config.latent)
        self.colour = nn.Linear(3, 2 * config.latent, bias=False)
        self.decoder = ColourCanvas(config.latent, config.hidden, _COLOUR_BUMPS)

    def forward(self, pictures: Tensor, masks: Tensor) -> Components:
        weights, centres = masks[:, :, None], centres_of(masks)
        covered = weights * (4 * pictures[:, None] - 2)
        inputs = torch.cat([covered, 2 * weights], 2).flatten(0, 1)
        seen = self.encoder(inputs.contiguous(memory_format=torch.channels_last))
        # The mean colour does not fade with a mask's area, so a small thing is painted from the start.
        colour = covered.sum((3, 4)) / (weights.sum((3, 4)) + 0.1)
        outputs = self.posterior(seen.reshape(*masks.shape[:2], -1)) + self.colour(colour)
        posterior = Gaussian.of(outputs)
        codes = posterior.sample(self.training)
        return Components(posterior, codes, centres, self.decoder(codes, centres, self.size))
