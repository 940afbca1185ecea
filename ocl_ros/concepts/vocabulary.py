"""The hierarchy's two levels: concepts of parts, and items that are arrangements of them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ocl_ros.concepts.dimensions import check_pairs, straight_dimensions
from ocl_ros.concepts.language import agree, count_votes
from ocl_ros.values.errors import InputError

MOST_PARTS = 1024  # of an item: comparing two takes the product of their parts
PAIRS_A_DIMENSION = 4  # a concept seen in fewer borrows the dimensions of all concepts together


@dataclass(frozen=True)
class Item:
    """An object, as the parts that it is made of."""

    concepts: np.ndarray  # (n,) which concept each part is
    features: np.ndarray  # (n, d) float32
    places: np.ndarray  # (n, p) float32
    shares: np.ndarray  # (concepts,) a unit vector: the root of each concept's share of the parts


@dataclass(frozen=True)
class Vocabulary:
    """Concepts over feature vectors. A dimension's index means the same change in all of them."""

    centres: np.ndarray  # (concepts, d) float32
    directions: np.ndarray  # (concepts, k, d) how a feature moves in one typical step
    readings: np.ndarray  # (concepts, k, d) how many steps a change of feature is
    blur: np.ndarray  # () the squared distance over which a part is shared between concepts

    @classmethod
    def learn(
        cls,
        before: np.ndarray,
        after: np.ndarray,
        episodes: np.ndarray,
        *,
        concepts: int,
        dimensions: int,
        rng: np.random.Generator,
    ) -> Vocabulary:
        """Row i is one part in two neighbouring frames. Parts of one episode moved together."""
        check_pairs(before, after, dimensions)
        if episodes.shape != before.shape[:1] or not 1 <= concepts <= len(before):
            raise InputError(
                f"{len(before)} pairs need as many episode numbers, and at most as many concepts"
            )
        before, steps = before.astype(np.float32), (after - before).astype(np.float32)
        centres = cluster(before, concepts, rng)
        gaps = squared_distances(before, centres)
        owners, episodes = gaps.argmin(1), np.unique(episodes, return_inverse=True)[1]
        common, moving = straight_dimensions(steps, dimensions, rng), steps.any(1)
        own = np.zeros((concepts, 2, dimensions, before.shape[1]), np.float32)
        moved = np.zeros((episodes.max() + 1, concepts, dimensions), np.float32)
        for concept in range(concepts):
            rows = np.flatnonzero((owners == concept) & moving)
            enough = len(rows) >= PAIRS_A_DIMENSION * dimensions
            own[concept] = straight_dimensions(steps[rows], dimensions, rng) if enough else common
            np.add.at(moved[:, concept], episodes[rows], steps[rows] @ own[concept, 1].T)
            moved[:, concept] /= np.bincount(episodes[rows], minlength=len(moved)).clip(1)[:, None]
        language = agree(count_votes(moved))
        shared = np.stack([language.shared(c, own[c].swapaxes(1, 2)) for c in range(concepts)])
        directions, readings = np.ascontiguousarray(shared.transpose(1, 0, 3, 2))
        return cls(centres, directions, readings, np.array(gaps.min(1).mean() / 4, np.float32))

    def find(self, features: np.ndarray, places: np.ndarray) -> Item:
        """Which concepts are present among these parts."""
        features, places = np.asarray(features, np.float32), np.asarray(places, np.float32)
        width = self.centres.shape[1]
        if places.ndim != 2 or features.shape != (len(places), width):
            raise InputError(
                f"parts are (n, {width}) features and (n, p) places, "
                f"not {features.shape} and {places.shape}"
            )
        if not 1 <= len(places) <= MOST_PARTS:
            raise InputError(f"an item has 1 to {MOST_PARTS} parts, not {len(places)}")
        if not np.isfinite(features.sum() + places.sum()):
            raise InputError("a part has a feature or place that is not finite")
        gaps = squared_distances(features, self.centres)
        belonging = nearness(gaps, float(self.blur))
        return Item(gaps.argmin(1), features, places, np.sqrt(belonging.mean(0)))

    def imagine(self, item: Item, change: np.ndarray) -> Item:
        """The item after all its concepts have moved by these (k,) steps."""
        change, count = np.asarray(change, np.float32), self.directions.shape[1]
        if change.shape != (count,):
            raise InputError(f"a change has {count} numbers, not the shape {change.shape}")
        return replace(item, features=item.features + self.motion(item.concepts, change))

    def motion(self, concepts: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """(..., d): how parts of these concepts move in (..., k) steps."""
        return (changes[..., None, :] @ self.directions[concepts])[..., 0, :]


def squared_distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """(..., m, n), between (..., m, d) and (..., n, d)."""
    gaps = these @ (-2 * those.swapaxes(-1, -2))
    gaps += np.einsum("...d,...d->...", these, these)[..., :, None]
    gaps += np.einsum("...d,...d->...", those, those)[..., None, :]
    return np.maximum(gaps, 0, out=gaps)


def nearness(gaps: np.ndarray, blur: float) -> np.ndarray:
    """Rows that sum to one, from squared distances."""
    # The cap keeps clear of denormal numbers, which are a hundred times slower.
    weights = np.exp(-np.minimum((gaps - gaps.min(-1, keepdims=True)) / max(blur, 1e-12), 30))
    return weights / weights.sum(-1, keepdims=True)


def cluster(samples: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """k-means, from seeds drawn far apart. scipy's seeding is quadratic in `count`."""
    samples = samples[rng.permutation(len(samples))[: 200 * count]]
    centres, gaps = samples[:count].copy(), np.full(len(samples), np.inf)
    for index in range(1, count):
        gaps = np.minimum(
            gaps, squared_distances(samples, centres[index - 1 : index])[:, 0] + 1e-12
        )
        centres[index] = samples[rng.choice(len(samples), p=gaps / gaps.sum())]
    for _ in range(15):
        owners = squared_distances(samples, centres).argmin(1)
        for index in np.unique(owners):
            centres[index] = samples[owners == index].mean(0)
    return centres
