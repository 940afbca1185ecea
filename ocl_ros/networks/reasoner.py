"""Answers a question about a set of objects, in one or more rounds of the Relation Network."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.relation_network import RelationNetwork

HEADS = 3
_SHARPNESS = 4  # a softmax that starts nearly flat is slow to learn to pick one term
_SUM = 0.25  # brings a plain sum of ten or twenty terms near the size of a weighted mean


class Reasoner(nn.Module):
    """Without `pairwise` it is the control, in which j is only ever i.

    Objects are (..., n, d), the question (..., q), what each pair is told (..., n, n, p), and which
    objects are there (..., n). Leading axes broadcast, so that many questions can share their objects.
    """

    def __init__(
        self,
        objects: int,
        question: int,
        answers: int,
        *,
        pair: int,
        width: int,
        rounds: int,
        pairwise: bool,
    ) -> None:
        super().__init__()
        pair = pair if pairwise else 0
        self.early = nn.ModuleList(
            _Round(objects, question, objects, width, pair) for _ in range(rounds - 1)
        )
        self.last, self.total = _Round(objects, question, answers, width, pair), _WeightedSum(width)

    def think(self, objects: Tensor, question: Tensor, pair: Tensor, present: Tensor) -> Tensor:
        """Each round but the last adds f(sum over j of g(o_i, o_j, q)) to object i."""
        for step in cast("Iterable[_Round]", self.early):
            objects = objects + step.network.f(step(objects, question, pair, present))
        return objects

    def hear(self, objects: Tensor, question: Tensor, pair: Tensor, present: Tensor) -> Tensor:
        """The last round's sum over j of g(o_i, o_j, q): (..., n, width)."""
        return self.last(objects, question, pair, present).relu()

    def answer(self, heard: Tensor, present: Tensor, focus: Tensor | float = 0) -> Tensor:
        """f of the sum over i. `focus` (..., HEADS, n) adds to the logits that weigh i."""
        return self.last.network.f(self.total(heard, present, focus))


class _Round(nn.Module):
    def __init__(self, objects: int, question: int, outputs: int, width: int, pair: int) -> None:
        super().__init__()
        self.network = RelationNetwork(objects, question, outputs, width=width, depth=2, pair=pair)
        self.own, self.asked = nn.Linear(objects, width), nn.Linear(question, width, bias=False)
        self.total = _WeightedSum(width)

    def forward(self, objects: Tensor, question: Tensor, pair: Tensor, present: Tensor) -> Tensor:
        """What each object hears from all of them, added to what it knows: (..., n, width)."""
        seen, question = functional.layer_norm(objects, objects.shape[-1:]), question.unsqueeze(-2)
        axis = -2 if self.network.pair is None else -3
        relations = self.network.relate(
            seen.unsqueeze(-2), seen.unsqueeze(axis), question.unsqueeze(-2), pair
        )
        heard = self.total(relations, present.unsqueeze(axis + 1))
        return heard + self.own(seen) + self.asked(question)


class _WeightedSum(nn.Module):
    """The plain sum, which can count, mixed with softmax-weighted ones, which can pick the nearest."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weigh = nn.Linear(width, HEADS, bias=False)
        self.mix = nn.Linear((HEADS + 1) * width, width)

    def forward(self, terms: Tensor, present: Tensor, focus: Tensor | float = 0) -> Tensor:
        """Terms (..., n, d) and which are there (..., n), to (..., d)."""
        there = present.unsqueeze(-2)
        logits = torch.add(focus - 1e4 * ~there, self.weigh(terms).mT, alpha=_SHARPNESS)
        plain = (_SUM * there).expand_as(logits[..., :1, :])
        return self.mix((torch.cat([logits.softmax(-1), plain], -2) @ terms).flatten(-2))
