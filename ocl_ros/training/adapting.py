"""A head adapts to a site with no labels: it learns to see in a spoiled picture what the good one showed.

It matches its own soft answers at every patch. Hard labels would teach it that its faint finds are wrong.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ocl_ros.networks.boxes import sides
from ocl_ros.networks.head import Head
from ocl_ros.networks.seeds import Proposals
from ocl_ros.perception.runtimes import cores_for, open_backbone
from ocl_ros.training.augment import brighten, spoil
from ocl_ros.training.budget import Arrays, Budget, train_within
from ocl_ros.training.feature_cache import CODE_VALUES, codes_of
from ocl_ros.training.site_photos import Say, until, usual_grid, views
from ocl_ros.training.trainer import Batch, Course, Schedule
from ocl_ros.values.configs import PerceptionConfig
from ocl_ros.values.weights import PATCH
from ocl_ros.views.slot_sheets import heat_tiles, tiled

_SPOILED, _MOST = 3, 500  # copies of each view; views, which with their copies are 2 MB each
_BATCH, _RATE, _SHOWN = 4, 4e-4, 8
_ELSEWHERE = 0.05  # the say of a patch that shows no thing, in matching the tokens


def adapt_head(
    photos: Sequence[Path], out: Path, start: Path, budget: Budget, device: str, say: Say
) -> int:
    """Only the part that proposes seeds learns; the slots then read the tokens that they always have."""
    kept = budget.kept(lambda: _describe(photos, budget, device, say))
    codes, values = torch.from_numpy(kept["codes"]).to(device), CODE_VALUES.to(device)
    say(f"Learning from {len(codes)} views, each with {_SPOILED} spoiled copies, on {device}.")
    head, teacher = Head.load(start).to(device), Head.load(start).propose.to(device)
    teacher.requires_grad_(False)

    def draw(rng: np.random.Generator, _: float) -> Batch:
        return tuple(torch.from_numpy(rng.integers(n, size=_BATCH)) for n in codes.shape[:2])

    def answers(view: Tensor, copy: Tensor) -> tuple[Proposals, Proposals]:
        return head.propose(values[codes[view, copy].int()]), teacher(values[codes[view, 0].int()])

    def sheet() -> np.ndarray:
        """A row a spoiled view: itself, where things are seen in it, and where in the good one."""
        shown, view = kept["shown"], torch.arange(len(kept["shown"]), device=device)
        tiles = [shown]
        for each in answers(view, torch.ones_like(view)):
            heat = each.logits.amax(-1).sigmoid().reshape(-1, *codes.shape[2:4])
            tiles.append(heat_tiles(heat.cpu().numpy(), shown))
        return tiled(np.stack(tiles, 1))

    # AdamW alone: Muon would move every direction of the weights as far.
    schedule = Schedule(1, _RATE, ramp=20, hidden=10**6)
    course = Course(
        head.propose, lambda drawn: _differences(*answers(*drawn)), schedule, budget.checkpoint,
        draw, board=budget.board, picture=sheet,
    )  # fmt: skip
    steps = train_within(course, budget)
    head.cpu().save(out)
    return steps


def _differences(own: Proposals, wanted: Proposals) -> dict[str, Tensor]:
    chances = wanted.logits.sigmoid()
    things = chances.amax(-1)
    entropy, least = (
        functional.binary_cross_entropy_with_logits(logits, chances, reduction="sum")
        for logits in (own.logits, wanted.logits)
    )
    slip = (own.boxes - wanted.boxes).abs() / (sides(wanted.boxes).repeat(1, 1, 2) + 1)
    drift = (own.tokens - wanted.tokens).float().square().mean(-1)
    parts = {
        "tokens": (drift * (things + _ELSEWHERE)).sum(),
        "labels": entropy - least,
        "boxes": 2 * (slip.mean(-1) * things).sum(),
    }
    return {name: part / (things.sum() + 1) for name, part in parts.items()}


def _describe(photos: Sequence[Path], budget: Budget, device: str, say: Say) -> Arrays:
    """(views, 1 + copies, rows, columns, f) codes: of each view at its best, and then spoiled."""
    backbone = open_backbone(device, threads=cores_for(PerceptionConfig()))
    grid, rng, codes, shown = usual_grid(photos), np.random.default_rng(0), [], []
    found = islice(views(photos, (grid[1] * PATCH, grid[0] * PATCH), _MOST, say), _MOST)
    for number, bgr in zip(until(budget.until(0.6)), found, strict=False):
        pictures = [brighten(bgr), *(spoil(bgr, rng) for _ in range(_SPOILED))]
        patches = [backbone.patches(each) for each in backbone.encode(pictures, grid)]
        codes.append([codes_of(each.features) for each in patches])
        if number < _SHOWN:
            shown.append(patches[1].guide[..., ::-1])
    return {"codes": np.array(codes), "shown": np.array(shown)}
