"""Questions about a picture: its CNN cells, or slots made of them, are the Reasoner's objects."""

from __future__ import annotations

from itertools import pairwise as neighbours

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.reasoner import Reasoner
from ocl_ros.networks.slot_attention import SlotAttention

_OBJECT, _WIDTH = 48, 32
_REACH = 2  # places run from minus this to this


class PictureSolver(nn.Module):
    """With `slots`, the CNN stops a layer early, and they compete for its finer cells.

    A cell learns where in it the thing that it sees lies, and a slot lies amid the cells that it
    won. A pair is told the distance between the two.
    """

    def __init__(
        self, kinds: int, colours: int, answers: int, *, slots: int, pairwise: bool
    ) -> None:
        super().__init__()
        self.kinds, self.cnn = kinds, nn.Sequential()
        for inputs, outputs in neighbours([3, 16, 32] + [_OBJECT] * (1 if slots else 2)):
            convolution = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1, bias=False)
            self.cnn.extend([convolution, nn.BatchNorm2d(outputs), nn.ReLU()])
        self.shift, self.place = nn.Linear(_OBJECT, 2), nn.Linear(2, _OBJECT)
        self.focus = nn.Sequential(nn.LayerNorm(_OBJECT), nn.Linear(_OBJECT, colours))
        self.slots = _Slots(slots) if slots else None
        self.reasoner = Reasoner(
            _OBJECT, kinds, answers, pair=1, width=_WIDTH, rounds=1, pairwise=pairwise
        )

    def forward(self, pictures: Tensor, kinds: Tensor, colours: Tensor) -> Tensor:
        """Pictures (b, 3, h, w), 0 to 1 on white, to logits of answers (b, k, c, a).

        Each kind of question (b, k) is asked of each colour (b, c). The kind goes to g and the
        colour weighs the sum, so that the colours share one pass over the pairs.
        """
        objects, places = self.objects(pictures)
        squares = (places[:, None] - places[:, :, None]).square().sum(-1, keepdim=True)
        present = torch.ones(objects.shape[1], dtype=torch.bool, device=objects.device)
        heard = self.reasoner.hear(
            (objects + 0.5 * self.place(places))[:, None, None],
            4.0 * functional.one_hot(kinds, self.kinds)[:, :, None],
            2 * ((squares[:, None, None] + 1e-3).sqrt() - _REACH),
            present,
        )
        focus = 2 * self.focus(objects).mT.take_along_dim(colours[..., None], 1)
        return self.reasoner.answer(heard, present, focus[:, None, :, None])

    def objects(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """What each object looks like (b, n, d), and its row and column (b, n, 2)."""
        grid = self.cnn(1 - pictures)
        cells = grid.flatten(2).mT
        axes = [torch.linspace(-_REACH, _REACH, n, device=grid.device) for n in grid.shape[2:]]
        places = torch.cartesian_prod(*axes) + 0.1 * self.shift(cells)
        if self.slots is None:
            return cells, places
        slots, shares = self.slots(cells)
        return slots, shares @ places


class _Slots(nn.Module):
    """A linear head proposes which slot owns each cell, and Slot Attention starts from that."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.attention, self.prior = SlotAttention(_OBJECT), nn.Linear(_OBJECT, count)
        self.seeds = nn.Parameter(0.1 * torch.randn(count, _OBJECT))
        nn.init.constant_(self.prior.bias[:1], 3)  # the first slot starts out with the background

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """The slots (b, k, d), and the share that each cell has in each (b, k, n)."""
        seeds, prior = self.seeds.expand(len(cells), -1, -1), self.prior(cells).mT
        slots, attention = self.attention(*self.attention.read(cells), seeds, prior, 1)
        return slots, attention.softmax(-1)
