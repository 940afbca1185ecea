"""Trains the perception head on labelled photos, then calibrates its scores."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn import functional

from ocl_ros.networks.boxes import iou, take
from ocl_ros.networks.head import ITERATIONS, Head
from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.training.augment import CARD
from ocl_ros.training.feature_cache import Batch, View, cache_views
from ocl_ros.training.losses import blame_for_guesses, head_losses, match_slots
from ocl_ros.training.trainer import Course, Schedule, has_bf16, train
from ocl_ros.values.errors import InputError

BATCH = 16
_WITHOUT_ITERATIONS = 0.08  # of the steps, so that the benchmark's ablation is a trained one
_DROPPED_CHANNELS = 0.1


def train_head(
    sets: dict[Path, float], out: Path, *, work: Path, schedule: Schedule, start: dict[Path, float]
) -> None:
    """`work` keeps the cached features and the checkpoint; `start` weighs heads to go on from."""
    torch.manual_seed(schedule.seed)
    head = _average(start) if start else Head(CARD)
    views = cache_views(sets, work / "views", card=head.card)
    if not views.train:
        raise InputError("there are too few photos to train on")
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    head.to(device)
    buckets = list(views.train.values())

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        batch = draw_batch(buckets, BATCH, rng, device)
        head.iterations = 0 if rng.random() < _WITHOUT_ITERATIONS else ITERATIONS
        return head_losses(head, batch)

    origins = [(ModelFiles.of(str(path)).model_id, share) for path, share in start.items()]
    run = hashlib.sha256(repr((buckets, schedule, origins)).encode()).hexdigest()[:8]
    train(Course(head, losses, schedule, work / f"checkpoint-{run}.safetensors"))
    head.iterations = ITERATIONS
    calibrate(head, [path for bucket in views.held_out.values() for path in bucket])
    head.cpu().save(out)


def draw_batch(
    buckets: list[list[View]], size: int, rng: np.random.Generator, device: torch.device
) -> Batch:
    """Views of one shape, with some channels of their features dropped."""
    sizes = np.array([len(bucket) for bucket in buckets])
    bucket = buckets[rng.choice(len(buckets), p=sizes / sizes.sum())]
    batch = Batch.load([bucket[n] for n in rng.integers(len(bucket), size=size)], device)
    features = batch.features if has_bf16(device) else batch.features.float()
    kept = functional.dropout(torch.ones_like(features[:, :1, :1]), _DROPPED_CHANNELS)
    return replace(batch, features=features * kept)


def _average(shares: dict[Path, float]) -> Head:
    """An early and a late head of one lineage average to one that overfits less than the late."""
    heads, total = {path: Head.load(path) for path in shares}, sum(shares.values())
    head = next(iter(heads.values()))
    if any(other.card != head.card for other in heads.values()):
        raise InputError("heads with different labels cannot be averaged")
    head.load_state_dict(
        {
            name: sum(
                heads[path].state_dict()[name] * share / total for path, share in shares.items()
            )
            for name in head.state_dict()
        }
    )
    return head


@torch.no_grad()
def calibrate(head: Head, held_out: list[View]) -> None:
    """Platt scaling, so that a score is the chance of the right label at an IoU over a half."""
    samples = []
    for first in range(0, len(held_out), BATCH):
        batch = Batch.load(held_out[first : first + BATCH], head.calibration.device)
        proposals = head.propose(batch.features.float())
        bound = head.bind(
            proposals, torch.zeros_like(batch.boxes[:, :1]), *batch.features.shape[1:3]
        )
        owners, (logits, labels) = match_slots(bound, batch), bound.logits[..., :-1].max(-1)
        things = owners.clamp(min=0)
        right = (owners >= 0) & (labels == batch.labels.gather(1, things))
        right &= iou(bound.boxes, take(batch.boxes, things)) > 0.5
        judged = (
            take(blame_for_guesses(batch), bound.seeds).gather(2, labels[..., None])[..., 0] == 1
        )
        samples.append(torch.stack([logits[judged], right[judged].float()]))
    logit, truth = torch.cat(samples, 1).cpu().double().numpy()

    def entropy(fit: np.ndarray) -> float:
        scaled = fit[0] * logit + fit[1]
        return float(
            (np.logaddexp(0, scaled) - truth * scaled).sum() + (fit[0] - 1) ** 2 + fit[1] ** 2
        )

    head.calibration.copy_(torch.from_numpy(minimize(entropy, [1.0, 0.0]).x))
