"""The space in which taught objects are compared: patches, less all that a change of view does to them."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file, save_file

from ocl_ros.concepts.vocabulary import Vocabulary, nearness, squared_distances
from ocl_ros.values.errors import ModelError
from ocl_ros.values.folders import PACKAGE, replacing
from ocl_ros.values.weights import MASK_ZOOM, VERSIONS, Patches, read_metadata

SHIPPED_SPACE = PACKAGE / "weights/objects.safetensors"
# From the logarithms of blue, green and red to red against green, blue against green, and lightness.
_OPPONENTS = np.array([[0, -9, 9], [9, -9, 0], [2.2 / 3] * 3], np.float32).T
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 12)
_HUES = ((-2.7, -1.1, 0, 1.1, 2.7, 5.4, 10), (-6.3, -2.7, -1.1, 0, 1.1, 2.7, 5.4))
_PALETTE = np.stack(np.meshgrid(*_HUES, (7.9, 9.5, 10.8, 11.9)), -1).reshape(-1, 3)
_KINDRED = nearness(squared_distances(_PALETTE, _PALETTE), 1.0).astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...d,...d->...", vectors, vectors) + 1e-12)[..., None]


def patch_colours(patches: Patches) -> np.ndarray:
    """(n, 3): each one's mean opponent colours."""
    logs = cv2.resize(
        cv2.LUT(patches.guide, _LOGARITHMS), patches.grid[::-1], interpolation=cv2.INTER_AREA
    )
    return np.asarray(logs.reshape(-1, 3) @ _OPPONENTS)


def palettes(patches: Patches, weights: np.ndarray) -> np.ndarray:
    """For each row of (k, n) weights, the root of each colour's share: a unit vector."""
    (rows, columns), used = patches.grid, np.flatnonzero(weights.any(0))
    cells = patches.guide.reshape(rows, MASK_ZOOM, columns, MASK_ZOOM, 3)
    blue, green, red = (cells[used // columns, :, used % columns].reshape(len(used), -1, 3) >> 3).T
    places = _nearest_colours()[blue, green, red] + len(_PALETTE) * np.arange(len(used))
    counts = np.bincount(places.ravel(), minlength=len(used) * len(_PALETTE)).astype(np.float32)
    return unit(np.sqrt(weights[:, used] @ counts.reshape(len(used), -1) @ _KINDRED))


@cache
def _nearest_colours() -> np.ndarray:
    colours = _LOGARITHMS[4::8][np.indices((32,) * 3).reshape(3, -1).T] @ _OPPONENTS
    return squared_distances(colours, _PALETTE.astype(np.float32)).argmin(1).reshape((32,) * 3)


@dataclass(frozen=True)
class Projection:
    axes: np.ndarray  # (features + 3, d): of a patch's features, and then of its colours
    origin: np.ndarray  # (d,)
    clutter: np.ndarray  # (d, d) the second moments of ordinary patches in it

    def __call__(self, patches: Patches) -> np.ndarray:
        """(n, d) unit vectors."""
        features = patches.features.reshape(-1, len(self.axes) - 3)
        return unit(
            features @ self.axes[:-3] + patch_colours(patches) @ self.axes[-3:] - self.origin
        )


@dataclass(frozen=True)
class Space:
    projection: Projection
    vocabulary: Vocabulary
    # By method, each cue's weight in the log odds and then the bias. `second` holds what a second
    # example adds to the threshold.
    scales: Mapping[str, np.ndarray]

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.projection.axes.tobytes()).hexdigest()[:8]

    def save(self, path: Path) -> None:
        tensors = asdict(self.projection) | asdict(self.vocabulary)
        halves = {name: np.array(value, np.float16, order="C") for name, value in tensors.items()}
        scales = {f"scale/{name}": value.astype(np.float32) for name, value in self.scales.items()}
        metadata = {"kind": "objects", "version": str(VERSIONS["objects"])}
        with replacing(path) as scratch:
            save_file(halves | scales, scratch, metadata)

    @classmethod
    def load(cls, path: Path = SHIPPED_SPACE) -> Space:
        read_metadata(path, "objects")
        tensors = {name: value.astype(np.float32) for name, value in load_file(path).items()}
        try:
            projection, vocabulary = (
                [tensors.pop(spec.name) for spec in fields(kind)]
                for kind in (Projection, Vocabulary)
            )
        except KeyError as error:
            raise ModelError(f"{path} lacks {error}") from error
        scales = {name.removeprefix("scale/"): value for name, value in tensors.items()}
        return cls(Projection(*projection), Vocabulary(*vocabulary), scales)
