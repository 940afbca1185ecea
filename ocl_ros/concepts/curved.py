"""A concept over its whole range of change, where the features no longer move in straight lines."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import linalg

from ocl_ros.concepts.dimensions import check_pairs, disentangle
from ocl_ros.concepts.vocabulary import cluster, nearness, squared_distances
from ocl_ros.values.errors import InputError

VIEWS = 250  # of a concept that it remembers
LEAST_PAIRS = 4 * VIEWS  # fewer leave the views' order to chance
MOST_DIMENSIONS = 4  # that so many views can cover
CANDIDATES = 4  # slow functions tried for each dimension
DEGREE = 12  # of the highest harmonic of one dimension that is recognised; less, of several
LEVELS = np.linspace(-0.5, 0.5, 33)
BLUR = 5.0  # of the mean squared distance to the nearest landmark


@dataclass(frozen=True)
class Patchwork:
    """A smooth function, as a blend of its values at some landmarks."""

    landmarks: np.ndarray  # (m, inputs)
    blur: float  # a squared distance
    values: np.ndarray  # (m, outputs)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        gaps = squared_distances(checked_rows(points, self.landmarks.shape[1]), self.landmarks)
        return nearness(gaps, self.blur) @ self.values


@dataclass(frozen=True)
class CurvedConcept:
    """A pose has a number for each dimension: the share of the frames seen below it, less a half."""

    slow: Patchwork  # features to functions that each follow one dimension
    levels: np.ndarray  # (k, LEVELS) their quantiles
    draw: Patchwork  # (n, k) poses to (n, d) features

    @classmethod
    def learn(
        cls, before: np.ndarray, after: np.ndarray, count: int, rng: np.random.Generator
    ) -> CurvedConcept:
        """Neighbouring frames belong next to each other, so a dimension is what changes slowly."""
        check_pairs(before, after, count)
        if count > MOST_DIMENSIONS:
            raise InputError(
                f"a curved concept has at most {MOST_DIMENSIONS} dimensions, not {count}"
            )
        if len(before) < LEAST_PAIRS:
            raise InputError(f"a concept needs {LEAST_PAIRS} pairs of frames, not {len(before)}")
        frames = np.concatenate([before, after], dtype=np.float32)
        views, blur, blends = _landmarks(frames, rng)
        slowest = _slowest(blends, CANDIDATES * count)
        slowest = slowest[:, _fresh(blends @ slowest, count)]
        slowest = slowest @ disentangle(blends @ slowest, rng).T
        slow = blends @ slowest
        levels = np.quantile(slow, LEVELS + 0.5, axis=0).T
        knots, reach, blends = _landmarks(_straightened(slow, levels), rng)
        pictures = np.linalg.solve(blends.T @ blends + 1e-2 * np.eye(VIEWS), blends.T @ frames)
        return cls(Patchwork(views, blur, slowest), levels, Patchwork(knots, reach, pictures))

    def pose(self, features: np.ndarray) -> np.ndarray:
        """(n, k) from -0.5 to 0.5, for (n, d) features."""
        return _straightened(self.slow(features), self.levels)


def checked_rows(points: np.ndarray, width: int) -> np.ndarray:
    points = np.asarray(points, np.float32)
    if points.shape[1:] != (width,) or not np.isfinite(points).all():
        raise InputError(f"this concept takes finite rows of {width}, not these {points.shape}")
    return points


def lattice(ticks: int, count: int) -> np.ndarray:
    """(ticks ** count, count) evenly spaced poses; the last dimension runs fastest."""
    return np.indices((ticks,) * count, np.float32).reshape(count, -1).T / (ticks - 1) - 0.5


def _landmarks(
    points: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, float, np.ndarray]:
    """Landmarks among the points, a blur that spans their gaps, and each point as their blend."""
    landmarks = cluster(points[rng.permutation(len(points))[: 5 * VIEWS]], VIEWS, rng)
    gaps = squared_distances(points, landmarks)
    blur = BLUR * float(gaps.min(1).mean())
    return landmarks, blur, nearness(gaps, blur)


def _slowest(blends: np.ndarray, count: int) -> np.ndarray:
    """Slow feature analysis (Wiskott and Sejnowski, 2002): least E[step²] at unit variance."""
    steps = np.subtract(*np.split(blends, 2))
    power, speed = (rows.T.astype(float) @ rows / len(rows) for rows in (blends, steps))
    ridge = 1e-4 * np.trace(speed) / VIEWS * np.eye(VIEWS)
    values, functions = linalg.eigh(
        power, speed + ridge, subset_by_index=(VIEWS - count - 1, VIEWS - 1)
    )
    return (functions / np.sqrt(values))[:, -2::-1]  # the slowest of all is the constant


def _fresh(slow: np.ndarray, count: int) -> list[int]:
    """The slowest functions that are no polynomials of those before them.

    A long dimension's harmonics, which are such polynomials, can be slower than a short dimension.
    """
    chosen = [0]
    while (found := len(chosen)) < count:
        terms = combinations_with_replacement(range(found + 1), DEGREE // found)
        factors = np.c_[np.ones(len(slow)), slow[:, chosen]]
        polynomials = linalg.orth(np.transpose([factors[:, term].prod(1) for term in terms]))
        fresh = ((polynomials.T @ slow) ** 2).sum(0) / len(slow) < 0.5
        if not fresh.any():
            raise InputError(f"these frames show only {found} of the {count} dimensions")
        chosen.append(int(fresh.argmax()))
    return chosen


def _straightened(slow: np.ndarray, levels: np.ndarray) -> np.ndarray:
    columns = [
        np.interp(column, level, LEVELS) for column, level in zip(slow.T, levels, strict=True)
    ]
    return np.stack(columns, 1).astype(np.float32)
