"""What is known of one taught object, from views of its examples at several distances and angles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocl_ros.concepts.slot_regions import mask_region
from ocl_ros.concepts.slot_space import Space, palettes, unit
from ocl_ros.concepts.vocabulary import Item
from ocl_ros.values.weights import Patches

_CLUTTER, _RIDGE = 0.3, 0.3  # the weights of ordinary patches, and of the prior, in a detector


@dataclass(frozen=True)
class View:
    """An example as the backbone sees it once."""

    features: np.ndarray  # (n, d) in the space
    mask: np.ndarray  # (rows * MASK_ZOOM, columns * MASK_ZOOM) bool
    palette: np.ndarray
    plain: np.ndarray  # the mean of its patches' own features, as a unit vector

    @classmethod
    def of(cls, patches: Patches, mask: np.ndarray, space: Space) -> View:
        weights = mask_region(mask).weights.reshape(1, -1) ** 2
        plain = unit(weights[0] @ patches.features.reshape(weights.size, -1))
        features = space.projection(patches).astype(np.float16)
        return cls(features, mask, palettes(patches, weights)[0], plain)


@dataclass(frozen=True)
class Known:
    """Each array but the detector has a row for each view."""

    label: str
    examples: int
    detector: np.ndarray  # (d,) gives about 1 on a patch of the thing, and 0 on others
    means: np.ndarray
    plain: np.ndarray
    palettes: np.ndarray
    shares: np.ndarray  # of the concepts
    sides: np.ndarray  # the logarithms of its box's width and height, in patches
    items: Sequence[Item]

    @classmethod
    def of(cls, label: str, examples: Sequence[Sequence[View]], space: Space) -> Known:
        views = [view for example in examples for view in example]
        regions = [mask_region(view.mask) for view in views]
        features = [view.features.astype(np.float32) for view in views]
        weights = [region.weights.ravel() for region in regions]
        means = unit(np.array([w**2 @ own for w, own in zip(weights, features, strict=True)]))
        items = [r.item(own, space.vocabulary) for r, own in zip(regions, features, strict=True)]
        counts = [len(example) for example in examples]
        return cls(
            label,
            len(examples),
            _detector(features, weights, space.projection.clutter),
            _steadied(means, counts),
            _steadied(np.array([view.plain for view in views]), counts),
            np.array([view.palette for view in views]),
            np.array([item.shares for item in items]),
            np.log([region.box[2:] - region.box[:2] for region in regions]),
            items,
        )


def _steadied(means: np.ndarray, counts: Sequence[int]) -> np.ndarray:
    """Each view's, drawn halfway to that of its whole example."""
    examples = np.split(means, np.cumsum(counts)[:-1])
    return unit(np.vstack([own + unit(own.sum(0)) for own in examples]))


def _detector(
    features: Sequence[np.ndarray], weights: Sequence[np.ndarray], clutter: np.ndarray
) -> np.ndarray:
    """Ridge regression of the mask, in which the thing and its surroundings count equally."""
    patches, shares = np.vstack(features), np.concatenate(weights)
    counts = [own / own.sum() + (1 - own) / max((1 - own).sum(), 1) for own in weights]
    mass, width = np.concatenate(counts) / len(weights), len(clutter)
    moments = (patches.T * mass) @ patches + _CLUTTER * clutter + _RIDGE / width * np.eye(width)
    target = (mass * shares) @ patches
    detector = np.linalg.solve(moments, target)
    return np.asarray(detector * (mass @ shares) / (target @ detector), np.float32)
