"""The frozen backbone runs once on each training view; the head then trains from files."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import torch
from rich.progress import track
from safetensors.numpy import load_file, save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ocl_ros.camera.photos import read_photo
from ocl_ros.perception.model_files import backbone_onnx, fetch_backbone
from ocl_ros.perception.onnx_runtime import network_inputs, open_session
from ocl_ros.perception.runtimes import Grid
from ocl_ros.training import augment
from ocl_ros.training.coco_files import Record, read_coco
from ocl_ros.values.folders import replacing
from ocl_ros.values.weights import PATCH, ModelCard

_HELD_OUT = 16  # one photo in so many is kept back to calibrate the scores
# Features are stored as arcsinh in bytes, which is fine near 0. Layer norm keeps them under 20.
_LEVELS = 127 / np.arcsinh(20)
CODE_VALUES = torch.sinh((torch.arange(256) - 128) / _LEVELS)
_BF16_BITS = CODE_VALUES.bfloat16().view(torch.int16).numpy()

View = tuple[Path, Path]  # its features, and its targets: new labels need no new features


@dataclass(frozen=True)
class Batch:
    """Padded to the most objects in one view; padding has no area and is a crowd."""

    features: Tensor  # (b, rows, columns, f)
    summary: Tensor  # (b, w)
    guide: Tensor  # (b, height, width, 3)
    boxes: Tensor  # (b, m, 4)
    labels: Tensor  # (b, m)
    crowd: Tensor  # (b, m)
    masks: Tensor  # (b, m, height, width) bytes; all zero where none is known
    complete: Tensor  # (b, labels) the cost of a guess that no annotation backs
    room: Tensor  # (b, 1); -1 where not known

    @classmethod
    def load(cls, files: list[View], device: torch.device) -> Batch:
        views, fields = [load_file(seen) | load_file(true) for seen, true in files], {}
        codes = np.stack([view.pop("features") for view in views])
        bits = cv2.LUT(codes.reshape(len(views), -1), _BF16_BITS).reshape(codes.shape)
        for name in views[0]:
            tensors = [torch.from_numpy(view[name]) for view in views]
            if name in ("boxes", "labels", "crowd", "masks"):
                tensors.append(tensors[0].new_zeros(1, *tensors[0].shape[1:]))
                fields[name] = pad_sequence(tensors, True, name == "crowd")[:-1].to(device)
            else:
                fields[name] = torch.stack(tensors).to(device)
        return cls(torch.from_numpy(bits).view(torch.bfloat16).to(device), **fields)


@dataclass(frozen=True)
class Views:
    train: dict[Grid, list[View]]
    held_out: dict[Grid, list[View]]


def codes_of(features: np.ndarray) -> np.ndarray:
    """Bytes that index `CODE_VALUES`."""
    return np.rint(np.arcsinh(features) * np.float32(_LEVELS) + 128).astype(np.uint8)


def cache_views(
    sets: dict[Path, float],
    folder: Path,
    *,
    plain: bool = False,
    hold_out: bool = True,
    card: ModelCard = augment.CARD,
) -> Views:
    """`sets` gives each COCO-format file its views a photo. Views already in `folder` are reused.

    A photo that is held out gives one view, uncropped; with `plain`, all are.
    """
    fetch_backbone()
    backbone, jobs = open_session(backbone_onnx(), 1), []
    views = Views(defaultdict(list), defaultdict(list))
    for path, count in sets.items():
        images = read_coco(path)
        names = _names(path, images, card)
        for index, image in enumerate(images):
            held_out = plain or (hold_out and index % _HELD_OUT == 0)
            copies = 1 if held_out else int(count + np.random.default_rng(index).random())
            for copy in range(copies):
                rng = np.random.default_rng([len(path.stem), index, copy])
                grid = (18, 24) if held_out else _choose_grid(image, rng)
                view = f"{index}-{'plain' if held_out else copy}"
                seen, true = (folder / f"{name}-{view}.safetensors" for name in names)
                (views.held_out if held_out else views.train)[grid].append((seen, true))
                if not true.exists():
                    chance = None if held_out else rng
                    jobs.append(
                        partial(_write_view, backbone, image, grid, (seen, true), chance, card)
                    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for _ in track(pool.map(lambda job: job(), jobs), "Caching features", total=len(jobs)):
            pass
    return views


def _names(path: Path, images: list[Record], card: ModelCard) -> list[str]:
    """For a set's features, and for its targets: digests of all that each is made from."""
    photos = [(image["path"], zlib.crc32(image["path"].read_bytes())) for image in images]
    seen = repr([path.stem, *photos]).encode()
    true = seen + path.read_bytes() + repr(card.labels).encode()
    return [hashlib.sha256(text).hexdigest()[:8] for text in (seen, true)]


def _choose_grid(image: Record, rng: np.random.Generator) -> Grid:
    """About the presets' sizes, mostly the default's."""
    draw = rng.random()
    if draw < (0.7 if max(image["width"], image["height"]) < 200 else 0.12):
        return 14, 18
    if draw > 0.94 and image["width"] > 400:
        return 24, 32
    return (24, 18) if image["height"] > image["width"] and draw < 0.7 else (18, 24)


def _write_view(
    backbone: onnxruntime.InferenceSession,
    image: Record,
    grid: Grid,
    files: View,
    rng: np.random.Generator | None,
    card: ModelCard,
) -> None:
    rows, columns = grid
    crop = np.array([0.0, 0, image["width"], image["height"]])
    if rng:
        crop = augment.choose_crop(image["width"], image["height"], columns / rows, rng)
    if not files[0].exists():
        bgr = augment.warp(read_photo(image["path"]), crop, (columns * PATCH, rows * PATCH), 114)
        bgr, guide = network_inputs(augment.degrade(bgr, rng) if rng else bgr, grid)
        features, summary = backbone.run(None, {"image": bgr[None]})
        codes = codes_of(features[0])
        with replacing(files[0]) as scratch:
            save_file({"features": codes, "summary": summary[0], "guide": guide}, scratch)
    with replacing(files[1]) as scratch:
        save_file(augment.targets(image, crop, rows, columns, card), scratch)
