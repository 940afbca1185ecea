"""Questions in words about a scene graph, whose nodes are the Reasoner's objects."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.reasoner import HEADS, Reasoner
from ocl_ros.networks.slot_attention import mlp

_OBJECT, _WIDTH, _ROUNDS = 64, 32, 3
_WORD, _STATE, _PHRASES = 24, 32, 8
_SIDES = 5  # right, behind, left, in front, and the object itself


class SceneSolver(nn.Module):
    """An LSTM deals the question's words into phrases, and each object is scored against each.

    The early rounds find the sets of objects that the question describes, and the last answers from
    the last HEADS of them. A pair is told which way the second lies, and which attributes they share.
    """

    def __init__(
        self, words: int, values: Sequence[int], sets: int, answers: int, *, pairwise: bool
    ) -> None:
        """`values` counts those of each attribute."""
        super().__init__()
        self.values = list(values)
        self.words = nn.Embedding(words, _WORD)
        self.lstm = nn.LSTM(_WORD, _STATE, batch_first=True, bidirectional=True)
        self.deal = nn.Linear(2 * _STATE, _PHRASES)
        self.wanted = nn.Embedding(words, sum(values))
        nn.init.normal_(self.wanted.weight, std=0.3)
        self.question = nn.Linear(_PHRASES * _WORD + 2 * _STATE, _OBJECT)
        self.objects = nn.Linear(sum(values) + _PHRASES, _OBJECT)
        self.asked = nn.Linear(_OBJECT, _OBJECT, bias=False)
        pair = _SIDES + len(values)
        self.reasoner = Reasoner(
            _OBJECT, _OBJECT, answers, pair=pair, width=_WIDTH, rounds=_ROUNDS, pairwise=pairwise
        )
        self.sets = mlp(_OBJECT, _OBJECT, sets)
        self.chosen = nn.Linear(sum(values) + HEADS, _OBJECT)

    def forward(self, attributes: Tensor, places: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of the answers (b, a), and of each object's being in each set (b, n, sets).

        Attributes (b, n, v) are one-hot, and all 0 for no object. Words (b, t) end in 0s.
        """
        present, attributes = attributes.any(-1), attributes.float()
        question, wanted = self.read(words.long())
        objects = self.objects(torch.cat([attributes, 2 * attributes @ wanted.mT], -1))
        objects = objects + 0.25 * self.asked(question)[:, None]
        given = question, self.pairs(attributes, places), present
        sets = self.sets(self.reasoner.think(objects, *given))
        chosen = sets[..., -HEADS:]
        objects = self.chosen(torch.cat([attributes, 2 * chosen.sigmoid()], -1))
        return self.reasoner.answer(self.reasoner.hear(objects, *given), present, chosen.mT), sets

    def read(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """The question (b, d), and how much each phrase wants each value (b, phrases, v)."""
        said, embedded = (words > 0)[..., None], self.words(words)
        states = self.lstm(embedded)[0]
        dealt = ((4 * self.deal(states)).sigmoid() * said).mT
        phrases, gist = (dealt @ embedded).flatten(1) / 2, (states * said).amax(1)
        question = self.question(torch.cat([phrases, gist], -1))
        return functional.layer_norm(question, (_OBJECT,)), dealt @ self.wanted(words)

    def pairs(self, attributes: Tensor, places: Tensor) -> Tensor:
        offsets = places[:, None] - places[:, :, None]
        alike = torch.stack([each @ each.mT for each in attributes.split(self.values, -1)], -1)
        itself = (offsets == 0).all(-1, keepdim=True)
        return 2 * torch.cat([offsets > 0, offsets < 0, itself, alike], -1)
