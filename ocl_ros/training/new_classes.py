"""A trained head learns a user's classes from their boxes.

Only the weights that score the new labels learn. A few photos would else wear away the built-in ones.
"""

from __future__ import annotations

import json
import timeit
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from ocl_ros.networks.head import Head
from ocl_ros.perception.runtimes import cores_for, open_backbone
from ocl_ros.training.budget import Budget, train_within
from ocl_ros.training.coco_files import Record, write_coco
from ocl_ros.training.coco_folders import labels_of, sized
from ocl_ros.training.feature_cache import Batch, cache_views
from ocl_ros.training.head import draw_batch
from ocl_ros.training.losses import head_losses
from ocl_ros.training.site_photos import Say, readable
from ocl_ros.training.trainer import Course, Schedule
from ocl_ros.values.configs import PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import replacing
from ocl_ros.views.slot_sheets import heat_tiles, tiled

_CACHING = 0.4  # of the budget
_MOST_VIEWS, _VIEWS_A_PHOTO = 6000, 8  # a view is 0.5 MB on disk
_BATCH, _RATE = 4, 8e-3


def add_classes(
    images: Sequence[Record], out: Path, start: Path, budget: Budget, device: str, say: Say
) -> int:
    """If there is no time for all the `images`, the first are used."""
    head = Head.load(start)
    new = [label for label in labels_of(images) if label not in head.card.labels]
    if not new:
        raise InputError("the model has all these classes; `ocl train head --start` trains them on")
    say(f"New classes: {', '.join(new)}.")
    head = head.with_labels(new).requires_grad_(False).to(device)
    sets = _plan(images, new, budget, say)
    views = cache_views(sets, budget.folder / "views", hold_out=False, card=head.card)
    buckets, rows = list(views.train.values()), slice(-1 - len(new), -1)
    say(f"Learning from {sum(map(len, buckets))} views, on {device}.")

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        parts = head_losses(head, draw_batch(buckets, _BATCH, rng, torch.device(device)))
        return {name: parts[name] for name in ("seed_label", "slot_label")}

    def sheet() -> np.ndarray:
        """A row a view: itself, and where the new classes are seen in it."""
        batch = Batch.load(buckets[0][:8], torch.device(device))
        heat = head.propose(batch.features.float()).logits[..., rows].amax(-1).sigmoid()
        grids = heat.reshape(batch.features.shape[:3]).cpu().numpy()
        rgb = batch.guide.flip(-1).cpu().numpy()
        return tiled(np.stack([rgb, heat_tiles(grids, rgb)], 1))

    outputs = list(product((head.propose.label, head.correct[1]), ("weight", "bias")))
    for layer, name in outputs:
        parametrize.register_parametrization(layer, name, _NewRows(getattr(layer, name)[rows]))
    schedule = Schedule(1, _RATE, ramp=20, hidden=10**6)  # AdamW, however many the rows are
    course = Course(head, losses, schedule, budget.checkpoint, board=budget.board, picture=sheet)
    steps = train_within(course, budget)
    for layer, name in outputs:
        parametrize.remove_parametrizations(layer, name)
    head.cpu().save(out)
    return steps


def _plan(images: Sequence[Record], new: list[str], budget: Budget, say: Say) -> dict[Path, float]:
    """A file of the photos that there is time for, and the views to take of each. It is made once."""
    chosen, plan = budget.folder / "photos.json", budget.folder / "plan.json"
    if not plan.exists():
        affordable = int(np.clip(_CACHING * budget.left / _seconds_a_view(), 1, _MOST_VIEWS))
        by_path = {image["path"]: image for image in images}
        if affordable < len(by_path):
            say(f"There is time for {affordable} of the {len(by_path)} photos.")
        sound = zip(range(affordable), readable(list(by_path), say), strict=False)
        used = [sized(by_path[path], bgr) | {"complete": new} for _, (path, bgr) in sound]
        write_coco(chosen, used)
        with replacing(plan) as scratch:
            count = min(affordable / len(used), _VIEWS_A_PHOTO)
            scratch.write_text(json.dumps({"version": 1, "views": count}))
    return {chosen: float(json.loads(plan.read_bytes())["views"])}


def _seconds_a_view() -> float:
    backbone = open_backbone("cpu", threads=cores_for(PerceptionConfig()))
    encode = partial(backbone.encode, [np.zeros((480, 640, 3), np.uint8)], (18, 24))
    seconds = timeit.timeit(encode, setup=encode, number=3) / 3  # the first call also allocates
    return 1.3 * seconds  # with reading, warping and writing


class _NewRows(nn.Module):
    """Puts weights that learn in place of those just before a frozen layer's last row."""

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        self.rows = nn.Parameter(rows.clone())

    def forward(self, frozen: Tensor) -> Tensor:
        return torch.cat([frozen[: -1 - len(self.rows)], self.rows, frozen[-1:]])
