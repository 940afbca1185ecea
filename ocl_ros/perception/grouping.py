"""What Slot Attention on features starts from: compact tokens, and groups of like patches as seeds.

A fixed set of learned slots would cut every picture into as many pieces, whatever it shows.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from ocl_ros.concepts.slot_space import unit
from ocl_ros.concepts.vocabulary import squared_distances
from ocl_ros.values.weights import GROUPS, TOKEN

_WHITENING = 0.25  # the power of its variance by which each axis is divided
_UNLIKE = 0.75  # the mean cosine distance from which two groups stay apart
_FAR = 0.5  # added to it for each squared side of the picture between two patches


def late(features: np.ndarray) -> np.ndarray:
    """The last two of the backbone's three depths. The first tells textures apart, not things."""
    return features[..., features.shape[-1] // 3 :]


@dataclass(frozen=True)
class Reduction:
    axes: np.ndarray  # (late features, TOKEN)
    origin: np.ndarray  # (TOKEN,)

    @classmethod
    def fit(cls, patches: np.ndarray) -> Reduction:
        """The principal axes of (n, f) features."""
        variances, axes = np.linalg.eigh(np.cov(late(patches), rowvar=False))
        axes = axes[:, ::-1][:, :TOKEN] / (variances[::-1][:TOKEN] + 1e-3) ** _WHITENING
        origin = late(patches).mean(0) @ axes
        return cls(np.ascontiguousarray(axes, np.float32), origin.astype(np.float32))

    @classmethod
    def read(cls, path: Path) -> Reduction:
        tensors = load_file(path)
        return cls(tensors["axes"], tensors["origin"])

    def __call__(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(rows, columns, f) to the tokens, of unit variance, and (rows, columns, 1) groups."""
        rows, columns, _ = features.shape
        tokens = unit(late(features).reshape(rows * columns, -1) @ self.axes - self.origin)
        places = np.indices((rows, columns), np.float32).reshape(2, -1).T / (rows * columns) ** 0.5
        apart = 1 - tokens @ tokens.T + _FAR * squared_distances(places, places)
        tree = linkage(squareform(apart.clip(0), checks=False), "average")
        groups = _largest(fcluster(tree, _UNLIKE, "distance"))
        return (TOKEN**0.5 * tokens).reshape(rows, columns, -1), groups.reshape(rows, columns, 1)


def _largest(groups: np.ndarray) -> np.ndarray:
    """Numbered from 1 by size. Lone patches, and the groups past the most, get 0."""
    sizes = np.bincount(groups)
    order = np.argsort(-sizes, kind="stable")[: np.clip((sizes > 1).sum(), 1, GROUPS)]
    numbers = np.zeros(len(sizes), np.uint8)
    numbers[order] = np.arange(len(order)) + 1
    return np.asarray(numbers[groups])
