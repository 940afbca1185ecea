"""ACT-R's declarative memory, vectorised: spreading activation, partial matching and blending."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

from ocl_ros.values.folders import PACKAGE, replacing
from ocl_ros.values.labels import Distribution
from ocl_ros.values.weights import VERSION, read_metadata

SHIPPED_MEMORY = PACKAGE / "weights/memory.safetensors"


def similarity(first: np.ndarray, second: np.ndarray | float) -> np.ndarray:
    """Ratio similarity, from 0 for equals towards -1. One is added so that none is like a few."""
    return np.asarray((np.minimum(first, second) + 1) / (np.maximum(first, second) + 1) - 1)


@dataclass(frozen=True)
class Memory:
    slots: tuple[str, ...]
    rooms: tuple[str, ...]
    values: np.ndarray  # (slots, chunks), none below 0
    room_of: np.ndarray  # (chunks,) an index into `rooms`
    weights: np.ndarray  # (slots,) mismatch penalties
    strengths: np.ndarray  # (slots, rooms) of association
    base_levels: np.ndarray  # (chunks,)

    def cue(self, gist: Mapping[str, float]) -> np.ndarray:
        return np.array([gist.get(slot, 0.0) for slot in self.slots], np.float32)

    def activations(self, cue: np.ndarray, spread: Distribution) -> np.ndarray:
        """A = B + S + sum of w * similarity, over the cue's slots that are not NaN.

        S spreads to a chunk's kind of room from each slot, by the log of its value, and from `spread`.
        """
        # Most slots of a cue are 0, so only the others' share of the sum is worked out afresh.
        filled, known = np.flatnonzero(cue != 0), np.flatnonzero(cue > 0)
        match = self._match_of_nothing - self.weights[filled] @ self._likeness_to_none[filled]
        match += self.weights[known] @ similarity(self.values[known], cue[known, None])
        outside = np.array([spread.get(room, 0.0) for room in self.rooms], np.float32)
        sources = outside + np.log1p(cue[known]) @ self.strengths[known]
        return np.asarray(self.base_levels + sources[self.room_of] + match)

    def blend(self, activations: np.ndarray) -> Distribution:
        """Each kind of room's summed chance of retrieval, at a temperature of 1."""
        votes = np.bincount(self.room_of, softmax(activations), len(self.rooms)).clip(0, 1)
        return dict(zip(self.rooms, votes.tolist(), strict=True))

    @cached_property
    def presence(self) -> np.ndarray:
        """(slots, rooms): the share of each kind of room that has any of a thing."""
        kinds = np.eye(len(self.rooms))[self.room_of]
        return np.asarray((self.values >= 0.5) @ kinds / np.maximum(kinds.sum(0), 1))

    @cached_property
    def _likeness_to_none(self) -> np.ndarray:
        return similarity(self.values, 0)

    @cached_property
    def _match_of_nothing(self) -> np.ndarray:
        return np.asarray(self.weights @ self._likeness_to_none)

    def save(self, path: Path) -> None:
        arrays: dict[str, np.ndarray] = {
            "values": np.ascontiguousarray(self.values, np.float16),
            "room_of": self.room_of.astype(np.int16),
            "weights": self.weights.astype(np.float32),
            "strengths": self.strengths.astype(np.float32),
            "base_levels": self.base_levels.astype(np.float32),
        }
        names = {"slots": json.dumps(self.slots), "rooms": json.dumps(self.rooms)}
        with replacing(path) as scratch:
            save_file(arrays, scratch, {"kind": "memory", "version": str(VERSION), **names})

    @classmethod
    def load(cls, path: Path) -> Memory:
        metadata, arrays = read_metadata(path, "memory"), load_file(path)
        slots, rooms = (tuple(json.loads(metadata[key])) for key in ("slots", "rooms"))
        arrays["values"] = arrays["values"].astype(np.float32)
        arrays["room_of"] = arrays["room_of"].astype(np.intp)
        return cls(slots, rooms, **arrays)
