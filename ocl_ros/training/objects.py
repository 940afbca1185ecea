"""Builds the space for taught objects: its axes, its concepts and their dimensions, and its thresholds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import track
from scipy import linalg
from sklearn.linear_model import LogisticRegression

from ocl_ros.concepts.slot_space import Projection, Space, unit
from ocl_ros.concepts.vocabulary import Vocabulary
from ocl_ros.perception.runtimes import Runtime
from ocl_ros.training.object_clips import davis_clips, retaken_clip, small_photo
from ocl_ros.training.object_pairs import Pairs, pair, video_frames, video_pairs
from ocl_ros.training.object_trials import HIT, Trial, outcomes, trials, watch
from ocl_ros.values.configs import METHODS, PRESETS
from ocl_ros.values.errors import InputError

WIDTH, CONCEPTS, DIMENSIONS = 192, 256, 4
_PAIRS_A_VIDEO, _MOST_STILLS = 24, 300
_HELD_OUT = 12  # one photo in so many fixes the thresholds, and teaches nothing else
_SHRINKAGE = 0.3  # of the mean variance of change, added to each feature's
_CLEAR_HIT = 0.45  # IoU
_WRONG_NAME = 2.0  # its cost, where a miss costs 1
_MEAN_SCALE = (20.0, -15.0)  # from a cosine to log odds, before its threshold is set
Sets = Sequence[Sequence[Trial]]


def train_space(
    runtime: Runtime, videos: Sequence[Path], photos: Sequence[Path], davis: Path
) -> Space:
    """Of the DAVIS videos it sees every second one, whose masks serve only to weigh the cues."""
    rng = np.random.default_rng(0)
    clips = list(davis_clips(davis, half=0, step=3))
    films = [*(clip.pictures for clip in clips), *map(video_frames, videos)]
    retaken = [retaken_clip(runtime, path, rng) for path in photos[::_HELD_OUT]]
    rest = [path for n, path in enumerate(photos) if n % _HELD_OUT]
    stills = [rest[n] for n in rng.permutation(len(rest))[:_MOST_STILLS].tolist()]
    seen = [
        pairs
        for frames in track(films, "Tracking")
        for pairs in video_pairs(runtime, frames, _PAIRS_A_VIDEO, rng)
    ]
    seen += [pair(runtime, bgr, bgr, rng) for bgr in map(small_photo, track(stills, "Retaking"))]
    projection = fit_projection(seen)
    space = Space(projection, fit_vocabulary(seen, projection, rng), {})
    sets = [(watch(runtime, own, PRESETS["default"]), n) for own, n in ((clips, 30), (retaken, 20))]
    once, twice = (
        [list(trials(runtime, space, own, strangers=n, twice=again)) for own, n in sets]
        for again in (False, True)
    )
    return calibrated(space, once, twice)


def fit_projection(samples: Iterable[Pairs]) -> Projection:
    """The axes along which patches differ most from their neighbours, and least from themselves."""
    change, contrast, patches = np.zeros(()), np.zeros(()), []
    for pairs in samples:
        frame, steps = pairs.frame.astype(np.float32), pairs.after.astype(np.float32) - pairs.before
        flat = frame.reshape(-1, frame.shape[2])
        apart = [frame[2:] - frame[:-2], frame[:, 2:] - frame[:, :-2]]
        gaps = np.vstack(
            [flat[::5] - flat.mean(0), *(a.reshape(-1, a.shape[2])[::9] for a in apart)]
        )
        change, contrast = change + steps.T @ steps, contrast + gaps.T @ gaps
        patches.append(flat[::23].copy())
    prior = np.full(len(change), _SHRINKAGE * np.trace(change) / len(change))
    prior[-3:] /= 16  # colours have no spurious directions to be guarded against
    best = (len(change) - WIDTH, len(change) - 1)
    ratios, axes = linalg.eigh(contrast, change + np.diag(prior), subset_by_index=best)
    axes *= ratios**0.25
    axes = (axes / axes.std()).astype(np.float16).astype(np.float32)  # as it will be stored
    placed = np.vstack(patches) @ axes
    ordinary = unit(placed - placed.mean(0))
    return Projection(axes, placed.mean(0), ordinary.T @ ordinary / len(ordinary))


def fit_vocabulary(
    seen: Sequence[Pairs], projection: Projection, rng: np.random.Generator
) -> Vocabulary:
    """From the objects alone, not the background. Each, in one pair of frames, is an episode."""
    before, after, episodes = [], [], []
    for number, pairs in enumerate(seen):
        own = pairs.things >= 0
        before.append(unit(pairs.before[own] @ projection.axes - projection.origin))
        after.append(unit(pairs.after[own] @ projection.axes - projection.origin))
        episodes.append(pairs.things[own] * len(seen) + number)
    return Vocabulary.learn(
        *map(np.concatenate, (before, after, episodes)),
        concepts=CONCEPTS,
        dimensions=DIMENSIONS,
        rng=rng,
    )


def calibrated(space: Space, held: Sets, twice: Sets) -> Space:
    """Each method's cues are weighed, and its threshold put at the least cost. Sets count equally."""
    scales = {"mean": np.array(_MEAN_SCALE), "second": np.zeros(1)}
    space = replace(space, scales=scales)
    for method in ("parts", "concepts"):
        cues, right, weights = map(
            np.concatenate, zip(*(_samples(space, own, method) for own in held), strict=True)
        )
        scales[method] = _weighed(cues, right, weights)
        scales["shortlist"] = _weighed(cues[:, :-2], right, weights)
    for method in METHODS:
        scales[method][-1] -= _threshold(space, held, method)
    once = [[trial.with_one_example() for trial in own] for own in twice]
    scales["second"][0] = _threshold(space, twice, "parts") - _threshold(space, once, "parts")
    return space


def _threshold(space: Space, held: Sets, method: str) -> float:
    results, thresholds = [outcomes(space, own, method) for own in held], np.linspace(-3, 4, 141)
    costs = np.array(
        [sum(np.dot(r.at(t), (-1, _WRONG_NAME)) / r.due for r in results) for t in thresholds]
    )
    # The middle of the trough is steadier than its lowest point.
    return float(np.average(thresholds, weights=np.exp((costs.min() - costs) / 0.03)))


def _samples(space: Space, held: Sequence[Trial], method: str) -> tuple[np.ndarray, ...]:
    cues, fits = [], []
    for trial in held:
        recogniser = trial.recogniser(space, method)
        for look in (look for look in trial.looks if look.due or not look.truth.any()):
            features = space.projection(look.patches)
            found = recogniser.candidates(look.patches, features, look.prediction)
            cues.append(recogniser.all_cues(found, features))
            fits += look.fits([region.box for region in found.regions]).tolist()
    right, wrong = np.greater(fits, _CLEAR_HIT), np.less(fits, HIT)
    if not (right.any() and wrong.any()):
        raise InputError("there are too few photos or DAVIS videos to fix the thresholds on")
    due, clear = sum(look.due for trial in held for look in trial.looks), right | wrong
    return np.vstack(cues)[clear], right[clear], np.full(clear.sum(), 100 / due)


def _weighed(cues: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    middle, spread = cues.mean(0), cues.std(0) + 1e-9
    fitted = LogisticRegression(max_iter=500).fit((cues - middle) / spread, right, weights)
    scale = fitted.coef_[0] / spread
    return np.append(scale, fitted.intercept_[0] - middle @ scale)
