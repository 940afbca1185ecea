"""What keeps edges from flickering: hysteresis on their fits, and a second update to confirm."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ocl_ros.values.scene import ROBOT, Relation, SceneGraph

HOLDS, LASTS = 0.5, 0.3  # the fits at which an edge begins, and below which it ends
_LEAP = 0.5  # metres in one update that are no glitch of the map
_LOYALTY = 0.15  # the lead by which a rival takes a source's one edge
_NEWS = 0.05  # the least change of a score that is reported

Key = tuple[str, str, tuple[int, ...]]


@dataclass(frozen=True)
class Scored:
    """Would-be edges of one name."""

    name: str
    ids: np.ndarray  # (m, 2) or (m, 3)
    fits: np.ndarray  # (m,)
    viewpoint: str = ""
    single: bool = False  # a source has at most one
    scores: np.ndarray | None = None  # what to report, if not the fits


def keyed(edges: Iterable[Relation]) -> dict[Key, Relation]:
    return {(edge.name, edge.viewpoint, edge.ids): edge for edge in edges}


def steadied(scored: Scored, held: dict[Key, Relation]) -> list[Relation]:
    """Those that hold, or that were `held` and last. An edge with no news is the same object."""
    rows, name, viewpoint = np.flatnonzero(scored.fits >= LASTS), scored.name, scored.viewpoint
    scores = (scored.fits if scored.scores is None else scored.scores)[rows].round(2).tolist()
    every, fits = list(zip(*scored.ids[rows].T.tolist(), strict=True)), scored.fits[rows]
    olds = [held.get((name, viewpoint, ids)) for ids in every]
    lasting = np.array([old is not None for old in olds], bool)
    kept = np.flatnonzero(lasting | (fits >= HOLDS))
    if scored.single:
        kept = kept[np.argsort(-(fits + _LOYALTY * lasting)[kept], kind="stable")]
        kept = np.sort(kept[np.unique(scored.ids[rows[kept], 0], return_index=True)[1]])
    return [
        old
        if (old := olds[n]) and abs(old.score - scores[n]) < _NEWS
        else Relation(name, every[n], scores[n], viewpoint)
        for n in kept.tolist()
    ]


class Debouncer:
    """An edge begins or ends when two updates in a row say so; at once if a thing is new or leaps."""

    def __init__(self) -> None:
        self.shown: dict[Key, Relation] = {}
        self._found: dict[Key, Relation] = {}
        self._places: dict[int | str, Sequence[float]] = {}

    def __call__(self, found: dict[Key, Relation], scene: SceneGraph) -> dict[Key, Relation]:
        places: dict[int | str, Sequence[float]] = {
            node.id: node.extent.centre if node.extent else (0, 0, 0) for node in scene.nodes
        }
        places[ROBOT] = (0, 0, 0) if scene.observer is None else scene.observer[:3, 3].tolist()
        before = self._places
        still = {k for k, at in places.items() if k in before and math.dist(at, before[k]) < _LEAP}
        shown = dict(found)
        for key in sorted(found.keys() ^ self.shown.keys()):
            _, viewpoint, ids = key
            sudden = (key in found) != (key in self._found)
            if sudden and still.issuperset(ids) and (viewpoint != ROBOT or ROBOT in still):
                if key in found:
                    del shown[key]
                else:
                    shown[key] = self.shown[key]
        self.shown, self._found, self._places = shown, found, places
        return shown
