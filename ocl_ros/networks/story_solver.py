"""Questions about a story, whose sentences are the Reasoner's objects."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from ocl_ros.networks.reasoner import Reasoner
from ocl_ros.networks.slot_attention import mlp

_OBJECT, _WIDTH, _ROUNDS = 64, 48, 3
_ORDER = 4  # features of a pair: which came first, just before, just after, and how far apart


class StorySolver(nn.Module):
    """A pair is told the order of its sentences, and which words of each the other has too.

    Each word of an answer is either named by f or pointed to in the story.
    """

    def __init__(self, words: int, length: int, answer: int, *, pairwise: bool) -> None:
        """A sentence has at most `length` words, and an answer `answer`."""
        super().__init__()
        self.words = nn.Embedding(words, _OBJECT)
        nn.init.normal_(self.words.weight, std=0.4)
        self.point, self.wanted = nn.Linear(_WIDTH, answer * length), nn.Linear(_OBJECT, _OBJECT)
        self.order = nn.Parameter(0.7 + 0.7 * torch.randn(length, _OBJECT))
        self.tags = nn.Linear(2 * length + 1, _OBJECT)
        self.sentence = mlp(_OBJECT, 2 * _OBJECT, _OBJECT)
        outputs, pair = answer * words, 2 * length + _ORDER
        self.reasoner = Reasoner(
            _OBJECT, _OBJECT, outputs, pair=pair, width=_WIDTH, rounds=_ROUNDS, pairwise=pairwise
        )

    def forward(self, stories: Tensor) -> Tensor:
        """Words (b, 1 + n, length) to the log chances of each word of the answer (b, answer, words).

        The question comes first, and then the latest sentence. Word 0 is no word.
        """
        said, embedded, shared = stories > 0, self.words(stories), self.shared(stories)
        age = torch.arange(stories.shape[1], device=stories.device).float()
        tags = torch.cat([shared[:, 0], age.sqrt().expand(len(stories), -1)[..., None]], -1)
        lines = (embedded * self.order * said[..., None]).sum(2) + self.tags(tags)
        lines = lines + self.sentence(lines)
        gap = age[1:] - age[1:, None]
        order = torch.stack([2 * gap.sign(), 2.0 * (gap == 1), 2.0 * (gap == -1), gap / 4], -1)
        pair = torch.cat([shared[:, 1:, 1:], order.expand(len(stories), -1, -1, -1)], -1)
        question, present = lines[:, 0], said[:, 1:, 0]
        given = question, pair, present
        heard = self.reasoner.hear(self.reasoner.think(lines[:, 1:], *given), *given)
        named = self.reasoner.answer(heard, present).unflatten(-1, (-1, self.words.num_embeddings))
        pointed = self.point(heard).unflatten(-1, (named.shape[1], -1)).transpose(1, 2).flatten(2)
        fitting = self.wanted(question)[:, None] @ embedded[:, 1:].flatten(1, 2).mT
        return _mixed(named, 3 * pointed + fitting / 2, stories[:, None, 1:].flatten(2))

    def shared(self, stories: Tensor) -> Tensor:
        """(b, i, j, 2 * length): which words of line i are in line j, and then the reverse."""
        count, lines, _ = stories.shape
        said = stories.mT > 0
        has = said.new_zeros(count, self.words.num_embeddings, lines).scatter(1, stories.mT, said)
        found = has[torch.arange(count, device=has.device)[:, None, None], stories].mT
        return 2.0 * torch.cat([found, found.transpose(1, 2)], -1)


def _mixed(named: Tensor, pointed: Tensor, words: Tensor) -> Tensor:
    """One softmax over the vocabulary and the story's `words`, summed by word."""
    chances = torch.cat([named, pointed - 1e4 * (words == 0)], -1).softmax(-1)
    of_named, of_pointed = chances.split([named.shape[-1], pointed.shape[-1]], -1)
    return (of_named.scatter_add(-1, words.expand_as(pointed), of_pointed) + 1e-12).log()
