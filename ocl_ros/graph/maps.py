"""All that is known in one frame and one epoch, and its snapshots."""

from __future__ import annotations

import math

import numpy as np

from ocl_ros.graph.fusion import Fusion
from ocl_ros.graph.hierarchy import Hierarchy
from ocl_ros.graph.ids import Ids
from ocl_ros.graph.inventory import Inventory
from ocl_ros.graph.names import Names
from ocl_ros.graph.regions import Regions
from ocl_ros.graph.replays import Replays
from ocl_ros.graph.rooms import Rooms
from ocl_ros.graph.settling import settle
from ocl_ros.graph.shifts import Shift
from ocl_ros.values.boxes import box_ious
from ocl_ros.values.errors import InputError
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.values.slots import Slots

_VICINITY, _MOST_NEAR = 10.0, 80  # metres, and objects
_FILLS = 0.6  # IoU
_LEAD = 1.0  # seconds of silence after which another camera's own frame becomes the graph's


class Map:
    def __init__(self, ids: Ids, epoch: int, min_confidence: float, *, room: int = 0) -> None:
        self.ids, self.epoch, self._min_confidence = ids, epoch, min_confidence
        self.frame, self.fixed = "", False
        self.loaded = False  # from a file, whose odometry frame may have been another boot's
        self.latest: Slots | None = None  # of the camera that is the observer
        self.revision = 0  # counts changes
        self.rooms = Rooms(ids, room or next(ids))
        self.inventory, self.regions, self.hierarchy = Inventory(), Regions(ids), Hierarchy(ids)
        self.fusion = Fusion(self.inventory, ids)
        self.objects: dict[int, Node] = {}  # the confirmed things, as of the last snapshot
        self._replays, self._led = Replays(), -math.inf

    @property
    def blank(self) -> bool:
        return self.latest is None and not self.loaded

    def update(self, slots: Slots, now: float, seconds: float) -> None:
        self.revision += 1
        # Cameras with no pose share no frame, so only one of them can give places.
        if slots.fixed or now - self._led > _LEAD or slots.camera == self._lead:
            self.latest, self._led = slots, now
            self.frame, self.fixed = slots.frame, slots.fixed
        replayed = slots.fixed and self._replays.seen(slots)
        if self.latest is slots and not replayed:
            self.regions.update(slots, now)
        self.rooms.move(slots, self.fusion.fuse(slots, now, replayed=replayed), self.objects, now)
        self.rooms.glimpse(slots, seconds, fresh=not (slots.repeated or replayed))

    def shift(self, shift: Shift) -> None:
        for part in (self.inventory, self.regions, self.rooms.places):
            part.shift(shift)

    def sighting(self, key: int) -> tuple[str, int, int]:
        """The camera, stamp and slot id of an object's last one."""
        if key not in self.objects or key not in self.inventory.things:
            raise InputError(f"the scene graph has no object with id {key}")
        thing = self.inventory.things[key]
        if not thing.sighted[1]:
            raise InputError(f"object {key} is not in view: turn the camera to it, and try again")
        return thing.sighted[0], thing.stamp, thing.sighted[1]

    def object_in(self, camera: str, box: np.ndarray) -> int:
        """The id of the thing that fills this box of the camera's latest image, or 0."""
        fits = {
            thing.id: box_ious(box[None], np.array([thing.slot.box]))[0, 0]
            for thing in map(self.inventory.things.__getitem__, self.inventory.watched)
            if thing.slot and thing.track[0] == camera
        }
        return max((key for key in fits if fits[key] > _FILLS), key=fits.__getitem__, default=0)

    def rename(self, key: int, names: Names) -> None:
        self.inventory.things[key].names = names
        self.inventory.unsettled.add(key)
        self.revision += 1

    def snapshot(self, *, whole: bool = True) -> SceneGraph:
        """Short of the whole: the robot's room and those in view, at a cost that does not grow."""
        if self.blank:
            return SceneGraph(epoch=self.epoch)
        floor = self.regions.floor.top if self.regions.floor else None
        self._settle(floor)
        pose = self.latest.pose if self.latest else None
        eye = None if whole or pose is None or not self.fixed else pose[None, :3, 3]
        regions, rooms, whole = self.regions.nodes(eye, _VICINITY), self.rooms, eye is None
        rooms.divide(self.objects, self.inventory.things, regions, floor, whole=whole)
        objects = [
            self.objects[k] for k in sorted(self.objects if eye is None else self._near(eye))
        ]
        homes = {node.id: rooms.home(node.id) for node in objects}
        if not whole:
            shown = {rooms.current, *homes.values()}
            regions = [node for node in regions if rooms.home(node.id) in shown]
        homes = {node.id: rooms.home(node.id) for node in regions} | homes
        parts = {
            node.id: shape.parts
            for node in objects
            if node.extent and (shape := self.inventory.things[node.id].shape)
        }
        room_nodes = rooms.nodes(homes.values(), whole=whole)
        nodes, edges = self.hierarchy(room_nodes, homes, objects, parts, regions, whole=whole)
        stamp, look = self.latest.stamp if self.latest else 0, room_nodes[0].look
        return SceneGraph(nodes, edges, stamp, self.frame, self.fixed, self.epoch, pose, look)

    @property
    def _lead(self) -> str:
        return self.latest.camera if self.latest else ""

    def _settle(self, floor: float | None) -> None:
        frames, least = self.fusion.frames, self._min_confidence
        for key in settle(
            self.inventory, floor, frames=frames, min_confidence=least, fixed=self.fixed
        ):
            thing = self.inventory.things.get(key)
            if thing is None or not thing.confirmed:
                self.objects.pop(key, None)
                continue
            # In a frame that moves with a camera, a place is known only while that one sees it.
            framed = self.fixed or self.latest is None or thing.track[0] == self._lead
            placed = self.fixed or self.latest is None or (framed and thing.slot is not None)
            self.objects[key] = thing.node(placed=placed, framed=framed)

    def _near(self, eye: np.ndarray) -> list[int]:
        keys = {*self.inventory.near(eye, _VICINITY), *self.inventory.watched}
        near, spot = [self.objects[key] for key in keys if key in self.objects], eye[0].tolist()
        rooms = {self.rooms.current, *(self.rooms.home(node.id) for node in near if node.in_view)}
        ranked = sorted(
            (not node.in_view, math.dist(spot, node.extent.centre), node.id)
            for node in near
            if node.extent and self.rooms.home(node.id) in rooms
        )
        return [key for *_, key in ranked[:_MOST_NEAR]]
