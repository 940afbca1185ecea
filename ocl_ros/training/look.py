"""Fits the last layer of the look, which names a room from one picture, to convergence."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import track

from ocl_ros.networks.head import Head, whole_picture
from ocl_ros.perception.model_files import backbone_onnx
from ocl_ros.perception.onnx_runtime import open_session
from ocl_ros.perception.runtimes import Grid
from ocl_ros.training.activation import learn_strengths
from ocl_ros.training.feature_cache import Batch, View, cache_views
from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import UNKNOWN
from ocl_ros.values.weights import PATCH

_BLANKS = 150
_PLAIN = 3  # the say of an uncropped view
_OTHER = 0.2  # the say of a picture of no kind of room: there are many
_CAUTION = 1000.0


def train_look(sets: dict[Path, float], out: Path, *, start: Path, work: Path) -> None:
    """A view has as much say as its set has views. A set with several is also seen uncropped."""
    head, examples = Head.load(start), list[tuple[np.ndarray, int, float]]()
    for path, count in sets.items():
        examples += _examples(cache_views({path: count}, work / "views").train, count)
        if count >= 2:
            plain = cache_views({path: count}, work / "views", plain=True)
            examples += _examples(plain.held_out, _PLAIN * count)
    if not examples:
        raise InputError("no photo has a `room` or a `scene`, so there is no look to learn")
    unknown = head.card.rooms.index(UNKNOWN)
    examples += [(blank, unknown, max(sets.values()) / _OTHER) for blank in _blank_walls()]
    pictures, kinds, shares = (np.array(column) for column in zip(*examples, strict=True))
    shares = shares * np.where(kinds == unknown, _OTHER, 1)
    mean, spread = pictures.mean(0), pictures.std(0)
    strengths, bases = learn_strengths(
        (pictures - mean) / spread, kinds, shares, len(head.card.rooms), caution=_CAUTION
    )
    weight = strengths.T / spread
    head.room.load_state_dict(
        {"weight": torch.tensor(weight), "bias": torch.tensor(bases - weight @ mean)}
    )
    head.save(out)


def _examples(
    views: dict[Grid, list[View]], share: float
) -> Iterator[tuple[np.ndarray, int, float]]:
    for view in track([view for bucket in views.values() for view in bucket], "Reading features"):
        batch = Batch.load([view], torch.device("cpu"))
        if (kind := int(batch.room.item())) >= 0:
            yield whole_picture(batch.features.float(), batch.summary)[0].numpy(), kind, share


def _blank_walls() -> Iterator[np.ndarray]:
    """Plain surfaces of any colour, unevenly lit, with some grain."""
    rng, backbone = np.random.default_rng(0), open_session(backbone_onnx(), 1)
    for _ in range(_BLANKS):
        size, cells = (24 * PATCH, 18 * PATCH), int(rng.choice([2, 3, 8, 40]))
        light = cv2.resize(rng.normal(1, rng.choice([0, 0.03, 0.1]), (cells, cells)), size)
        colour = rng.uniform(0, 255) * rng.uniform(0.7, 1.1, 3)
        bgr = light[..., None] * colour + rng.normal(0, rng.choice([0, 2, 6]), (*light.shape, 3))
        outputs = backbone.run(None, {"image": bgr.clip(0, 255).astype(np.uint8)[None]})
        yield whole_picture(*map(torch.from_numpy, outputs))[0].numpy()
