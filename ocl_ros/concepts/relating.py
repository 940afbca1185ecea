"""How well two items' concepts stand in the same relations.

Relations hold when parts change together. So the example is imagined under one smooth change, of
place and along the shared dimensions, and whatever is left over counts against it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocl_ros.concepts.vocabulary import Item, Vocabulary, squared_distances
from ocl_ros.values.errors import InputError

FAR = np.float32(30)  # a cost at which two parts have nothing to do with each other


@dataclass(frozen=True)
class Tolerances:
    look: float = 0.5  # the distance between two features of one part
    place: float = 0.2  # how far a part strays from where its neighbours put it
    search: float = 0.6  # the same, before anything is known of the change
    rounds: int = 3  # of pairing the parts and fitting the change
    stretch: float = 0.2  # of an item's size: its turning, scaling and shear
    bend: float = 0.0  # how far a region moves apart from the rest; 0 for rigid things
    reach: float = 0.8  # the radius of such a region
    change: float = 1.0  # steps along the shared dimensions; 0 leaves them unused
    missing: float = 3.0  # the most that a part with no partner costs
    strain: float = 0.0  # the weight of the change's own size in the cost
    mutual: bool = False  # also change the item into the example, which takes twice as long

    def __post_init__(self) -> None:
        for name in ("look", "place", "search", "rounds", "reach", "missing"):
            if not getattr(self, name) > 0:
                raise InputError(f"the tolerance {name} is above zero, not {getattr(self, name)}")


def likeness(
    vocabulary: Vocabulary,
    examples: Sequence[Item],
    items: Sequence[Item],
    tolerances: Tolerances,
    *,
    relations: bool = True,
) -> np.ndarray:
    """From 0 to 1 for each example and its item. Without relations, parts pair by look alone."""
    if len({(item.features.shape[1], item.places.shape[1]) for item in (*examples, *items)}) > 1:
        raise InputError("the items differ in the lengths of their features or places")
    known, seen = _Batch.of(examples), _Batch.of(items)
    ways = [(known, seen), (seen, known)] if tolerances.mutual and relations else [(known, seen)]
    return np.exp(-np.mean([_misfit(vocabulary, *way, tolerances, relations) for way in ways], 0))


@dataclass(frozen=True)
class _Batch:
    """Items, padded to one number of parts and centred."""

    real: np.ndarray
    concepts: np.ndarray
    features: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, items: Sequence[Item]) -> _Batch:
        counts = np.array([len(item.concepts) for item in items])
        real = np.arange(counts.max()) < counts[:, None]

        def padded(arrays: list[np.ndarray]) -> np.ndarray:
            whole = np.zeros(real.shape + arrays[0].shape[1:], arrays[0].dtype)
            whole[real] = np.concatenate(arrays)
            return whole

        places = padded([item.places for item in items])
        places -= places.sum(1, keepdims=True) / counts[:, None, None]
        concepts, features = [item.concepts for item in items], [item.features for item in items]
        return cls(real, padded(concepts), padded(features), places)


def _misfit(
    vocabulary: Vocabulary, known: _Batch, seen: _Batch, allowed: Tolerances, relations: bool
) -> np.ndarray:
    """The mean cost of a part's best partner, from both sides."""
    padding = np.float32(1e6) * ~(known.real[:, :, None] & seen.real[:, None, :])
    if relations:
        costs, strain = _fit(vocabulary, known, seen, padding, allowed)
    else:
        costs, strain = _costs(known.features, seen.features, allowed.look) + padding, np.zeros(1)
    left = sum(
        (_capped(costs.min(axis), allowed.missing) * side.real).sum(1) / side.real.sum(1)
        for axis, side in ((2, known), (1, seen))
    )
    return left / 2 + allowed.strain * strain


def _fit(
    vocabulary: Vocabulary, known: _Batch, seen: _Batch, padding: np.ndarray, allowed: Tolerances
) -> tuple[np.ndarray, np.ndarray]:
    """The cost of each pair of parts once the example has changed, and the size of that change."""
    looks = _costs(known.features, seen.features, allowed.look) + padding
    basis, places = _basis(known.places, allowed), known.places
    for spread in np.geomspace(allowed.search, allowed.place, allowed.rounds).tolist():
        pairs = _pair(looks + _costs(places, seen.places, spread), allowed.missing)
        mass = pairs.sum(2, keepdims=True)
        amounts = _ridge(basis, mass, pairs @ seen.places - mass * known.places, spread)
        places = known.places + basis @ amounts
    if allowed.change and vocabulary.directions.size:
        gaps = pairs @ seen.features - mass * known.features
        steps = (vocabulary.readings[known.concepts] @ gaps[..., None])[..., 0]
        smooth = np.concatenate([np.ones_like(mass), basis[..., 1:]], 2) * allowed.change
        change = smooth @ _ridge(smooth, mass, steps, 1.0)
        moved = vocabulary.motion(known.concepts, change)
        looks = _costs(known.features + moved, seen.features, allowed.look) + padding
    return looks + _costs(places, seen.places, allowed.place), (amounts**2).sum((1, 2)) / 2


def _basis(places: np.ndarray, allowed: Tolerances) -> np.ndarray:
    """Smooth fields over the parts, each as large as is usual: a shift, stretches, and bends."""
    fields = [np.full_like(places[..., :1], allowed.search), allowed.stretch * places]
    if allowed.bend:
        ticks = [np.linspace(-1.5, 1.5, 4, dtype=np.float32) * allowed.reach] * places.shape[2]
        knots = np.stack(np.meshgrid(*ticks), -1).reshape(-1, places.shape[2])
        fields.append(allowed.bend * np.exp(-np.minimum(_costs(places, knots, allowed.reach), FAR)))
    return np.concatenate(fields, 2)


def _pair(costs: np.ndarray, missing: float) -> np.ndarray:
    """Each part of either item shares out half a vote among its likely partners."""
    weights, none = np.exp(-np.minimum(costs, FAR)), float(np.exp(-min(missing, float(FAR) / 2)))
    return weights * sum(0.5 / (weights.sum(axis, keepdims=True) + none) for axis in (1, 2))


def _ridge(basis: np.ndarray, mass: np.ndarray, pulls: np.ndarray, noise: float) -> np.ndarray:
    """The likeliest amounts of each field, under a unit normal prior."""
    across = basis.swapaxes(1, 2)
    prior = noise**2 * np.eye(basis.shape[2], dtype=np.float32)
    return np.linalg.solve(across @ (mass * basis) + prior, across @ pulls)


def _costs(these: np.ndarray, those: np.ndarray, spread: float) -> np.ndarray:
    scale = 0.5**0.5 / spread
    return squared_distances(these * scale, those * scale)


def _capped(costs: np.ndarray, most: float) -> np.ndarray:
    return most * -np.expm1(-costs / most)
