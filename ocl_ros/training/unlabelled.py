"""Learning slots from a user's photos alone: on their pixels, or on the backbone's features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from ocl_ros.networks.feature_slots import FeatureSlots
from ocl_ros.networks.slot_models.files import save_model
from ocl_ros.networks.slot_models.model import SlotModel
from ocl_ros.perception.grouping import Reduction
from ocl_ros.perception.runtimes import cores_for, open_backbone
from ocl_ros.training.budget import Arrays, Budget, train_within
from ocl_ros.training.site_photos import Say, until, usual_grid, views
from ocl_ros.training.slot_models import slot_course
from ocl_ros.training.trainer import Batch, Course, Schedule
from ocl_ros.values.configs import PerceptionConfig
from ocl_ros.values.slot_models import SlotModelConfig
from ocl_ros.values.weights import PATCH
from ocl_ros.views.slot_sheets import painted, tiled

_ENOUGH, _ENOUGH_TOKENS = 2000, 600  # views; fewer photos are made up to this with crops
_PIXEL_BYTES, _MOST_TOKENS = 500_000_000, 4000  # the most that is held: of pixels; views of tokens
_FITTED, _SHOWN = 256, 8  # views that the principal axes come from; views on the board
_BATCH = 8


def train_on_pixels(
    photos: Sequence[Path],
    out: Path,
    config: SlotModelConfig,
    budget: Budget,
    device: str,
    say: Say,
) -> int:
    """Returns the steps that it has had, as do the other ways to train."""

    def read() -> Arrays:
        size, most = (config.size, config.size), _PIXEL_BYTES // (3 * config.size**2)
        found = islice(views(photos, size, _ENOUGH, say), most)
        timely = zip(until(budget.until(0.25), _BATCH), found, strict=False)
        return {"pictures": np.stack([bgr[..., ::-1] for _, bgr in timely]).copy()}

    pictures = torch.from_numpy(budget.kept(read)["pictures"]).to(device)
    say(f"Learning from {len(pictures)} views, on {device}.")
    course = slot_course(
        config, pictures, 1, budget.checkpoint, batch=2 * _BATCH, board=budget.board
    )
    steps = train_within(course, budget)
    assert isinstance(course.network, SlotModel)
    save_model(course.network, out)
    return steps


def train_on_features(
    photos: Sequence[Path], out: Path, budget: Budget, device: str, say: Say
) -> int:
    kept = budget.kept(lambda: _describe(photos, budget, device, say))
    tokens, groups = (torch.from_numpy(kept[name]).to(device) for name in ("tokens", "groups"))
    say(f"Learning from {len(tokens)} views, on {device}.")
    torch.manual_seed(0)
    model = FeatureSlots().to(device)
    model.load_state_dict({n: torch.from_numpy(kept[n]) for n in ("axes", "origin")}, strict=False)

    def draw(rng: np.random.Generator, _: float) -> Batch:
        return (torch.from_numpy(rng.integers(len(tokens), size=_BATCH)),)

    def losses(drawn: Batch) -> dict[str, Tensor]:
        return model.losses(tokens[drawn[0]].float(), groups[drawn[0]])

    def sheet() -> np.ndarray:
        """A row a view: itself, its slots, its first three axes, and those as reconstructed."""
        shown, size = tokens[:_SHOWN].float(), kept["shown"].shape[2:0:-1]
        again, attention = model.reconstruct(shown, groups[:_SHOWN])
        ids = attention.argmax(1).reshape(shown.shape[:3]).cpu().numpy()
        axes = [(128 + 40 * each[..., :3]).clamp(0, 255).byte().cpu() for each in (shown, again)]
        small = zip(painted(ids), *(each.numpy() for each in axes), strict=True)
        large = [
            [cv2.resize(t, size, interpolation=cv2.INTER_NEAREST) for t in row] for row in small
        ]
        return tiled(np.concatenate([kept["shown"][:, None], large], 1))

    schedule = Schedule(1, 4e-3, 0.01, hidden=32, clip=1.0)
    course = Course(
        model,
        losses,
        schedule,
        budget.checkpoint,
        draw,
        board=budget.board,
        picture=sheet,
        bf16=False,
    )
    steps = train_within(course, budget)
    model.save(out)
    return steps


def _describe(photos: Sequence[Path], budget: Budget, device: str, say: Say) -> Arrays:
    """The tokens and seeds of as many views as there is time for, and the axes that they lie along."""
    backbone = open_backbone(device, threads=cores_for(PerceptionConfig()))
    grid, shown = usual_grid(photos), []

    def described() -> Iterator[np.ndarray]:
        size = grid[1] * PATCH, grid[0] * PATCH
        found = islice(views(photos, size, _ENOUGH_TOKENS, say), _MOST_TOKENS)
        for number, bgr in zip(until(budget.until(0.6), 2), found, strict=False):
            patches = backbone.patches(backbone.encode([bgr], grid)[0])
            if number < _SHOWN:
                shown.append(patches.guide[..., ::-1])
            yield patches.features

    rest = described()
    first = [features.astype(np.float16) for features in islice(rest, _FITTED)]
    patches = [each.reshape(-1, each.shape[-1])[n % 7 :: 7] for n, each in enumerate(first)]
    reduce, tokens, groups = Reduction.fit(np.vstack(patches).astype(np.float32)), [], []
    for features in chain(first, rest):
        own, seeds = reduce(features.astype(np.float32, copy=False))
        tokens.append(own.astype(np.float16))
        groups.append(seeds)
    lists = {"tokens": tokens, "groups": groups, "shown": shown}
    return asdict(reduce) | {name: np.stack(each).copy() for name, each in lists.items()}
