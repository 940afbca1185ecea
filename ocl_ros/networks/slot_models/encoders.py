"""Small convolutional networks over pictures that run from 0 to 1."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, *, stride: int = 1, kernel: int = 3) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2)


def halved(size: int, times: int) -> int:
    return math.ceil(size / 2**times)


def centred(pictures: Tensor) -> Tensor:
    """Channels last in memory, where convolutions are quickest."""
    return (4 * pictures - 2).contiguous(memory_format=torch.channels_last)


class Encoder(nn.Module):
    """(b, 3, size, size) to (b, rows, columns, width), with the size halved `halvings` times."""

    def __init__(self, width: int, *, halvings: int, depth: int) -> None:
        super().__init__()
        self.stem = convolution(3, width, stride=2, kernel=5) if halvings else convolution(3, width)
        self.down = nn.ModuleList(convolution(width, width, stride=2) for _ in range(halvings - 1))
        self.blocks = nn.ModuleList(convolution(width, width) for _ in range(depth))

    def forward(self, pictures: Tensor) -> Tensor:
        features: Tensor = self.stem(centred(pictures))
        for layer in self.down:
            features = layer(features.relu())
        for layer in self.blocks:
            features = features + layer(features.relu())
        return features.permute(0, 2, 3, 1)


class UNet(nn.Module):
    """(b, inputs, size, size) to (b, outputs, size, size). An MLP at the bottom sees all of it."""

    def __init__(self, inputs: int, width: int, outputs: int, size: int) -> None:
        super().__init__()
        self.size, levels = size, max(math.ceil(math.log2(size / 6)), 2)
        self.down = nn.ModuleList([convolution(inputs, width, stride=2, kernel=5)])
        self.down.extend(convolution(width, width, stride=2) for _ in range(levels - 1))
        self.sides = [halved(size, level + 1) for level in range(levels)]
        bottom = width * self.sides[-1] ** 2
        self.middle = nn.Sequential(
            nn.Linear(bottom, 4 * width), nn.ReLU(), nn.Linear(4 * width, bottom)
        )
        self.up = nn.ModuleList(convolution(width, width) for _ in range(levels))
        self.out = nn.Conv2d(width, 4 * outputs, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        features, skips = centred(pictures), []
        for layer in self.down:
            features = layer(features).relu()
            skips.append(features)
        features = self.middle(features.flatten(1)).reshape(features.shape)
        for layer, skip, side in zip(self.up, skips[::-1], self.sides[::-1], strict=True):
            features = layer(skip + functional.interpolate(features, (side, side))).relu()
        planes = functional.pixel_shuffle(self.out(features), 2)
        return planes[..., : self.size, : self.size].float().contiguous()
