"""The course in which a slot model learns from pictures alone."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ocl_ros.networks.slot_models.files import build_model
from ocl_ros.networks.slot_models.model import SlotModel
from ocl_ros.training.trainer import Batch, Course, Schedule
from ocl_ros.values.errors import InputError
from ocl_ros.values.slot_models import SlotModelConfig
from ocl_ros.views.slot_sheets import slot_sheet

_SHOWN = 8  # pictures on the board


def slot_course(
    config: SlotModelConfig,
    pictures: Tensor,
    steps: int,
    checkpoint: Path,
    *,
    batch: int = 16,
    rate: float = 5e-3,
    seed: int = 0,
    name: str = "Training",
    board: Path | None = None,
) -> Course:
    """For a new model, on the device of the (n, size, size, 3) uint8 RGB `pictures`."""
    shape = (config.size, config.size, 3)
    if pictures.dtype != torch.uint8 or pictures.shape[1:] != shape or not len(pictures):
        raise InputError(
            f"the model learns from uint8 pictures of {shape}, "
            f"not from {pictures.dtype} of {tuple(pictures.shape)}"
        )
    model = build_model(config, seed).to(pictures.device)

    def draw(rng: np.random.Generator, progress: float) -> Batch:
        return torch.from_numpy(rng.integers(len(pictures), size=batch)), torch.tensor(progress)

    def losses(drawn: Batch) -> dict[str, Tensor]:
        return model.losses(pictures[drawn[0]], drawn[1])

    every = max(250, steps // 20)
    schedule = Schedule(steps, rate, 0.01, seed, every, ramp=60, hidden=16, clip=1.0)
    return Course(
        model, losses, schedule, checkpoint, draw, name, board,
        picture=lambda: sheet_of(model, pictures[:_SHOWN]),
    )  # fmt: skip


@torch.no_grad()
def sheet_of(model: SlotModel, images: Tensor) -> np.ndarray:
    training = model.training
    masks, objects, _ = model.eval()(images)
    model.train(training)
    return slot_sheet(*(each.cpu().numpy() for each in (images, masks, objects)))
