"""Maps of simulated rooms against their exact truth."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from ocl_ros.perception.streams import Source
from ocl_ros.pipeline import Pipeline
from ocl_ros.sim.recording import LENS, WORLD, truth_of
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import CAMERA, Shot, tour
from ocl_ros.values.frame import SECOND, Frame
from ocl_ros.values.geometry import wrap
from ocl_ros.values.labels import SEATED_ROOMS, SEATS, TABLES
from ocl_ros.values.scene import Node, SceneGraph

_IN_VIEW = 3  # frames in which a thing must fill 0.2% of the picture, to be owed a place in the map
_WITHIN = 0.5  # metres


@dataclass
class Tally:
    found: int = 0
    missed: int = 0
    extra: int = 0
    rooms: list[bool] = field(default_factory=list)
    layouts: list[bool] = field(default_factory=list)  # the same, with the look left out
    metres: list[float] = field(default_factory=list)
    degrees: list[float] = field(default_factory=list)

    def add(self, scene: SceneGraph, truth: SceneGraph, in_view: set[int]) -> None:
        """Seats and tables, one to one by label. One that was hardly in view counts neither way."""
        true, mapped = _furniture(truth), _furniture(scene)
        apart = np.reshape(
            [[_distance(a, b) for b in mapped] for a in true], (len(true), len(mapped))
        )
        pairs = [
            (a, b)
            for a, b in zip(*linear_sum_assignment(apart), strict=True)
            if apart[a, b] < _WITHIN
        ]
        owed = [(a, b) for a, b in pairs if true[a].id in in_view]
        self.found += len(owed)
        self.missed += sum(node.id in in_view for node in true) - len(owed)
        self.extra += len(mapped) - len(pairs)
        self.rooms.append(scene.of_kind("room")[0].label == truth.of_kind("room")[0].label)
        for a, b in owed:
            self.metres.append(apart[a, b])
            wanted, heading = true[a].heading, mapped[b].heading
            if wanted is not None:
                self.degrees.append(
                    180 if heading is None else math.degrees(abs(wrap(heading - wanted)))
                )

    def figures(self) -> dict[str, float]:
        return {
            "seats and tables": self.found + self.missed,
            "missed": self.missed,
            "extra": self.extra,
            "F1, %": 200 * self.found / max(2 * self.found + self.missed + self.extra, 1),
            "median cm": 100 * float(np.median(self.metres or [np.nan])),
            "median degrees": float(np.median(self.degrees or [np.nan])),
            "rooms right, %": 100 * float(np.mean(self.rooms)),
            "by layout alone, %": 100 * sum(self.layouts) / len(self.rooms),
        }


def map_accuracy(
    pipeline: Pipeline, *, rooms: int, seed: int, frames: int
) -> dict[str, dict[str, float]]:
    """For `rooms` of each kind, and for all."""
    tallies = {kind: Tally() for kind in (*SEATED_ROOMS, "all")}
    for kind in SEATED_ROOMS:
        for number in range(seed, seed + rooms):
            room, shown = furnish(kind, number), Counter[int]()
            pipeline.reset()
            for _ in pipeline.run(_sources(tour(room, frames=frames, seed=number), shown)):
                pass
            in_view = {item for item, count in shown.items() if count >= _IN_VIEW}
            for name in (kind, "all"):
                tallies[name].add(pipeline.scene(), truth_of(room), in_view)
                tallies[name].layouts.append(
                    pipeline.context.classify(pipeline.scene()).label == kind
                )
    return {name: tally.figures() for name, tally in tallies.items()}


def _sources(shots: Iterable[Shot], shown: Counter[int]) -> Iterator[Source]:
    for shot in shots:
        items = shot.truth.items
        shown.update(np.flatnonzero(np.bincount(items.ravel()) > 0.002 * items.size).tolist())
        yield partial(frame_of_shot, shot)


def frame_of_shot(shot: Shot) -> Frame:
    return Frame(shot.bgr, round(shot.time * SECOND), LENS, CAMERA, shot.depth, WORLD, shot.pose)


def _furniture(scene: SceneGraph) -> list[Node]:
    return [node for node in scene.of_kind("object") if node.label in SEATS | TABLES]


def _distance(first: Node, second: Node) -> float:
    if first.label != second.label or not first.extent or not second.extent:
        return _WITHIN
    return min(math.dist(first.extent.centre, second.extent.centre), _WITHIN)
