"""`ocl train slots`: one of the ways to train, on a user's input, within their time."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ocl_ros.perception.model_files import ModelFiles, fetch_backbone
from ocl_ros.perception.runtimes import choose_device
from ocl_ros.training.adapting import adapt_head
from ocl_ros.training.budget import Budget
from ocl_ros.training.coco_files import Record
from ocl_ros.training.coco_folders import find_annotations, read_labelled
from ocl_ros.training.new_classes import add_classes
from ocl_ros.training.site_photos import Say, site_photos
from ocl_ros.training.unlabelled import train_on_features, train_on_pixels
from ocl_ros.values.errors import InputError
from ocl_ros.values.slot_models import SlotModelConfig

Way = Literal["pixels", "features", "adapt", "classes"]


@dataclass(frozen=True)
class Request:
    """All that decides what is learned. A run resumes only one with the same."""

    source: Path
    way: Way
    config: SlotModelConfig  # on pixels
    start: str  # the head to adapt; empty for the shipped one
    topic: str

    def folder_in(self, work: Path) -> Path:
        """Named after it, and after the files' sizes and dates."""
        source = find_annotations(self.source) if self.way == "classes" else self.source
        inside = source.iterdir() if source.is_dir() else [source]
        files = sorted(p.resolve() for p in inside if p.is_file() and p.suffix != ".safetensors")
        facts = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        asked = facts, self.config, ModelFiles.of(self.start).model_id, self.topic
        return work / f"{self.way}-{hashlib.sha256(repr(asked).encode()).hexdigest()[:8]}"


def train_own(request: Request, out: Path, budget: Budget, device: str, say: Say) -> int:
    """Returns the steps that the model has had."""
    device, start = choose_device(device)[0], ModelFiles.of(request.start)
    if not start.labelled:
        raise InputError(f"{start.head} learned without labels, so it cannot be adapted")
    if request.way == "classes":
        images = _rarest_first(read_labelled(find_annotations(request.source)))
        fetch_backbone()
        return add_classes(images, out, start.head, budget, device, say)
    photos = site_photos(request.source, request.topic, budget, say)
    if request.way == "pixels":
        return train_on_pixels(photos, out, request.config, budget, device, say)
    fetch_backbone()
    if request.way == "features":
        return train_on_features(photos, out, budget, device, say)
    return adapt_head(photos, out, start.head, budget, device, say)


def _rarest_first(images: list[Record]) -> list[Record]:
    """Each class in turn, and the photos of none, so that any first few show them all."""
    turns, ranked = dict[str, int](), []
    for number in np.random.default_rng(0).permutation(len(images)).tolist():
        labels = {a["label"] for a in images[number]["annotations"]} or {""}
        turns |= {label: turns.get(label, 0) + 1 for label in labels}
        ranked.append((min(turns[label] for label in labels), number))
    return [images[number] for _, number in sorted(ranked, key=lambda pair: pair[0])]
