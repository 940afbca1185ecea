"""A trained head goes on learning at a user's site: from its own labels, and from theirs if any.

Its own labels of the same photos are what keeps the built-in classes while new ones are learned.
"""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn.utils import parametrize

from ocl_ros.networks.head import Head
from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.training.augment import degrade, spoil
from ocl_ros.training.budget import Budget, train_within
from ocl_ros.training.coco_folders import fit_to, labels_of
from ocl_ros.training.feature_cache import Batch, cache_views
from ocl_ros.training.head import draw_batch
from ocl_ros.training.labelling import Record, write_coco
from ocl_ros.training.losses import head_losses
from ocl_ros.training.self_labelling import LOOKS, SelfLabeller
from ocl_ros.training.site_photos import Say, readable, until
from ocl_ros.training.trainer import Course, Schedule
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import replacing
from ocl_ros.views.slot_sheets import painted, tiled

_LABELLING, _CACHING = 0.25, 0.45  # the most of the budget that each takes
_MOST_VIEWS, _VIEWS_A_PHOTO = 6000, 8  # a view is 0.5 MB on disk
_BATCH, _RATE = 4, 2e-4
_EAGER = 40  # times that rate, for the weights of new classes


def adapt_head(
    images: Sequence[Record], out: Path, start: ModelFiles, budget: Budget, device: str, say: Say
) -> int:
    """Each of the `images` has a `path`, and the user's `annotations` of it."""
    head = Head.load(start.head)
    given = labels_of(list(images)) if any(image["annotations"] for image in images) else []
    new = [label for label in given if label not in head.card.labels]
    head = head.with_labels(new).to(device)
    labelled = budget.folder / "site.json"
    plan = labelled.with_name("views.json")
    if not plan.exists():
        done, seconds = _label(images, start, budget, device, say)
        write_coco(labelled, [image | {"complete": head.card.labels[:-1]} for image in done])
        affordable = _CACHING * budget.seconds / (seconds / LOOKS)
        count = max(min(affordable, _VIEWS_A_PHOTO, _MOST_VIEWS / len(done)), 1)
        with replacing(plan) as scratch:
            scratch.write_text(json.dumps({"version": 1, "views": count}))
        budget.keep()
    sets = {labelled: float(json.loads(plan.read_bytes())["views"])}
    # With no labels, all that is to be learned is to find in a bad picture what a good one showed.
    harm = degrade if given else spoil
    views = cache_views(sets, budget.folder / "views", hold_out=False, card=head.card, degrade=harm)
    buckets = list(views.train.values())
    say(f"Learning from {sum(map(len, buckets))} views, on {device}.")
    if new:
        say(f"New classes: {', '.join(new)}.")

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        parts = head_losses(head, draw_batch(buckets, _BATCH, rng, torch.device(device)))
        del parts["room"]  # which nothing here is labelled with
        return parts

    def sheet() -> np.ndarray:
        """A row a view: itself, what it is taught, and the slots that it finds."""
        batch = Batch.load(buckets[0][:8], torch.device(device))
        hints = torch.zeros_like(batch.boxes[:, :1])
        scores, _, owners, *_ = head(batch.features.float(), batch.summary, batch.guide, hints)
        strengths = scores.amax(-1).gather(1, (owners.flatten(1).long() - 1).clamp(min=0))
        cover, things = batch.masks.max(1)
        ids = [(things + 1) * (cover > 127), owners * (strengths > 0.3).view_as(owners)]
        pictures = [painted(each.cpu().numpy()) for each in ids]
        return tiled(np.stack([batch.guide.flip(-1).cpu().numpy(), *pictures], 1))

    outputs = [head.propose.label, head.correct[1]] if new else []
    for layer in outputs:
        for name in ("weight", "bias"):
            parametrize.register_parametrization(layer, name, _Eager(layer, name, len(new)))
    checkpoint, board = budget.folder / "checkpoint.safetensors", budget.folder / "board"
    # AdamW alone, and no decay: the weights should stay near what they have learned.
    schedule = Schedule(1, _RATE, 0.0, ramp=20, hidden=10**6)
    steps = train_within(
        Course(head, losses, schedule, checkpoint, board=board, picture=sheet), budget
    )
    for layer in outputs:
        for name in ("weight", "bias"):
            parametrize.remove_parametrizations(layer, name)
    head.cpu().save(out)
    return steps


def _label(
    images: Sequence[Record], start: ModelFiles, budget: Budget, device: str, say: Say
) -> tuple[list[Record], float]:
    """As many as there is time for, and the seconds that they took."""
    labeller, done = SelfLabeller(str(start.head), device), []
    by_path, began = {image["path"]: image for image in images}, time.monotonic()
    photos = readable(list(by_path)[:_MOST_VIEWS], say)
    timely = zip(until(budget.until(_LABELLING)), photos, strict=False)
    for _, (path, bgr) in track(timely, "Labelling", len(by_path), transient=True):
        image = fit_to(by_path[path], *bgr.shape[:2])
        done.append(
            image | {"annotations": image["annotations"] + labeller(bgr, image["annotations"])}
        )
    if all(a["iscrowd"] for image in done for a in image["annotations"]):
        raise InputError(
            "the model is sure of nothing in these photos: try --features or --classes"
        )
    if len(done) < len(by_path):
        say(f"{len(done)} of the {len(by_path)} photos are used; more --minutes use more.")
    return done, time.monotonic() - began


class _Eager(nn.Module):
    """Stores the rows of new labels scaled down, so that Adam's steps move them further."""

    gains: Tensor

    def __init__(self, layer: nn.Module, name: str, new: int) -> None:
        super().__init__()
        self.register_buffer("gains", torch.ones_like(getattr(layer, name)))
        self.gains[-1 - new : -1] = _EAGER

    def forward(self, stored: Tensor) -> Tensor:
        return stored * self.gains

    def right_inverse(self, weights: Tensor) -> Tensor:
        return weights / self.gains
