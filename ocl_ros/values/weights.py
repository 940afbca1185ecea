"""What a file of trained weights says about itself, and what its network returns."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from ocl_ros.values.errors import ModelError
from ocl_ros.values.folders import PACKAGE

SHIPPED_HEAD = PACKAGE / "weights/head.safetensors"
PATCH = 14  # pixels of the network's input
MASK_ZOOM = 4  # mask pixels along a patch
HINTS = 16  # boxes at which the network can be asked to look
FEATURE_SLOTS = "feature_slots"  # the kind of file that holds Slot Attention on features
TOKEN, GROUPS = 128, 24  # its numbers for each patch, and its most seeds
# The newest; every older one is read too.
VERSIONS = {
    FEATURE_SLOTS: 1,
    "head": 2,
    "memory": 2,
    "objects": 1,
    "reasoning": 1,
    "relations": 1,
    "slots": 1,
}


def read_header(path: Path) -> dict[str, str]:
    try:
        with safe_open(path, "numpy") as file:
            return file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path} is not a readable safetensors file: {error}") from error


def read_metadata(path: Path, kind: str) -> dict[str, str]:
    """The header of one of our safetensors files, checked to be a `kind` that we can read."""
    metadata = read_header(path)
    if metadata.get("kind") != kind:
        raise ModelError(f"{path} is not an ocl_ros {kind} file")
    if metadata.get("version") not in [str(n + 1) for n in range(VERSIONS[kind])]:
        raise ModelError(f"{path} has format version {metadata.get('version')}; upgrade ocl_ros")
    return metadata


@dataclass(frozen=True)
class ModelCard:
    labels: tuple[str, ...]
    rooms: tuple[str, ...]

    def metadata(self) -> dict[str, str]:
        names = {"labels": json.dumps(self.labels), "rooms": json.dumps(self.rooms)}
        return {"kind": "head", "version": str(VERSIONS["head"]), **names}

    @classmethod
    def read(cls, path: Path) -> ModelCard:
        metadata = read_metadata(path, "head")
        return cls(tuple(json.loads(metadata["labels"])), tuple(json.loads(metadata["rooms"])))


class Patches(NamedTuple):
    """What the backbone makes of one image."""

    features: np.ndarray  # (rows, columns, f) float32
    guide: np.ndarray  # (rows * MASK_ZOOM, columns * MASK_ZOOM, 3) uint8: the image itself

    @property
    def grid(self) -> tuple[int, int]:
        return self.features.shape[0], self.features.shape[1]


class Reconstruction(NamedTuple):
    """The picture as a model draws it again, at the model's own size."""

    masks: np.ndarray  # (m, h, w), which sum to 1
    objects: np.ndarray  # (m, h, w, 3) BGR from 0 to 1
    sources: np.ndarray  # (k,) the mask that each slot is a piece of, or -1

    def picture(self) -> np.ndarray:
        """(h, w, 3) uint8."""
        return self._painted(np.ones((1, len(self.masks))))

    def tiles(self) -> np.ndarray:
        """(h, (k + 1) * w, 3) uint8: the masks that gave no slot, and then each slot's, on black."""
        own = self.sources[:, None] == np.arange(len(self.masks))
        return self._painted(np.vstack([~own.any(0), own]))

    def _painted(self, chosen: np.ndarray) -> np.ndarray:
        tiles = np.tensordot(chosen, self.masks[..., None] * self.objects, 1)
        return np.asarray(np.rint(255 * np.hstack(list(tiles)).clip(0, 1)), np.uint8)


class Prediction(NamedTuple):
    """The network's answer for one image."""

    scores: np.ndarray  # (k, labels) each the chance that the slot is such a thing; 0 if spare
    boxes: np.ndarray  # (k, 4) in patches
    owners: np.ndarray  # (rows * MASK_ZOOM, columns * MASK_ZOOM) uint8: a slot's index + 1, or 0
    margins: np.ndarray  # the same size: by how many logits the owner won
    latents: np.ndarray  # (k, d) unit vectors
    look: np.ndarray  # (rooms,) what kind of room the picture alone suggests
    descriptor: np.ndarray  # a unit vector for the whole picture; a head's is the backbone's own
    reconstruction: Reconstruction | None = None
