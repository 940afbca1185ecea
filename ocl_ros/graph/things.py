"""The evidence for one object."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from ocl_ros.graph.names import Names
from ocl_ros.graph.shapes import Shape
from ocl_ros.graph.surface import Surface
from ocl_ros.values.labels import UNKNOWN, Distribution, best
from ocl_ros.values.scene import Node
from ocl_ros.values.slots import Slot

SUPPORT = 1.6  # summed scores that confirm an object
_FLECK = 0.15  # sightings with depth, for each one without
_MEMORY = 60.0  # chances to be seen, beyond which old ones fade


@dataclass(eq=False)
class Thing:
    id: int
    label: str = UNKNOWN
    alias: str = ""  # a file's finer name for that label
    raw: dict[str, float] = field(default_factory=dict)  # summed scores
    primed: dict[str, float] = field(default_factory=dict)
    names: Names = field(default_factory=Names)  # shown in place of `label`
    support: float = 0.0  # summed raw scores of its sightings
    chances: float = 0.0  # frames that showed it, or should have
    confirmed: bool = False
    surface: Surface | None = None
    sketched: bool = False  # the surface is only the box that a file gave
    grown: bool = False  # the surface has changed since the shape was worked out
    measured: bool = False
    depth_credit: float = 0.0  # above 0 while enough of its sightings have had depth
    error: float = np.inf  # of its best sighting
    sight: np.ndarray = field(default_factory=lambda: np.zeros(2))  # summed directions of view
    shape: Shape | None = None
    track: tuple[str, int] = ("", 0)  # camera and track
    slot: Slot | None = None  # in that camera's latest frame
    stamp: int = 0
    sighted: tuple[str, int] = ("", 0)  # the camera and slot id of the sighting at that stamp
    time: float = 0.0  # of the last sighting, by the data's clock
    vacant: int = 0  # frames in a row that have seen through its place

    @property
    def confidence(self) -> float:
        return min(self.support / max(self.chances, 1e-9), 1.0)

    def node(self, *, placed: bool = True, framed: bool = True) -> Node:
        """With its place if it is `placed`, and its box in the image if it is `framed`."""
        shape, slot = self.shape if placed else None, self.slot if framed else None
        return Node(
            id=self.id,
            kind="object",
            label=self.names.name or self.label,
            alias="" if self.names.name else self.alias,
            score=self.confidence,
            raw=shares(self.raw),
            primed=shares(self.primed),
            extent=shape.box if shape else None,
            heading=shape.heading if shape else None,
            uncertainty=self.error if shape else None,
            last_seen=self.stamp,
            in_view=self.slot is not None,
            box=slot.box if slot else None,
            slot=slot.id if slot else None,
        )

    def moved(self, motion: np.ndarray) -> Thing:
        return replace(
            self,
            surface=self.surface.moved(motion) if self.surface else None,
            shape=self.shape.moved(motion) if self.shape else None,
            sight=motion[:2, :2] @ self.sight,
        )

    def count(self, support: float, chances: float) -> None:
        fade = _MEMORY / max(self.chances + chances, _MEMORY)
        self.support, self.chances = (
            (self.support + support) * fade,
            (self.chances + chances) * fade,
        )

    def witness(self, slot: Slot) -> None:
        """Only the raw scores say that it exists; a confident sighting says most about what it is."""
        weight = best(slot.raw)[1]
        self._name(slot.raw, slot.primed, weight)
        self.names.witness(slot.taught)
        self.count(slot.evidence, 1)

    def locate(self, slot: Slot, eye: np.ndarray, *, afresh: bool) -> None:
        """Depth overrules what was inferred without it, unless it is a rare fleck of a black thing."""
        if not len(slot.points):
            return
        self.depth_credit += 1 if slot.measured else -_FLECK
        if self.surface and not afresh and slot.measured != (self.depth_credit > 0):
            return
        if afresh or self.sketched or self.surface is None or slot.measured != self.measured:
            self.sketched = False
            self.surface, self.measured, self.error = (
                Surface(slot.points),
                slot.measured,
                slot.error,
            )
            self.sight = np.zeros(2)
        else:
            self.surface.add(slot.points, np.ones(len(slot.points)))
        towards = (slot.points.mean(0) - eye)[:2]
        self.sight += towards / (np.linalg.norm(towards) + 1e-9)
        self.error = min(self.error, slot.error)

    def absorb(self, other: Thing) -> None:
        self._name(other.raw, other.primed, 1)
        self.names.absorb(other.names)
        # A frame that gave the sighting to one of them counted as a miss for the other.
        self.count(other.support, max(other.chances - self.chances, other.support))
        self.confirmed |= other.confirmed
        self.sight += other.sight
        self.depth_credit += other.depth_credit
        if (not other.sketched, other.measured) > (not self.sketched, self.measured):
            self.surface, self.measured, self.sketched = other.surface, other.measured, False
        elif (
            self.surface
            and other.surface
            and (other.sketched, other.measured) == (self.sketched, self.measured)
        ):
            self.surface.absorb(other.surface)
        self.error = min(self.error, other.error)
        if other.time > self.time:
            self.sighted = other.sighted
            self.track, self.slot, self.stamp, self.time = (
                other.track,
                other.slot,
                other.stamp,
                other.time,
            )

    def _name(self, raw: Distribution, primed: Distribution, weight: float) -> None:
        for sums, scores in ((self.raw, raw), (self.primed, primed)):
            for label, score in scores.items():
                sums[label] = sums.get(label, 0.0) + weight * score
        if (label := best(self.raw)[0]) != self.label:
            self.label, self.alias = label, ""


def shares(sums: dict[str, float]) -> Distribution:
    """The leading labels, as parts of one."""
    leading = Counter(sums).most_common(5)
    total = sum(score for _, score in leading) + 1e-12
    return {label: score / total for label, score in leading}
