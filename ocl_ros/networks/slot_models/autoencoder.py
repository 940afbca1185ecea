"""The Slot Attention autoencoder (Locatello et al., 2020)."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.slot_attention import mlp
from ocl_ros.networks.slot_models.decoder import Decoder
from ocl_ros.networks.slot_models.encoders import Encoder
from ocl_ros.networks.slot_models.grouping import Grouping
from ocl_ros.networks.slot_models.model import SlotModel, planes
from ocl_ros.values.slot_models import SlotModelConfig

_GAIN = 20  # brings the error near the others' losses, and its gradient clear of Adam's epsilon


class SlotAutoencoder(SlotModel):
    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.width, halvings=1)
        self.tokens = mlp(config.width, config.width, config.width)
        self.grouping = Grouping(config.width, config.slots, config.iterations)
        self.norm = nn.LayerNorm(config.width)
        self.decoder = Decoder(config.width, config.hidden, 4)
        nn.init.zeros_(self.decoder.flat.weight[3:])
        # With a head start the first slot takes the background, which would else be shared out.
        self.head_start = nn.Parameter(2.0 * (torch.arange(config.slots) == 0)[:, None, None])
        self.sharp = 4.0

    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.encoder(pictures)
        slots, centres, _ = self.grouping(features + self.tokens(features))
        slots = self.norm(slots)
        decoded = self.decoder(slots, centres, self.config.size, self.config.size)
        colours, logits = decoded.split([3, 1], 2)
        masks = (self.sharp * logits.squeeze(2) + self.head_start).softmax(1)
        return masks, 0.5 + 0.25 * colours, torch.cat([slots, centres], -1)

    def losses(self, images: Tensor, progress: Tensor) -> dict[str, Tensor]:
        pictures = planes(images)
        masks, objects, _ = self.decompose(pictures)
        error = functional.mse_loss((masks[:, :, None] * objects).sum(1), pictures)
        return {"reconstruction": _GAIN * error}
