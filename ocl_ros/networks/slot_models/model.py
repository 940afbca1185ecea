"""What the four models have in common: a picture in; masks, objects and latents out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn

from ocl_ros.values.slot_models import SlotModelConfig


class Decomposition(NamedTuple):
    masks: Tensor  # (b, k, size, size), which sum to 1 over the slots
    objects: Tensor  # (b, k, size, size, 3) RGB from 0 to 1, of meaning only inside the mask
    latents: Tensor  # (b, k, d); the last two are the slot's x and y, from -1 to 1

    def reconstruction(self) -> Tensor:
        """(b, size, size, 3)."""
        return (self.masks[..., None] * self.objects).sum(1)


class SlotModel(nn.Module, ABC):
    """`images` are (b, size, size, 3) uint8 RGB. In eval mode nothing is sampled."""

    def __init__(self, config: SlotModelConfig) -> None:
        super().__init__()
        self.config = config

    def forward(self, images: Tensor) -> Decomposition:
        # The exporter leaves a picture's sides open, and some layers must know theirs.
        square = images.reshape(images.shape[0], self.config.size, self.config.size, 3)
        masks, objects, latents = self.decompose(planes(square))
        return Decomposition(masks, objects.clamp(0, 1).permute(0, 1, 3, 4, 2), latents)

    @abstractmethod
    def decompose(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The masks, (b, k, 3, size, size) objects and latents of `planes`."""

    @abstractmethod
    def losses(self, images: Tensor, progress: Tensor) -> dict[str, Tensor]:
        """The paper's loss in parts, for each pixel. `progress` is a scalar that runs from 0 to 1."""


def planes(images: Tensor) -> Tensor:
    """(b, 3, size, size) from 0 to 1."""
    return (images.permute(0, 3, 1, 2).float() / 255).contiguous()
