"""Learns the terms of ACT-R's activation from labelled chunks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import log_softmax

from ocl_ros.context.declarative import similarity

_CUES, _RIVALS, _STEPS = 32, 600, 200  # of the search for weights


@dataclass(frozen=True)
class Examples:
    values: np.ndarray  # (n, slots); a cue's may be NaN
    kinds: np.ndarray  # (n,)
    spaces: np.ndarray  # (n,) those of one space must not vouch for each other


def learn_weights(cues: Examples, chunks: Examples, *, caution: float) -> np.ndarray:
    """Mismatch penalties under which a cue's own kind blends out of other spaces' chunks.

    Adam, on the weights' logarithms and a shared scale; `caution` holds them together.
    """
    rng, count = np.random.default_rng(0), cues.values.shape[1]
    logs, mean, square = np.zeros((3, count + 1), np.float32)
    logs[-1] = np.log(30 / (count + 10))
    for step in range(1, _STEPS + 1):
        own = rng.integers(len(cues.kinds), size=_CUES)
        rivals = rng.permutation(len(chunks.kinds))[:_RIVALS]
        asked, weights = cues.values[own], np.exp(logs[:-1] + logs[-1])
        gradient = np.zeros(count, np.float32)
        values, kinds, spaces = chunks.values[rivals], chunks.kinds[rivals], chunks.spaces[rivals]
        for cue, kind, space in zip(asked, cues.kinds[own], cues.spaces[own], strict=True):
            likeness, known = similarity(values, np.nan_to_num(cue)), ~np.isnan(cue)
            match = np.where(spaces == space, -1e4, likeness @ (weights * known))
            chances = np.exp(np.maximum(match - match.max(), -60))
            chances /= chances.sum()
            right = chances * (kinds == kind)
            # The floor under the right kind's chance lets a mislabelled room go.
            gradient += known * ((right.sum() * chances - right) @ likeness) / (right.sum() + 0.01)
        gradient *= weights / _CUES
        gradient = np.append(gradient + 2 * caution * logs[:-1], gradient.sum())
        mean += 0.1 * (gradient - mean)
        square += 0.02 * (gradient**2 - square)
        rate = 0.12 * min(1, 2 * (1 - step / _STEPS))
        logs -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.98**step)) + 1e-8)
    return np.asarray(np.exp(logs[:-1] + logs[-1]))


def learn_strengths(
    sources: np.ndarray, kinds: np.ndarray, shares: np.ndarray, count: int, *, caution: float
) -> tuple[np.ndarray, np.ndarray]:
    """Strengths (sources, count) and base levels by which each row's own kind is the most active.

    Multinomial regression, with each row counted by its share. A kind with no row gets no chance.
    """
    matrix = csr_matrix(sources) if (sources != 0).mean() < 0.3 else sources
    wanted = np.eye(count, dtype=np.float32)[kinds] * shares[:, None].astype(np.float32)
    absent = np.where(wanted.any(0), 0, -30).astype(np.float32)

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        both = flat.reshape(-1, count).astype(np.float32)
        strengths, logs = both[:-1], log_softmax(matrix @ both[:-1] + both[-1] + absent, axis=1)
        errors = np.exp(logs) * wanted.sum(1, keepdims=True) - wanted
        slope = np.vstack([matrix.T @ errors + caution * strengths, errors.sum(0)])
        loss = caution * np.square(strengths, dtype=float).sum() / 2 - (wanted * logs).sum(
            dtype=float
        )
        return loss, slope.ravel().astype(float)

    start = np.zeros((sources.shape[1] + 1) * count)
    found = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 120}).x
    both = found.reshape(-1, count).astype(np.float32)
    return both[:-1], both[-1] + absent
