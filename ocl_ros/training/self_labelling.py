"""A head labels photos for itself, from two looks at each."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ocl_ros.perception.stage import Perception
from ocl_ros.training.labelling import Record, corners, encode_mask
from ocl_ros.values.boxes import box_ious
from ocl_ros.values.configs import NONE, PerceptionConfig
from ocl_ros.values.frame import Frame

LOOKS = 2  # as it is; and mirrored, and brightened if it is dark
_FAINT, _DOUBTFUL, _SURE = 0.05, 0.1, 0.4
_SAME = 0.55  # IoU


@dataclass(frozen=True)
class _Sighting:
    look: int
    label: str
    score: float
    box: np.ndarray
    slot: int


class SelfLabeller:
    def __init__(self, model: str, device: str) -> None:
        config = PerceptionConfig(device, model=model, min_score=_FAINT, teaching=NONE)
        self._perception = Perception(config)

    def __call__(self, bgr: np.ndarray, given: list[Record]) -> list[Record]:
        """Annotations of what is not `given`. A doubtful one is a crowd: neither taught nor punished."""
        sightings, images, width = list[_Sighting](), [], bgr.shape[1]
        for look, picture in enumerate((bgr, cv2.flip(_brightened(bgr), 1))):
            self._perception.forget()
            sight, mirrored = self._perception(Frame(picture)), look == 1
            images.append(sight.slot_image()[:, :: -1 if mirrored else 1])
            for slot in sight.slots.slots:
                x0, y0, x1, y1 = slot.box
                box = np.array((width - x1, y0, width - x0, y1) if mirrored else slot.box)
                sightings.append(_Sighting(look, slot.label, slot.score, box, slot.id))
        taken, found = corners([a for a in given if a["isthing"]]), []
        for group in _agreeing(sightings):
            first, scores = group[0], np.array([each.score for each in group])
            box = np.average([each.box for each in group], 0, scores)
            score = float(scores.sum()) / LOOKS
            if score < _DOUBTFUL or (box_ious(box[None], taken) > _SAME).any():
                continue
            taken = np.vstack([taken, box])
            bbox = np.round([*box[:2], *(box[2:] - box[:2])], 1).tolist()
            mask = encode_mask(images[first.look] == first.slot)
            about = {"iscrowd": int(score < _SURE), "isthing": 1, "segmentation": mask}
            found.append({"label": first.label, "bbox": bbox, "score": score} | about)
        return found


def _agreeing(sightings: list[_Sighting]) -> list[list[_Sighting]]:
    """Groups of one thing under one label, with at most one from each look; the surest first."""
    groups: list[list[_Sighting]] = []
    for each in sorted(sightings, key=lambda each: -each.score):
        free = [g for g in groups if all(o.label == each.label and o.look != each.look for o in g)]
        fits = box_ious(each.box[None], np.reshape([group[0].box for group in free], (-1, 4)))[0]
        if fits.max(initial=0) > _SAME:
            free[fits.argmax()].append(each)
        else:
            groups.append([each])
    return sorted(groups, key=lambda group: -sum(each.score for each in group))


def _brightened(bgr: np.ndarray) -> np.ndarray:
    gain = np.clip(220 / max(float(np.percentile(bgr[::4, ::4], 99)), 1), 1, 8)
    return cv2.convertScaleAbs(bgr, alpha=gain)
