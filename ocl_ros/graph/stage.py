"""The scene graph: Slots in, a lasting SceneGraph out."""

from __future__ import annotations

import itertools
import math

from ocl_ros.camera.pairing import WORLD_FRAMES
from ocl_ros.graph.fusion import Fusion
from ocl_ros.graph.hierarchy import Hierarchy
from ocl_ros.graph.regions import Regions
from ocl_ros.graph.rooms import Rooms
from ocl_ros.graph.things import Thing, shares
from ocl_ros.values.configs import GraphConfig
from ocl_ros.values.frame import DataClock
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.values.slots import Slots


class Mapper:
    def __init__(self, config: GraphConfig, *, epoch: int = 0) -> None:
        self.config = config
        self.epoch = epoch
        self._clock = DataClock()
        self.reset()

    def reset(self) -> None:
        ids = itertools.count(1)
        self.epoch += 1
        self._rooms, self._hierarchy, self._regions = Rooms(ids), Hierarchy(ids), Regions(ids)
        self._fusion = Fusion(ids, self.config.min_confidence)
        self._latest: Slots | None = None
        self._shown = -math.inf

    @property
    def due(self) -> bool:
        """Whether it is time for a snapshot."""
        return self._clock.now - self._shown >= 1 / self.config.rate

    def update(self, slots: Slots) -> None:
        before, now = self._clock.now, self._clock.advance(slots.stamp)
        latest = self._latest
        if latest and _rank(slots) < _rank(latest):
            self.reset()
        # What was seen with no pose, or in another frame, has no place in this map.
        if not (self._latest and self._latest.fixed and slots.frame != self._latest.frame):
            self._latest = slots
            self._regions.update(slots)
            self._rooms.move(slots, self._fusion.fuse(slots, now))
        self._rooms.glimpse(slots, now - before)

    def snapshot(self) -> SceneGraph:
        self._shown, latest = self._clock.now, self._latest
        if latest is None:
            return SceneGraph(epoch=self.epoch)
        floor = self._regions.floor.top if self._regions.floor else None
        self._fusion.settle(floor, fixed=latest.fixed)
        things = self._fusion.confirmed()
        # In a frame that moves with the camera, a place is known only while it is in view.
        placed = {t.id: t.shape.parts for t in things if t.shape and (latest.fixed or t.slot)}
        objects = [_node(thing, placed=thing.id in placed) for thing in things]
        regions = self._regions.nodes()
        rooms, room_of = self._rooms.divide(objects, regions, floor)
        nodes, edges = self._hierarchy(rooms, room_of, objects, placed, regions)
        look = rooms[0].look
        return SceneGraph(
            nodes, edges, latest.stamp, latest.frame, latest.fixed, self.epoch, latest.pose, look
        )


def _rank(slots: Slots) -> int:
    """Lower for a better frame to map in."""
    if not slots.fixed:
        return len(WORLD_FRAMES)
    return WORLD_FRAMES.index(slots.frame) if slots.frame in WORLD_FRAMES else 0


def _node(thing: Thing, *, placed: bool) -> Node:
    shape = thing.shape if placed else None
    return Node(
        id=thing.id,
        kind="object",
        label=thing.label,
        score=thing.confidence,
        raw=shares(thing.raw),
        primed=shares(thing.primed),
        extent=shape.box if shape else None,
        heading=shape.heading if shape else None,
        uncertainty=thing.error if shape else None,
        last_seen=thing.stamp,
        in_view=thing.slot is not None,
        box=thing.slot.box if thing.slot else None,
        slot=thing.slot.id if thing.slot else None,
    )
