"""What can be read from frozen latents: each thing's properties, and one of the whole picture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ocl_ros.benchmarks.scores import overlaps_of
from ocl_ros.sim.toys.scenes import ToyScene

_COUNT = "number of colours"  # the property of the whole picture
_LANDMARKS = 400
_PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)


@dataclass(frozen=True)
class Split:
    """Scenes, as a model split them."""

    scenes: Sequence[ToyScene]
    slots: np.ndarray  # (n, size, size): the slot that takes each pixel
    latents: np.ndarray  # (n, k, d)


def probe(taught: Split, tested: Split) -> dict[str, float]:
    """Kernel ridge regression, fitted on `taught`: percent right, or R squared in percent.

    A property that does not vary in a set is left out.
    """
    flat = taught.latents.reshape(-1, taught.latents.shape[-1])
    kernel = Nystroem(
        gamma=0.25 / flat.shape[1], n_components=min(_LANDMARKS, len(flat)), random_state=0
    )
    lift = make_pipeline(StandardScaler(), kernel).fit(flat.astype(float))
    features, truths = [], []
    for split in (taught, tested):
        lifted = lift.transform(split.latents.reshape(-1, flat.shape[1]).astype(float))
        lifted = lifted.reshape(*split.latents.shape[:2], -1)
        matches, properties = _matched(split)
        # The sum over the slots knows neither their order nor the true masks.
        features.append(dict.fromkeys(properties, lifted[matches]) | {_COUNT: lifted.sum(1)})
        truths.append(properties | {_COUNT: np.array(list(map(_colours, split.scenes)))})
    return {
        name: 100 * _score(name, features[0][name], known, features[1][name], truths[1][name])
        for name, known in truths[0].items()
        if np.ptp(known) > 0
    }


def _score(
    name: str, seen: np.ndarray, known: np.ndarray, unseen: np.ndarray, true: np.ndarray
) -> float:
    def read(targets: np.ndarray) -> np.ndarray:
        return np.asarray(RidgeCV(_PENALTIES).fit(seen, targets).predict(unseen))

    if name in ("shape", "material"):
        return float(np.mean(read(np.eye(known.max() + 1)[known]).argmax(1) == true))
    if name == _COUNT:
        return float(np.mean(read(known).round() == true))
    return float(r2_score(true, read(known)))


def _matched(split: Split) -> tuple[tuple[np.ndarray, ...], dict[str, np.ndarray]]:
    """The scene and slot of each thing that shows, paired one to one by IoU, and its properties."""
    pairs, toys, places = [], [], []
    for number, (scene, slots) in enumerate(zip(split.scenes, split.slots, strict=True)):
        shown = np.unique(scene.ids[scene.ids > 0])
        overlaps = np.zeros((len(shown), split.latents.shape[1]))
        overlaps[:, : slots.max() + 1] = overlaps_of(scene.ids, slots)[shown]
        for thing, slot in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
            pairs.append((number, slot))
            toys.append(scene.toys[shown[thing] - 1])
            places.append(np.argwhere(scene.ids == shown[thing]).mean(0))
    return tuple(np.array(pairs).T), {
        "shape": np.array([toy.shape for toy in toys]),
        "colour": np.array([toy.rgb for toy in toys]),
        "position": np.array(places),
        "size": np.array([toy.size for toy in toys]),
        "material": np.array([int(toy.shiny) for toy in toys]),
    }


def _colours(scene: ToyScene) -> int:
    """How many different colours the things that show have."""
    return len({scene.toys[number - 1].rgb for number in np.unique(scene.ids) if number})
