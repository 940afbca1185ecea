"""Sort-of-CLEVR: six squares and discs, one of each colour, and six questions about each."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

SIDE, RADIUS = 75, 5  # pixels
COLOURS = ((255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 156, 0), (128, 128, 128), (255, 255, 0))
PLAIN = ("shape", "on the left", "at the top")
RELATIONAL = ("shape of the nearest", "shape of the farthest", "count of the same shape")
KINDS = PLAIN + RELATIONAL
ANSWERS = ("no", "yes", "disc", "square", "1", "2", "3", "4", "5", "6")
_SHAPE, _COUNT = ANSWERS.index("disc"), ANSWERS.index("1") - 1


@dataclass(frozen=True)
class Boards:
    centres: np.ndarray  # (b, colours, 2) x and y, in whole pixels
    square: np.ndarray  # (b, colours) bool

    @classmethod
    def random(cls, rng: np.random.Generator, count: int) -> Boards:
        centres = np.zeros((count, len(COLOURS), 2), int)
        for index in range(len(COLOURS)):
            crowded = np.ones(count, bool)
            while crowded.any():
                centres[crowded, index] = rng.integers(RADIUS, SIDE - RADIUS, (crowded.sum(), 2))
                gaps = np.linalg.norm(centres[:, :index] - centres[:, index, None], axis=-1)
                crowded = (gaps < 2 * RADIUS).any(1)
        return cls(centres, rng.random(centres.shape[:2]) < 0.5)

    def answers(self) -> np.ndarray:
        """(b, colours, kinds) indices into ANSWERS. A tie in distance goes to the first colour."""
        gaps = np.linalg.norm(self.centres[:, :, None] - self.centres[:, None], axis=-1)
        nearest, farthest = np.where(gaps > 0, gaps, np.inf).argmin(-1), gaps.argmax(-1)
        return np.stack(
            [
                _SHAPE + self.square,
                self.centres[..., 0] < SIDE / 2,
                self.centres[..., 1] < SIDE / 2,
                _SHAPE + np.take_along_axis(self.square, nearest, 1),
                _SHAPE + np.take_along_axis(self.square, farthest, 1),
                _COUNT + (self.square[:, :, None] == self.square[:, None]).sum(-1),
            ],
            -1,
        )


def paint(centres: Tensor, square: Tensor) -> Tensor:
    """Boards as (b, 3, SIDE, SIDE) pictures from 0 to 1, on the device that they are on."""
    gaps = (torch.arange(SIDE, device=centres.device) - centres[..., None]).float()
    across, down = (
        torch.where(square[..., None, None], SIDE * (gaps.abs() > RADIUS), gaps**2)
        .to(torch.int16)
        .unbind(2)
    )
    inside = across[:, :, None] + down[..., None] <= RADIUS * (RADIUS + 1)
    layers = torch.arange(1, len(COLOURS) + 1, dtype=torch.uint8, device=centres.device)
    top = (inside * layers[:, None, None]).amax(1)
    return functional.embedding(top.int(), _palette(centres.device)).permute(0, 3, 1, 2)


@cache
def _palette(device: torch.device) -> Tensor:
    return torch.tensor([(255, 255, 255), *COLOURS], device=device) / 255
