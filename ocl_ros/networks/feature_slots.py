"""Slot Attention that reconstructs the backbone's features (Seitzer et al., 2023), from seeds."""

from __future__ import annotations

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.backbone import WIDTH as BLOCK
from ocl_ros.networks.boxes import cell_centres
from ocl_ros.networks.slot_attention import SlotAttention, mlp
from ocl_ros.networks.weight_files import load_weights, save_weights
from ocl_ros.values.weights import FEATURE_SLOTS, GROUPS, TOKEN, read_metadata

_WIDTH, _ITERATIONS = 64, 2
_TERMS = 6  # of a quadratic in x and y
_DECISIVE = 0.05  # the weight of the attention's entropy


class FeatureSlots(nn.Module):
    """`tokens` are (b, rows, columns, TOKEN), and `groups` (b, rows, columns, 1) their seeds, from 1."""

    axes: Tensor  # these two make tokens of features, before the network runs
    origin: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("axes", torch.zeros(2 * BLOCK, TOKEN))
        self.register_buffer("origin", torch.zeros(TOKEN))
        self.narrow, self.mix = nn.Linear(TOKEN, _WIDTH), mlp(_WIDTH, 2 * _WIDTH, _WIDTH)
        self.slot_attention = SlotAttention(_WIDTH)
        self.nearness = nn.Parameter(torch.tensor(2.0))  # its logarithm
        self.terms = mlp(_WIDTH, 2 * _WIDTH, _TERMS * _WIDTH)
        self.widen, self.refine = nn.Linear(_WIDTH, TOKEN), mlp(_WIDTH, 2 * _WIDTH, TOKEN)

    def forward(self, tokens: Tensor, groups: Tensor) -> tuple[Tensor, Tensor]:
        """Masks (b, GROUPS, rows, columns) that sum to 1, and latents (b, GROUPS, d)."""
        slots, attention, _ = self._bind(tokens, groups)
        return attention.exp().reshape(-1, GROUPS, tokens.shape[1], tokens.shape[2]), slots

    def reconstruct(self, tokens: Tensor, groups: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens again, and the log attention (b, GROUPS, n).

        A slot paints a quadratic in the position about itself, so that it can hold a thing whose
        parts differ. The slots are mixed before the MLP, which then runs once a patch.
        """
        slots, attention, offsets = self._bind(tokens, groups)
        x, y = (3 * offsets).unbind(2)
        terms = torch.stack([torch.ones_like(x), x, y, x * x, x * y, y * y], 2)
        weights = (attention.exp()[:, :, None] * terms).flatten(1, 2)
        mixed = weights.mT @ self.terms(slots).reshape(len(slots), -1, _WIDTH)
        return (self.widen(mixed) + self.refine(mixed)).reshape(tokens.shape), attention

    def losses(self, tokens: Tensor, groups: Tensor) -> dict[str, Tensor]:
        painted, attention = self.reconstruct(tokens, groups)
        return {
            "reconstruction": functional.mse_loss(painted, tokens),
            "entropy": -_DECISIVE * (attention.exp() * attention).sum(1).mean(),
        }

    def _bind(self, tokens: Tensor, groups: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The slots, their log attention, and each patch's offset from each, (b, GROUPS, 2, n)."""
        places = cell_centres(tokens.shape[1], tokens.shape[2], tokens.device)
        places = places / (places[-1, 0] * places[-1, 1]).sqrt()
        inputs = self.narrow(tokens.flatten(1, 2))
        inputs = inputs + self.mix(inputs)
        keys, values = self.slot_attention.read(inputs)
        numbers = torch.arange(1, GROUPS + 1, device=groups.device)
        shares = (groups.flatten(1).long()[:, None] == numbers[:, None]).float()
        unseeded = 1e3 * (1 - shares.amax(-1, keepdim=True))
        slots = _means(shares, inputs)
        for iteration in range(_ITERATIONS + 1):
            offsets = places.transpose(0, 1) - _means(shares, places)[..., None]
            prior = -unseeded - self.nearness.exp() * offsets.square().sum(2)
            attention = self.slot_attention.compete(slots, keys, prior)
            if iteration < _ITERATIONS:
                shares = attention.exp()
                slots = self.slot_attention.update(slots, shares, values)
        return slots, attention, offsets

    def save(self, path: Path) -> None:
        save_weights(self, path, FEATURE_SLOTS)

    @classmethod
    def load(cls, path: Path) -> FeatureSlots:
        read_metadata(path, FEATURE_SLOTS)
        model = cls()
        load_weights(model, path)
        return model.eval()


def _means(shares: Tensor, inputs: Tensor) -> Tensor:
    return shares @ inputs / (shares.sum(-1, keepdim=True) + 1e-3)
