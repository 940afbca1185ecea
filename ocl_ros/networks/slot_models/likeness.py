"""How like each pixel is to one that a network points at, after GENESIS-V2 (Engelcke et al., 2021).

Convolutions take very many steps to learn this comparison by themselves.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from ocl_ros.networks.slot_models.places import axis

_CHANNELS = 6
_GAIN = 8.0
_SAME = 4.0  # the squared distance at which two pixels are as likely alike as not


class Likeness(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        mixing = nn.init.orthogonal_(torch.empty(_CHANNELS, 8))
        self.mixing = nn.Parameter(mixing * torch.tensor([1.0] * 3 + [0.3] * 3 + [0.1] * 2))

    def forward(self, pictures: Tensor, size: int) -> Tensor:
        """(b, channels, size, size): a learned mix of each pixel's colour, hue and position."""
        hues = pictures / (pictures.sum(1, keepdim=True) + 0.1)
        places, blank = axis(size, pictures), torch.zeros_like(pictures[:, :1])
        inputs = torch.cat([pictures, hues, blank + places, blank + places[:, None]], 1)
        with torch.autocast(pictures.device.type, enabled=False):
            return (_GAIN * self.mixing @ inputs.flatten(2)).reshape(-1, _CHANNELS, size, size)


def alike(embedded: Tensor, pointing: Tensor, log_scope: Tensor) -> Tensor:
    """(b, n, size, size) logits, given n maps of logits for where in the scope to look.

    Pointing at two things means neither's colour, so a second round moves to the nearer one.
    """
    pixels = embedded.flatten(2)
    # The scope is cubed, or the crumbs that a large mask leaves would outweigh a small thing.
    flat = (pointing + 3 * log_scope).flatten(2)
    logits = torch.zeros_like(flat)
    with torch.autocast(pixels.device.type, enabled=False):
        for _ in range(2):
            chosen = (flat + logits).softmax(-1) @ pixels.transpose(1, 2)
            own, others = chosen.square().sum(2, keepdim=True), pixels.square().sum(1, keepdim=True)
            logits = 2 * chosen @ pixels + (_SAME - own) - others
    return logits.reshape(*pointing.shape[:2], *embedded.shape[2:])


def unusual(embedded: Tensor) -> Tensor:
    """(b, 1, size, size) logits for pointing at what stands out from the picture's mean."""
    apart = (embedded - embedded.mean((2, 3), keepdim=True)).square().sum(1, keepdim=True)
    return 6 * ((apart - _SAME) / 2).sigmoid()
