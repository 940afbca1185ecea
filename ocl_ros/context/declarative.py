"""ACT-R's declarative memory, vectorised. A chunk's activation is the sum of these terms:

A_i = B_i + sum_j W_j S_ji + sum_k w_k similarity(cue_k, chunk_ik) + noise
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

DECAY = 0.5


def base_levels(chunk_of: np.ndarray, ages: np.ndarray, count: int) -> np.ndarray:
    """B_i = ln sum_j t_j^-d, over the references to each of `count` chunks: recency and frequency."""
    with np.errstate(divide="ignore"):
        return np.log(np.bincount(chunk_of, ages**-DECAY, count))


def similarity(first: np.ndarray, second: np.ndarray | float) -> np.ndarray:
    """Ratio similarity, from 0 for equals towards -1. One is added so that none is like a few."""
    return np.asarray(-np.abs(first - second) / (np.maximum(first, second) + 1))


def noisy(activations: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
    """With logistic noise, whose scale is ACT-R's s."""
    if not scale:
        return activations
    draws = rng.random(len(activations), np.float32).clip(1e-7)
    return np.asarray(activations + scale * np.log(draws / (1 - draws)))


def recall_probability(activation: float, threshold: float, scale: float) -> float:
    """The chance that noise of this scale leaves a chunk above the retrieval threshold."""
    return float(expit((activation - threshold) / scale))


@dataclass(frozen=True)
class Blend:
    """The chance of retrieving each chunk, by which each has its say."""

    chances: np.ndarray

    @classmethod
    def of(
        cls, activations: np.ndarray, *, temperature: float = 1.0, threshold: float = -np.inf
    ) -> Blend | None:
        """None is a retrieval failure: no chunk reaches the threshold."""
        top = activations.max(initial=-np.inf)
        if top < threshold or top == -np.inf:
            return None
        # The floor keeps float32 clear of its slow denormal numbers.
        odds = np.exp(np.maximum((activations - top) / temperature, -60)) * (
            activations >= threshold
        )
        return cls(odds / odds.sum())

    def numbers(self, values: np.ndarray) -> np.ndarray:
        """The value with the least squared dissimilarity to all, for each row of (..., chunks)."""
        return np.asarray(values @ self.chances.astype(values.dtype))

    def symbols(self, symbol_of: np.ndarray, count: int) -> np.ndarray:
        """Each symbol's summed chance."""
        return np.bincount(symbol_of, self.chances, count).clip(0, 1)


@dataclass(frozen=True)
class Chunks:
    slots: tuple[str, ...]
    values: np.ndarray  # (slots, chunks) float32, none below 0
    weights: np.ndarray  # (slots,) mismatch penalties

    def __len__(self) -> int:
        return self.values.shape[1]

    def cue(self, slots: Mapping[str, float]) -> np.ndarray:
        return np.array([slots.get(slot, 0.0) for slot in self.slots], np.float32)

    def match(self, cue: np.ndarray) -> np.ndarray:
        """Partial matching, over the cue's slots that are not NaN."""
        # Most slots of a cue are 0, so only the others' share of the sum is worked out afresh.
        filled, known = np.flatnonzero(cue != 0), np.flatnonzero(cue > 0)
        match = self._match_of_nothing - self.weights[filled] @ self._likeness_to_none[filled]
        for first in range(0, len(known), 8):  # a few rows at a time stay in the cache
            rows = known[first : first + 8]
            match += self.weights[rows] @ similarity(self.values[rows], cue[rows, None])
        return np.asarray(match)

    def spread(self, sources: Mapping[str, float], strength: float) -> np.ndarray:
        """From each source to the chunks that hold it: W_j (S - ln fan_j), and never negative."""
        gains = self.cue(sources) * np.maximum(strength - np.log(self.fans), 0)
        rows = np.flatnonzero(gains)
        return np.asarray(gains[rows].astype(np.float32) @ (self.values[rows] >= 0.5))

    @cached_property
    def fans(self) -> np.ndarray:
        """How many chunks hold each slot, counting the source itself."""
        return np.asarray(1 + (self.values >= 0.5).sum(1))

    @cached_property
    def _likeness_to_none(self) -> np.ndarray:
        return similarity(self.values, 0)

    @cached_property
    def _match_of_nothing(self) -> np.ndarray:
        return np.asarray(self.weights @ self._likeness_to_none)
