"""Remembered rooms, as one chunk each, and what a gist brings to mind."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocl_ros.context.declarative import Chunks
from ocl_ros.context.gist import Gist, is_label
from ocl_ros.values.labels import MOVING


@dataclass(frozen=True)
class RoomMemory:
    kinds: tuple[str, ...]
    names: tuple[str, ...]  # of each chunk's room, such as a scan's
    chunks: Chunks
    kind_of: np.ndarray  # (chunks,) an index into `kinds`
    base_levels: np.ndarray  # (chunks,)
    sources: tuple[str, ...]  # the slots that spread activation to kinds of room
    centres: np.ndarray  # (sources,) a source's activation is log(1 + value) less this
    strengths: np.ndarray  # (sources, kinds) of association
    threshold: float  # of `familiarity`

    def source_levels(self, gist: Gist) -> np.ndarray:
        slots = gist.slots
        values = np.array([slots.get(source, 0.0) for source in self.sources], np.float32)
        return np.nan_to_num(np.log1p(values) - self.centres)

    def activations(self, gist: Gist, match: np.ndarray) -> np.ndarray:
        spread = self.source_levels(gist) @ self.strengths
        return np.asarray(self.base_levels + spread[self.kind_of] + match)

    def match(self, gist: Gist) -> np.ndarray:
        return self.chunks.match(self.chunks.cue(gist.slots))

    def familiarity(self, gist: Gist, kind: int) -> float:
        """The mean log chance of finding the room's things in such a room; large ones count most."""
        things = [label for label in gist.counts if label not in MOVING]
        weights = np.sqrt([gist.bulk(label) for label in things])
        chances = [self.presence[n][kind] if n in self.presence else 0 for n in things]
        return float(weights @ np.log(np.add(chances, 0.004)) / (weights.sum() + 0.5))

    @cached_property
    def presence(self) -> dict[str, np.ndarray]:
        """For each label, the share of each kind of room that has any."""
        kinds = np.eye(len(self.kinds), dtype=np.float32)[self.kind_of]
        shares = (self.chunks.values >= 0.5) @ kinds / np.maximum(kinds.sum(0), 1)
        return {s: row for s, row in zip(self.chunks.slots, shares, strict=True) if is_label(s)}
