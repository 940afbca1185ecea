"""Learned dimensions against the true factors, which only the scoring here ever sees."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import spearmanr

from ocl_ros.concepts.curved import CurvedConcept
from ocl_ros.concepts.repertoire import Film, Repertoire
from ocl_ros.sim import shapes
from ocl_ros.sim.shapes import FACTORS

EPISODES = 4000  # that each concept sees
COUNT = len(FACTORS)
MISLEADING = 0.2
GOOD = 0.95  # a rank correlation


@dataclass(frozen=True)
class Trial:
    """Poses that were not trained on, and what a concept made of their pictures."""

    factors: np.ndarray  # (n, 3)
    poses: np.ndarray  # (n, 3)

    @classmethod
    def of(
        cls, pose: Callable[[np.ndarray], np.ndarray], shape: np.ndarray, rng: np.random.Generator
    ) -> Trial:
        factors = rng.random((1000, COUNT))
        return cls(factors, pose(shapes.noisy(shapes.render(shape, factors), rng)))

    def table(self) -> np.ndarray:
        """Rank correlations, of each factor with each dimension."""
        return spearmanr(self.factors, self.poses)[0][:COUNT, COUNT:]

    def pairing(self) -> tuple[np.ndarray, np.ndarray]:
        """For each factor, a dimension of its own and their signed rank correlation."""
        table = self.table()
        factors, dimensions = linear_sum_assignment(np.abs(table), maximize=True)
        return dimensions, table[factors, dimensions]

    def plots(self) -> dict[str, tuple[int, np.ndarray]]:
        return {
            FACTORS[factor]: (int(own), np.c_[self.factors[:, factor], self.poses[:, own]])
            for factor, own in enumerate(self.pairing()[0])
        }


def by_factor(correlations: np.ndarray) -> dict[str, float]:
    """In %."""
    return dict(zip(FACTORS, (100 * correlations).tolist(), strict=True))


def learn_heart(seed: int, *, shuffled: bool = False) -> tuple[CurvedConcept, Trial]:
    """With `shuffled`, the same frames come in pairs that are no neighbours."""
    rng, heart = np.random.default_rng(seed), shapes.heart()
    before, after = shapes.film(heart, shapes.draw_steps(EPISODES, rng), rng)
    concept = CurvedConcept.learn(before, rng.permutation(after) if shuffled else after, COUNT, rng)
    return concept, Trial.of(concept.pose, heart, rng)


def heart_figures(trials: Sequence[Trial], control: Trial) -> dict[str, dict[str, float]]:
    fits = np.abs([trial.pairing()[1] for trial in trials])
    good = int((fits.min(1) >= GOOD).sum())
    return {
        f"mean; all three reach {100 * GOOD:.0f} on {good} of {len(fits)} seeds": by_factor(
            fits.mean(0)
        ),
        "least": by_factor(fits.min(0)),
        "with the pairs shuffled": by_factor(np.abs(control.pairing()[1])),
    }


def crowd_steps(
    count: int, rng: np.random.Generator, *, always: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Which two concepts each episode shows, (n, 2), and their steps, (n, 2, 3).

    In a misleading episode the second concept follows the first along the wrong dimensions, and
    each pair of concepts errs in one way of its own, so the false votes add up and do not cancel.
    Either a fifth of the episodes mislead, or a fifth of the pairs of concepts `always` do.
    """
    pairs = np.transpose(np.triu_indices(count, 1))
    which = np.arange(EPISODES * count // 2) % len(pairs)
    steps = shapes.draw_steps(len(which), rng)
    turns, signs = rng.integers(1, COUNT, (len(pairs), 1)), rng.choice((-1, 1), (len(pairs), COUNT))
    wrong = np.take_along_axis(steps, (np.arange(COUNT) + turns[which]) % COUNT, 1) * signs[which]
    among = len(pairs) if always else len(which)
    misleads = rng.permutation(among) < round(MISLEADING * among)
    misleads = misleads[which] if always else misleads
    return pairs[which], np.stack([steps, np.where(misleads[:, None], wrong, steps)], 1)


def match_crowd(seed: int, count: int = 20, *, always: bool = False) -> dict[str, float]:
    """How many dimensions follow the same factor, the same way, as the first concept's do."""
    rng = np.random.default_rng(seed)
    crowd = [shapes.scribble(rng) for _ in range(count)]
    shown, steps = crowd_steps(count, rng, always=always)

    def films() -> Iterator[Film]:
        for index, shape in enumerate(crowd):
            episodes, side = np.nonzero(shown == index)
            yield Film(*shapes.film(shape, steps[episodes, side], rng), episodes)

    repertoire = Repertoire.learn(films(), COUNT, rng)
    trials = [Trial.of(partial(repertoire.pose, c), shape, rng) for c, shape in enumerate(crowd)]
    order, fits = np.array([trial.pairing() for trial in trials]).swapaxes(0, 1)
    shared = (order + 1) * np.sign(fits)
    # The same concepts with each one's own order and signs, as they were before the votes.
    language, dimensions = repertoire.language, order.astype(int)
    own = np.take_along_axis((language.order + 1) * language.signs, dimensions, 1) * np.sign(fits)
    return {
        "dimensions": shared.size,
        "matched": int((shared == shared[0]).sum()),
        "without votes": int((own == own[0]).sum()),
        "least correlation, %": 100 * float(np.abs(fits).min()),
    }
