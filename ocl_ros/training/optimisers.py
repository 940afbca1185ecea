"""Muon for the hidden matrices, since it needs far fewer steps; AdamW for the rest."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_QUINTIC, _ROUNDS = (3.4445, -4.7750, 2.0315), 5  # of Newton-Schulz (Jordan et al., 2024)


class Muon(torch.optim.Optimizer):
    """Unlike torch's, it takes convolutions, can be recorded in a CUDA graph, and is quick without bf16."""

    def __init__(
        self, matrices: Sequence[Tensor], rate: Tensor, decay: float, dtype: torch.dtype
    ) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": each} for each in by_shape.values()], {})
        self._rate, self._decay, self._dtype = rate, decay, dtype
        for matrix in matrices:
            self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            if not (matrices := [each for each in group["params"] if each.grad is not None]):
                continue
            gradients = [each.grad for each in matrices]
            momenta = [self.state[each]["momentum_buffer"] for each in matrices]
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            ahead = torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM))
            update = _orthogonal(ahead.flatten(2).to(self._dtype)).float()
            # At this size, an update has the root mean square of AdamW's.
            update = update * (self._rate * 0.2 * math.sqrt(max(update.shape[1:])))
            torch._foreach_mul_(matrices, 1 - self._rate * self._decay)
            torch._foreach_sub_(matrices, update.reshape(ahead.shape).unbind())


def _orthogonal(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    a, b, c = _QUINTIC
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = matrices @ matrices.mT
        mix = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, mix, matrices, beta=a)
    return matrices


def optimisers_for(
    network: nn.Module, rate: Tensor, *, decay: float, hidden: int, dtype: torch.dtype
) -> list[torch.optim.Optimizer]:
    """They read `rate` anew at each step. A matrix is hidden if both its sides are at least `hidden`."""
    groups: dict[bool, list[Tensor]] = {True: [], False: []}
    for each in (parameter for parameter in network.parameters() if parameter.requires_grad):
        groups[each.dim() in (2, 4) and min(each.flatten(1).shape) >= hidden].append(each)
    adam = torch.optim.AdamW(
        groups[False], rate, (0.9, 0.98), weight_decay=0.01, fused=True, capturable=rate.is_cuda
    )
    return [Muon(groups[True], rate, decay, dtype), adam] if groups[True] else [adam]
