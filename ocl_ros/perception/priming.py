"""The world model's expectations, brought into the image and weighed against the evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ocl_ros.perception.grounding import ground
from ocl_ros.perception.seeding import Seeding
from ocl_ros.values.boxes import box_areas
from ocl_ros.values.frame import Frame
from ocl_ros.values.geometry import inverse, transform
from ocl_ros.values.weights import Prediction
from ocl_ros.values.world_model import Expectation, WorldModel

# The most that each kind of expectation adds to a label's log odds. The kind of room says little.
_ROOM_GAIN = 0.3
_PLACE_GAIN = 2.5
_WORTH_SEEDING = 0.4  # an expectation's score


@dataclass(frozen=True)
class Primed:
    prediction: Prediction  # with its raw scores, and the masks and boxes of the seeded slots
    scores: np.ndarray  # (k, labels)
    seeded: np.ndarray  # (k,) grown from an expectation
    wholes: np.ndarray  # (k,) the slot that each is explained away as a piece of, or -1


@dataclass(frozen=True)
class Priming:
    frame: Frame
    room: np.ndarray  # (labels,) from -1 to 1
    expected: Sequence[Expectation]  # those in view
    boxes: np.ndarray  # (n, 4) theirs, as fractions of the picture
    labels: np.ndarray  # (n,) theirs, as indices

    @classmethod
    def of(cls, world: WorldModel | None, frame: Frame, names: tuple[str, ...]) -> Priming:
        room, boxes, expected = np.zeros(len(names)), np.zeros((0, 4)), []
        if world and world.holds_at(frame.stamp):
            room = np.array([2 * world.labels.get(name, 0.5) - 1 for name in names])
            named, camera = [e for e in world.objects if e.label in names], frame.intrinsics
            if named and camera and frame.pose is not None and world.frame == frame.world:
                corners = transform(inverse(frame.pose), np.array([e.corners for e in named]))
                pixels = camera.project(corners) / (camera.width, camera.height)
                boxes = np.clip(np.hstack([pixels.min(1), pixels.max(1)]), 0, 1)
                seen = (corners[..., 2].mean(1) > 0) & (box_areas(boxes) > 0)
                boxes, expected = boxes[seen], [named[n] for n in np.flatnonzero(seen)]
        return cls(
            frame, room, expected, boxes, np.array([names.index(e.label) for e in expected], int)
        )

    def apply(self, prediction: Prediction, least: float, *, whole: Sequence[int] = ()) -> Primed:
        """`least` is the score that a slot needs. The `whole` ones are never taken for pieces."""
        raw = prediction.scores
        bias = np.tile(_ROOM_GAIN * self.room, (len(raw), 1))
        if not self.expected:
            return Primed(
                prediction, _weighed(raw, bias), np.zeros(len(raw), bool), np.full(len(raw), -1)
            )
        ids = ground(self.expected, self.boxes, self.frame, prediction.owners.shape[::-1])
        seeding, sure = (
            Seeding(prediction, ids, self.labels),
            np.array([e.score for e in self.expected]),
        )
        seeding.match(self.boxes, sure)
        rows = np.flatnonzero(seeding.holders >= 0)
        bias[seeding.holders[rows], self.labels[rows]] += _PLACE_GAIN * sure[rows]
        scores = _weighed(raw, bias)
        seeding.holders[rows[scores[seeding.holders[rows]].max(1) < least]] = -1
        for row in np.flatnonzero((seeding.holders < 0) & (sure >= _WORTH_SEEDING))[::-1]:
            if evidence := seeding.seed(int(row), least, known=self.expected[row].id > 0):
                cell = seeding.holders[row], self.labels[row]
                scores[cell] = max(
                    scores[cell], _weighed(np.array(evidence), _PLACE_GAIN * sure[row])
                )
        seeding.absorb_pieces(whole)
        return Primed(seeding.prediction, scores, seeding.seeded, seeding.wholes)


def _weighed(scores: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Expectation counts where perception is unsure: not for a clear sight, nor for none."""
    if not bias.any():
        return scores.copy()
    doubt = 2 * np.sqrt(scores * (1 - scores))
    return np.asarray(expit(logit(scores) + doubt * bias))
