"""Where slots start: every patch proposes a label and a box, and the best distinct ones are kept."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ocl_ros.networks.backbone import FEATURES
from ocl_ros.networks.boxes import cell_centres, iou, take
from ocl_ros.networks.slot_attention import mlp

SEEDS = 48
_CANDIDATES = 160
_SAME_THING = 0.65  # IoU


class Proposals(NamedTuple):
    tokens: Tensor  # (b, n, d)
    logits: Tensor  # (b, n, labels)
    boxes: Tensor  # (b, n, 4) in patches


class Mixer(nn.Module):
    """A ConvNeXt block: nearly all of its work is in matrix products, which int8 speeds up."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # Two 3x3 kernels train four times as fast on a CPU as one 5x5.
        self.spread = nn.Sequential(
            *(nn.Conv2d(width, width, 3, 1, 1, groups=width) for _ in (0, 1))
        )
        self.mlp = mlp(width, 3 * width, width)

    def forward(self, grid: Tensor) -> Tensor:
        spread = self.spread(grid.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return grid + self.mlp(grid + spread)


class Proposer(nn.Module):
    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(FEATURES, width)
        self.mixers = nn.Sequential(*(Mixer(width) for _ in range(4)), nn.LayerNorm(width))
        self.label = nn.Linear(width, labels)
        self.box = nn.Linear(width, 4)
        nn.init.constant_(self.label.bias, -5.0)
        nn.init.zeros_(self.box.weight)
        nn.init.ones_(self.box.bias)

    def forward(self, features: Tensor) -> Proposals:
        tokens = self.mixers(self.narrow(features)).flatten(1, 2)
        places = cell_centres(features.shape[1], features.shape[2], features.device)
        # A reach down to -0.5 lets a patch describe a thing that misses its centre.
        reach = self.box(tokens).float().clamp(max=5).exp() - 0.5
        boxes = torch.cat([places - reach[..., :2], places + reach[..., 2:]], -1)
        return Proposals(tokens, self.label(tokens).float(), boxes)


def choose_seeds(proposals: Proposals, hints: Tensor) -> Tensor:
    """The patches (b, SEEDS) to start from. The one that best fits each hint box is among them.

    A hint decides only where a slot looks: what the slot then reports comes from the image.
    """
    scores, patches = proposals.logits.amax(-1).sigmoid().topk(_CANDIDATES)
    boxes = take(proposals.boxes, patches)
    repeats = iou(boxes[:, :, None], boxes[:, None]).triu(1).amax(1) > _SAME_THING
    fit = iou(hints[:, :, None], boxes[:, None]) * ~repeats[:, None]
    hinted = ((fit >= fit.amax(2, keepdim=True).clamp(min=0.4)).float()).amax(1)
    return patches.gather(1, (scores + hinted - repeats.float()).topk(SEEDS).indices)
