"""A concept's dimensions of change, from pairs of neighbouring frames and no labels."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from ocl_ros.values.errors import InputError


def check_pairs(before: np.ndarray, after: np.ndarray, count: int) -> None:
    if before.ndim != 2 or before.shape != after.shape:
        raise InputError(f"pairs are two arrays (n, d), not {before.shape} and {after.shape}")
    if not (np.isfinite(before).all() and np.isfinite(after).all()):
        raise InputError("a pair of frames has a feature that is not finite")
    if not 1 <= count <= min(before.shape[1], len(before) - 1):
        raise InputError(f"{count} dimensions cannot be learned from pairs of shape {before.shape}")
    if np.array_equal(before, after):
        raise InputError("nothing changes within these pairs of frames")


def principal_axes(samples: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The (count, d) unit vectors along which samples lie furthest from zero, and how far (rms)."""
    width = samples.shape[1]
    moments = (samples.T @ samples).astype(float) / len(samples)
    powers, axes = linalg.eigh(moments, subset_by_index=(width - count, width - 1))
    return axes.T[::-1], np.sqrt(np.maximum(powers[::-1], 1e-9 * powers[-1] + 1e-30))


def disentangle(white: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rotation R for which the columns of `white @ R.T` are most independent (FastICA)."""
    rotation = linalg.polar(rng.normal(size=(white.shape[1],) * 2))[0]
    for _ in range(100):
        bent = np.tanh(white @ rotation.T)
        update = bent.T @ white / len(white) - (1 - bent**2).mean(0)[:, None] * rotation
        rotation, last = linalg.polar(update)[0], rotation
        if np.abs((rotation * last).sum(1)).min() > 1 - 1e-7:
            break
    return rotation


def straight_dimensions(
    steps: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Directions and readings, each (count, d), for changes small enough to be straight.

    A unit is a typical step: `step @ readings.T` measures one, and `that @ directions` remakes it.
    """
    axes, sizes = principal_axes(steps, count)
    whitening = axes / sizes[:, None]
    rotation = disentangle(steps @ whitening.T, rng)
    return rotation @ (axes * sizes[:, None]), rotation @ whitening
