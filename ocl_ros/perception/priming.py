"""The world model's expectations, brought into the image and weighed against the evidence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ocl_ros.values.boxes import box_areas, box_ious
from ocl_ros.values.frame import Frame
from ocl_ros.values.geometry import inverse, transform
from ocl_ros.values.world_model import WorldModel

# The most that each kind of expectation adds to a label's log odds. The kind of room says little.
_ROOM_GAIN = 0.3
_PLACE_GAIN = 1.5


@dataclass(frozen=True)
class Priming:
    room: np.ndarray  # (labels,) from -1 to 1
    boxes: np.ndarray  # (n, 4) of the expected objects in view, as fractions of the picture
    labels: np.ndarray  # (n, labels) how strongly each is expected to be what

    @classmethod
    def of(cls, world: WorldModel | None, frame: Frame, names: tuple[str, ...]) -> Priming:
        room, boxes, labels = np.zeros(len(names)), np.zeros((0, 4)), np.zeros((0, len(names)))
        if world is None or not world.holds_at(frame.stamp):
            return cls(room, boxes, labels)
        room = np.array([2 * world.labels.get(name, 0.5) - 1 for name in names])
        expected, camera = [e for e in world.objects if e.label in names], frame.intrinsics
        if expected and camera and frame.pose is not None and world.frame == frame.world:
            corners = transform(inverse(frame.pose), np.array([e.corners for e in expected]))
            pixels = camera.project(corners) / (camera.width, camera.height)
            boxes = np.clip(np.hstack([pixels.min(1), pixels.max(1)]), 0, 1)
            labels = np.zeros((len(expected), len(names)))
            labels[range(len(expected)), [names.index(e.label) for e in expected]] = [
                e.score for e in expected
            ]
            seen = (corners[..., 2].min(1) > 0) & (box_areas(boxes) > 0)
            boxes, labels = boxes[seen], labels[seen]
        return cls(room, boxes, labels)

    def apply(self, scores: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Expectation counts where perception is unsure: not for a clear sight, nor for none."""
        fit = np.clip(2 * box_ious(boxes, self.boxes) - 0.3, 0, 1)
        # One expected object vouches for one slot: the one with the best claim to be it.
        claim = fit * (scores @ self.labels.T)
        fit *= claim == claim.max(0)
        bias = _ROOM_GAIN * self.room + _PLACE_GAIN * np.minimum(fit @ self.labels, 1)
        if not bias.any():
            return scores
        doubt = 2 * np.sqrt(scores * (1 - scores))
        return np.asarray(expit(logit(scores) + doubt * bias))
