"""Accuracy on labelled photos."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ocl_ros.benchmarks import scores
from ocl_ros.benchmarks.contenders import Contender, Ours
from ocl_ros.training.augment import NEVER_TAUGHT
from ocl_ros.training.coco_files import Record, corners, decode_mask, read_coco
from ocl_ros.values.boxes import box_ious
from ocl_ros.values.configs import PerceptionConfig
from ocl_ros.values.labels import OBJECTS, UNKNOWN

Figures = dict[str, float]


def furniture_accuracy(contender: Contender, split: Path) -> Figures:
    images = read_coco(split)
    found = contender.detect([image["path"] for image in images])
    each = scores.average_precisions(images, found, scores.FURNITURE)
    return {
        "AP50": float(np.mean(list(each.values()))),
        "calibration error": scores.calibration_error(images, found, scores.FURNITURE),
    }


def mask_accuracy(ours: Ours, split: Path) -> Figures:
    """FG-ARI and mBO over whole photos, and how many large things of untaught classes are `unknown`."""
    images, aris, overlaps = read_coco(split), [], []
    untaught: Counter[str] = Counter()
    for image, sight in zip(
        images, ours.sights([i["path"] for i in images], PerceptionConfig().min_score), strict=True
    ):
        things = [a for a in image["annotations"] if a["isthing"] and not a["iscrowd"]]
        if not things:
            continue
        true, slots = _paint(image, things), sight.slots.slots
        slot_image = sight.slot_image()
        aris.append(scores.foreground_ari(true, slot_image))
        overlaps.append(scores.mean_best_overlap(true, slot_image))
        novel = [a for a in things if a["label"] in NEVER_TAUGHT and a["area"] > 0.01 * true.size]
        for fits in (
            box_ious(corners(novel), np.reshape([slot.box for slot in slots], (-1, 4))) > 0.5
        ):
            labels = {slot.label for slot, fit in zip(slots, fits, strict=True) if fit}
            untaught[UNKNOWN if UNKNOWN in labels else "other"] += 1
    figures = {"FG-ARI": 100 * float(np.nanmean(aris)), "mBO": 100 * float(np.mean(overlaps))}
    if untaught:
        figures[f"% of {untaught.total()} untaught"] = 100 * untaught[UNKNOWN] / untaught.total()
    return figures


def class_accuracy(ours: Ours, splits: Sequence[Path]) -> dict[str, Figures]:
    """AP50 of each label in each split that has at least five of it."""
    table: dict[str, Figures] = {label: {} for label in OBJECTS}
    for split in splits:
        images = [image for image in read_coco(split) if image["complete"]]
        counts = Counter(
            a["label"]
            for i in images
            for a in i["annotations"]
            if a["isthing"] and not a["iscrowd"]
        )
        labels = [label for label in OBJECTS if counts[label] >= 5]
        found = ours.detect([image["path"] for image in images])
        for label, precision in scores.average_precisions(images, found, labels).items():
            table[label] |= {split.parent.name: precision, f"{split.parent.name} n": counts[label]}
    return table


def _paint(image: Record, things: list[Record]) -> np.ndarray:
    true = np.zeros((image["height"], image["width"]), np.int32)
    for number, thing in enumerate(sorted(things, key=lambda a: -a["area"]), 1):
        true[decode_mask(thing, *true.shape) > 0] = number
    return true
