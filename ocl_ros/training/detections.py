"""The boxes that any model finds in a photo, and what they add to its annotations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ocl_ros.training.coco_files import Record, corners
from ocl_ros.values.boxes import box_ious
from ocl_ros.values.slots import Slots


@dataclass(frozen=True)
class Detections:
    labels: list[str]
    scores: np.ndarray  # (n,)
    boxes: np.ndarray  # (n, 4) pixels

    @classmethod
    def of(cls, slots: Slots) -> Detections:
        found = slots.slots
        boxes = np.reshape([slot.box for slot in found], (-1, 4))
        return cls([slot.label for slot in found], np.array([slot.score for slot in found]), boxes)


def additions(
    found: Detections, given: list[Record], trusted: set[str], bounds: tuple[float, float]
) -> list[Record]:
    """The detections that say something new. Those scored within `bounds` are doubtful, and become
    crowds, which training neither teaches nor punishes.
    """
    taken, added = corners([a for a in given if a["isthing"]]), []
    for index in np.argsort(-found.scores):
        label, score, box = found.labels[index], float(found.scores[index]), found.boxes[index]
        if score < bounds[0] or label in trusted or (box_ious(box[None], taken) > 0.55).any():
            continue
        taken = np.vstack([taken, box])
        bbox = np.round([*box[:2], *(box[2:] - box[:2])], 1).tolist()
        added.append(
            {
                "label": label,
                "bbox": bbox,
                "score": score,
                "iscrowd": int(score < bounds[1]),
                "isthing": 1,
            }
        )
    return added
