"""Any head on any labelled photos, as they are or as a robot often gets them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ocl_ros.benchmarks.scores import LOW_SCORE, average_precisions
from ocl_ros.camera.photos import photo_frame
from ocl_ros.perception.stage import Perception
from ocl_ros.sim.degrading import CONDITIONS
from ocl_ros.training.coco_folders import find_annotations, labels_of, read_labelled
from ocl_ros.training.detections import Detections
from ocl_ros.values.configs import PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import canonical


def box_accuracy(
    config: PerceptionConfig, split: Path, names: Sequence[str], conditions: Sequence[str]
) -> dict[str, dict[str, float]]:
    """For each condition, the AP50 of each label, and their mean."""
    images, labels = read_labelled(find_annotations(split)), [canonical(name) for name in names]
    if absent := set(labels) - set(labels_of(images)):
        raise InputError(f"{split} has no box of {min(absent)!r}")
    if wrong := set(conditions) - set(CONDITIONS):
        raise InputError(f"condition is {min(wrong)!r}, but takes {', '.join(CONDITIONS)}")
    perception, rows = Perception(replace(config, min_score=LOW_SCORE)), {}
    for condition in conditions:
        found = []
        for number, image in enumerate(images):
            perception.reset()
            frame = CONDITIONS[condition](photo_frame(image["path"]), number)
            found.append(Detections.of(perception(frame).slots))
        scored = average_precisions(images, found, labels)
        each = {label: scored.get(label, 0.0) for label in labels}
        rows[condition] = each | {"mean": float(np.mean(list(each.values())))}
    return rows
