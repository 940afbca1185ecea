"""What boxes in the image give, for things that have no place in 3D."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocl_ros.relations.pairs import ramp
from ocl_ros.relations.spatial import CARRIERS
from ocl_ros.values.labels import STANDING
from ocl_ros.values.scene import Node

_MOST = 300  # of the things in one image; the surest are kept


@dataclass(frozen=True)
class ImagePairs:
    nodes: Sequence[Node]
    boxes: np.ndarray  # (n, 4) x0, y0, x1, y1
    source: np.ndarray  # (m,) indices of both
    anchor: np.ndarray

    @classmethod
    def of(cls, objects: Sequence[Node]) -> ImagePairs:
        """Both ways round, where at least one of the two is not in 3D."""
        nodes = sorted((node for node in objects if node.box), key=lambda n: -n.score)[:_MOST]
        flat = np.array([node.extent is None for node in nodes], bool)
        wanted = (flat[:, None] | flat) & ~np.eye(len(nodes), dtype=bool)
        return cls(nodes, np.reshape([node.box for node in nodes], (-1, 4)), *np.nonzero(wanted))

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, kept: np.ndarray) -> ImagePairs:
        return ImagePairs(self.nodes, self.boxes, self.source[kept], self.anchor[kept])

    @cached_property
    def ids(self) -> np.ndarray:
        ids = np.array([node.id for node in self.nodes], int)
        return np.column_stack([ids[self.source], ids[self.anchor]])

    @cached_property
    def sizes(self) -> np.ndarray:
        """(n, 2) widths and heights."""
        return np.maximum(self.boxes[:, 2:] - self.boxes[:, :2], 1e-3)

    @cached_property
    def framed(self) -> np.ndarray:
        """(4, m) the source's box, where the anchor's runs from 0 to 1."""
        corner, size = np.tile(self.boxes[self.anchor, :2], 2), np.tile(self.sizes[self.anchor], 2)
        return np.asarray(((self.boxes[self.source] - corner) / size).T)

    @cached_property
    def gap(self) -> np.ndarray:
        """In diagonals of the smaller one."""
        own, other = self.boxes[self.source], self.boxes[self.anchor]
        gaps = np.maximum(own[:, :2] - other[:, 2:], other[:, :2] - own[:, 2:]).max(1, initial=0)
        diagonals = np.hypot(*self.sizes.T)
        return np.asarray(gaps / np.minimum(diagonals[self.source], diagonals[self.anchor]))

    def portable(self) -> ImagePairs:
        """Those in which the source could be carried, and touches the anchor."""
        standing = np.array([node.category in STANDING for node in self.nodes], bool)
        return self[~standing[self.source] & (self.gap < 0.25)]


def near(pairs: ImagePairs) -> np.ndarray:
    return ramp(pairs.gap, 0.5, 0)


def left_of(pairs: ImagePairs) -> np.ndarray:
    """As `spatial.towards` would have it, but for the depth that a picture does not give."""
    x0, _, x1, _ = pairs.framed
    overlap = (np.minimum(x1, 1) - np.maximum(x0, 0)) / np.minimum(x1 - x0 + 1e-9, 1)
    return np.asarray(ramp(overlap, 0.4, 0) * (x0 + x1 < 1))


def on(pairs: ImagePairs) -> np.ndarray:
    """The plain rule: the foot of a smaller thing is within the box of a carrier."""
    x0, y0, x1, foot = pairs.framed
    carrier = np.array([node.category in CARRIERS for node in pairs.nodes], bool)[pairs.anchor]
    within = (abs(x0 + x1 - 1) < 1) & (foot > 0) & (foot < 0.9) & ((x1 - x0) * (foot - y0) < 0.6)
    return np.asarray((0.8 - 0.3 * foot) * within * carrier)
