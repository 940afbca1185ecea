"""Each thing is taught alone from one picture, and then looked for in others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ocl_ros.concepts.known import Known, View
from ocl_ros.concepts.slot_recognition import Recogniser
from ocl_ros.concepts.slot_space import Space
from ocl_ros.perception.cutting import cut_box
from ocl_ros.perception.learning import views_of
from ocl_ros.perception.runtimes import Runtime, grid_for
from ocl_ros.training.object_clips import Clip
from ocl_ros.values.boxes import box_ious
from ocl_ros.values.weights import HINTS, Patches, Prediction

HIT = 0.3  # IoU: things are as small as two patches, and their true boxes are loose
_LATER = 1.0  # seconds from the taught frame, within which no frame counts
_FAINTEST = -4.0  # log odds, to which the curve of precision and recall is followed
Watched = list[tuple[Clip, list[tuple[Patches, Prediction]]]]


@dataclass(frozen=True)
class Look:
    patches: Patches
    prediction: Prediction
    truth: np.ndarray  # (4,) in patches; zeros if the thing is not there
    due: bool

    def fits(self, boxes: Sequence[np.ndarray]) -> np.ndarray:
        return box_ious(np.reshape(boxes, (-1, 4)), self.truth[None])[:, 0]


@dataclass(frozen=True)
class Trial:
    examples: list[list[View]]
    looks: list[Look]

    def with_one_example(self) -> Trial:
        return Trial(self.examples[:1], self.looks)

    def recogniser(self, space: Space, method: str) -> Recogniser:
        return Recogniser(space, [Known.of("it", self.examples, space)], method)


@dataclass(frozen=True)
class Outcomes:
    odds: np.ndarray  # of every find, best first
    right: np.ndarray
    due: int

    def at(self, threshold: float) -> tuple[int, int]:
        """The numbers of right and of wrong finds."""
        taken = self.right[self.odds >= threshold]
        return int(taken.sum()), int((~taken).sum())


def watch(runtime: Runtime, clips: Sequence[Clip], patches: int) -> Watched:
    """What the network makes of each picture, as a photo on its own."""

    def see(bgr: np.ndarray) -> tuple[Patches, Prediction]:
        encoded = runtime.encode([bgr], grid_for(bgr.shape[1], bgr.shape[0], patches))[0]
        return runtime.patches(encoded), runtime.predict(encoded, np.zeros((HINTS, 4), np.float32))

    return [(clip, [see(bgr) for bgr in clip.pictures]) for clip in clips]


def trials(
    runtime: Runtime, space: Space, watched: Watched, *, strangers: int, twice: bool = False
) -> Iterator[Trial]:
    """In its own clip, and in so many pictures of the others, where every find is wrong.

    `twice` adds a second example: of the frames that show it, the furthest in time from the first.
    """
    rng = np.random.default_rng(0)
    for clip, own in watched:
        others = [sight for _, sights in watched if sights is not own for sight in sights]
        for target in clip.targets:
            boxes, gaps = (
                {target.frame: target.box},
                np.abs(clip.seconds - clip.seconds[target.frame]),
            )
            if twice:
                second = int((gaps * target.due).argmax())
                boxes.setdefault(second, tuple(target.boxes[second].tolist()))
                gaps = np.minimum(gaps, np.abs(clip.seconds - clip.seconds[second]))
            examples = [cut_box(runtime, target.name, clip.pictures[n], boxes[n]) for n in boxes]
            chosen = [others[n] for n in rng.permutation(len(others))[:strangers].tolist()]
            looks = [
                Look(patches, prediction, np.zeros(4), False) for patches, prediction in chosen
            ]
            for n in np.flatnonzero(gaps >= _LATER).tolist():
                patches, prediction = own[n]
                scale = np.tile(np.divide(patches.grid, clip.pictures[n].shape[:2])[::-1], 2)
                looks.append(
                    Look(patches, prediction, target.boxes[n] * scale, bool(target.due[n]))
                )
            yield Trial([views_of(example, runtime, space) for example in examples], looks)


def outcomes(space: Space, held: Iterable[Trial], method: str) -> Outcomes:
    """A find on a thing that is mostly out of sight is neither right nor wrong."""
    odds, right, due = [], [], 0
    for trial in held:
        recognise = trial.recogniser(space, method)
        for look in trial.looks:
            finds, awaited = recognise(look.patches, look.prediction, _FAINTEST), look.due
            due += look.due
            for find, fit in zip(finds, look.fits([f.region.box for f in finds]), strict=True):
                if look.due or not fit:
                    odds.append(find.odds)
                    right.append(awaited and fit >= HIT)
                    awaited &= fit < HIT
    order = np.argsort(np.negative(odds), kind="stable")
    return Outcomes(np.array(odds)[order], np.array(right, bool)[order], due)
