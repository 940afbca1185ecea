"""The usual scores for boxes, masks and probabilities."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Sequence

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ocl_ros.training.coco_files import Record, corners
from ocl_ros.training.detections import Detections
from ocl_ros.values.boxes import box_ious

FURNITURE = ("chair", "sofa", "table", "screen", "plant")
LOW_SCORE = 0.01  # average precision wants the whole ranking, as DETR's 100 queries give it


def average_precisions(
    images: Sequence[Record], found: Sequence[Detections], labels: Sequence[str]
) -> dict[str, float]:
    """COCO's AP at IoU 0.5, in percent, for each of the labels that has true boxes."""
    true = [
        a | {"image_id": n, "category_id": labels.index(a["label"]), "area": 1}
        for n, image in enumerate(images)
        for a in image["annotations"]
        if a["label"] in labels and a["isthing"]
    ]
    guessed = [
        {"image_id": n, "category_id": labels.index(label), "score": float(score),
         "bbox": [*box[:2], *(box[2:] - box[:2])]}
        for n, each in enumerate(found)
        for label, score, box in zip(each.labels, each.scores, each.boxes, strict=True)
        if label in labels
    ]  # fmt: skip
    if not guessed:
        return {a["label"]: 0.0 for a in true}
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = {
            "info": {},
            "images": [{"id": n} for n in range(len(images))],
            "categories": [{"id": n} for n in range(len(labels))],
            "annotations": [a | {"id": n} for n, a in enumerate(true, 1)],
        }
        truth.createIndex()
        run = COCOeval(truth, truth.loadRes(guessed), "bbox")
        run.params.iouThrs, run.params.areaRng = np.array([0.5]), run.params.areaRng[:1]
        run.evaluate()
        run.accumulate()
    each_label = 100 * run.eval["precision"][0, :, :, 0, -1].mean(0)
    return {label: float(ap) for label, ap in zip(labels, each_label, strict=True) if ap >= 0}


def calibration_error(
    images: Sequence[Record], found: Sequence[Detections], labels: Sequence[str]
) -> float:
    """The mean gap, in points, between score and precision, over tenths of the scores above 0.2."""
    outcomes = []
    for image, each in zip(images, found, strict=True):
        true, taken = image["annotations"], set[int]()
        overlaps = box_ious(each.boxes, corners(true))
        for index in np.argsort(-each.scores):
            label, score = each.labels[index], each.scores[index]
            hits = [
                n
                for n in np.flatnonzero(overlaps[index] > 0.5).tolist()
                if true[n]["label"] == label
            ]
            if score > 0.2 and label in labels and not any(true[n]["iscrowd"] for n in hits):
                outcomes.append((score, bool(set(hits) - taken)))
                taken.update([n for n in hits if n not in taken][:1])
    scores, right = np.array(outcomes, float).reshape(-1, 2).T
    gaps = np.bincount((scores * 10).astype(int), scores - right)
    return float(100 * np.abs(gaps).sum() / max(len(scores), 1))


def _contingency(true: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The pixels that each true id (rows) shares with each slot id (columns), 0 included."""
    shape = (int(true.max()) + 1, int(slots.max()) + 1)
    cells = np.ravel_multi_index((true, slots), shape).ravel()
    return np.bincount(cells, None, shape[0] * shape[1]).reshape(shape)


def overlaps_of(true: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The IoU of each true id (rows) with each slot id (columns), 0 included."""
    shared = _contingency(true, slots)
    return np.asarray(shared / np.maximum(shared.sum(1)[:, None] + shared.sum(0) - shared, 1))


def ari(true: np.ndarray, slots: np.ndarray) -> float:
    """The adjusted Rand index (Hubert and Arabie, 1985): 1 for the same split, about 0 for chance."""
    shared = _contingency(true, slots).astype(float)
    both, in_true, in_slots, pairs = (
        np.sum(counts * (counts - 1))
        for counts in (shared, shared.sum(1), shared.sum(0), shared.sum())
    )
    if both == in_true == in_slots:
        return 1.0
    chance = in_true * in_slots / pairs
    return float((both - chance) / ((in_true + in_slots) / 2 - chance))


def foreground_ari(true: np.ndarray, slots: np.ndarray) -> float:
    """NaN with fewer than two things, where it is not defined."""
    things = true > 0
    return ari(true[things], slots[things]) if things.any() and np.ptp(true[things]) else np.nan


def mean_best_overlap(true: np.ndarray, slots: np.ndarray) -> float:
    return float(overlaps_of(true, slots)[np.unique(true[true > 0])].max(1).mean())
