"""The Slot Attention autoencoder (Locatello et al., 2020)."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from ocl_ros.networks.slot_attention import mlp
from ocl_ros.networks.slot_models.canvas import ColourCanvas, MaskCanvas, bumps_for
from ocl_ros.networks.slot_models.encoders import Encoder
from ocl_ros.networks.slot_models.grouping import Grouping
from ocl_ros.networks.slot_models.model import SlotModel, planes
from ocl_ros.networks.slot_models.places import outlines
from ocl_ros.values.slot_models import SlotModelConfig

_GAIN = 20  # brings the error near the others' losses, and its gradient clear of Adam's epsilon


class SlotAutoencoder(SlotModel):
    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__(config)
        width, self.side = config.width, bumps_for(config.size)
        self.encoder = Encoder(width, halvings=config.stride - 1, depth=config.depth)
        self.tokens = mlp(width, width, width)
        self.grouping = Grouping(
            width, config.slots, config.iterations, config.unrolled, config.merging
        )
        self.norm = nn.LayerNorm(width)
        self.shape = nn.Linear(self.side**2, config.latent, bias=False)
        self.colours = ColourCanvas(width + config.latent, config.hidden, self.side)
        self.masks = MaskCanvas(width + config.latent, config.hidden, self.side)

    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Like k-means, a grouping can stick, so the start that reconstructs best is kept."""
        features = self.encoder(pictures)
        features = features + self.tokens(features)
        starts = range(1 if self.training else self.config.starts)
        tries = [self._from(features, start) for start in starts]
        if len(tries) == 1:
            return tries[0]
        best = torch.stack([_errors(pictures, *each[:2]) for each in tries]).argmin(0)
        rows = torch.arange(pictures.shape[0], device=best.device)
        masks, objects, latents = (
            torch.stack(each)[best, rows] for each in zip(*tries, strict=True)
        )
        return masks, objects, latents

    def losses(self, images: Tensor, progress: Tensor) -> dict[str, Tensor]:
        pictures = planes(images)
        masks, objects, _ = self.decompose(pictures)
        return {"reconstruction": _GAIN * _errors(pictures, masks, objects).mean()}

    def _from(self, features: Tensor, start: int) -> tuple[Tensor, Tensor, Tensor]:
        slots, centres, attention = self.grouping(features, start)
        # Without a short way from what a slot won to its mask, several slots share each thing.
        shapes = 3 * self.shape(outlines(attention, centres, self.side))
        codes, size = torch.cat([self.norm(slots), shapes], -1), self.config.size
        masks = self.masks(codes, centres, size).softmax(1)
        return masks, self.colours(codes, centres, size), torch.cat([codes, centres], -1)


def _errors(pictures: Tensor, masks: Tensor, objects: Tensor) -> Tensor:
    return ((masks[:, :, None] * objects).sum(1) - pictures).square().mean((1, 2, 3))
