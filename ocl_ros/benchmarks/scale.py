"""What a frame costs after perception, in a small map and in a large one."""

from __future__ import annotations

import copy
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ocl_ros import msg
from ocl_ros.context.stage import Context
from ocl_ros.graph.keeping import Keeper
from ocl_ros.graph.maps import Map
from ocl_ros.graph.places import Place
from ocl_ros.graph.regions import Wall
from ocl_ros.graph.shifts import moved_box
from ocl_ros.graph.stage import Mapper
from ocl_ros.nodes.probe import delivered
from ocl_ros.values.configs import ContextConfig, GraphConfig
from ocl_ros.values.frame import SECOND
from ocl_ros.values.slots import Slots
from ocl_ros.wire import scene as wire
from ocl_ros.wire.slots import read_slots, slots_fields
from ocl_ros.wire.world_model import read_world_model, world_model_fields

_WALL = 0.3  # metres between two rooms


def frame_costs(
    tour: Sequence[Slots], objects: int, *, rate: float, seconds: float
) -> dict[str, float]:
    """In ms of processor time a frame, as the tour goes round one room among copies of it."""
    with tempfile.TemporaryDirectory() as folder:
        mapper = Mapper(GraphConfig(folder=folder))
        keeper = Keeper(mapper, "scene_graph")
        loop = _Loop(mapper, keeper)
        for slots in tour:
            mapper.update(slots)
            if mapper.due:
                mapper.snapshot()
        mapper.snapshot()
        _multiply(mapper.map, objects)
        loop.show(whole=True, now=0)  # once, as after loading, it is all new
        loop.spent.clear()
        # To the end of a round, so that whole snapshots and saves have their true share.
        frames, wholes = 0, loop.wholes
        while frames < seconds * rate or loop.wholes == wholes:
            frames, wholes = frames + 1, loop.wholes
            stamp = tour[-1].stamp + round(frames / rate * SECOND)
            loop.take(replace(tour[frames % len(tour)], stamp=stamp), frames / rate)
        keeper.close()
    figures = {name: 1000 * total / frames for name, total in loop.spent.items()}
    return {"objects": len(mapper.map.objects), **figures, "in all": sum(figures.values())}


class _Loop:
    """The work of the scene graph and context nodes, with each message serialised and read back."""

    def __init__(self, mapper: Mapper, keeper: Keeper) -> None:
        self.spent: dict[str, float] = {}
        self.wholes, self._saved = 0, 0.0
        self._mapper, self._keeper, self._context = mapper, keeper, Context(ContextConfig())
        self._messages = wire.SceneMessages(msg.SceneGraph)

    def take(self, slots: Slots, now: float) -> None:
        with self._timing("messages"):
            slots = read_slots(delivered(msg.SlotArray, slots_fields(slots)))
        with self._timing("fusion"):
            self._mapper.update(slots)
        if self._mapper.due:
            self.show(whole=self._mapper.whole_due, now=now)

    def show(self, *, whole: bool, now: float) -> None:
        notes = self._keeper.annotations
        with self._timing("snapshots"):
            scene = self._mapper.snapshot(whole=whole)
            annotated = notes.on(scene, whole=whole)
        with self._timing("messages"):
            fields = self._messages.fields(annotated, whole=whole)
            heard = wire.read_scene_graph(delivered(msg.SceneGraph, fields))
        with self._timing("context"):
            said = self._context(heard, whole=whole)
        with self._timing("messages"):
            read_world_model(delivered(msg.WorldModel, world_model_fields(said.world)))
            named = delivered(msg.SceneClass, wire.scene_class_fields(said.scene_class, heard))
            related = delivered(msg.RelationArray, wire.relations_fields(said.relations, heard))
            notes.name(wire.read_scene_class(named))
            among = None if whole else [node.id for node in scene.nodes]
            notes.relate(wire.read_relations(related.relations), among)
        self.wholes += whole
        if whole and now - self._saved >= self._mapper.config.autosave:
            self._saved = now
            with self._timing("autosave"):
                self._keeper.autosave(scene)

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        began = time.process_time()
        yield
        self.spent[name] = self.spent.get(name, 0) + time.process_time() - began


def _multiply(target: Map, objects: int) -> None:
    """Lays copies of the one mapped room round it, wall to wall, until there are this many objects."""
    things = [target.inventory.things[key] for key in sorted(target.objects)]
    walls, places = list(target.regions.walls.values()), list(target.rooms.places.all)
    boxes = [wall.box for wall in walls] + [thing.shape.box for thing in things if thing.shape]
    pitch = np.ptp(np.vstack([box.corners() for box in boxes]), axis=0)[:2] + _WALL
    side = math.ceil(math.sqrt(objects / len(things)) / 2)
    grid = [(x, y) for x in range(-side, side + 1) for y in range(-side, side + 1)]
    count = len(things)
    for cell in sorted(grid, key=lambda cell: math.hypot(*cell))[1:]:
        if count >= objects:
            return
        motion = np.eye(4)
        motion[:2, 3] = pitch * cell
        ids = {thing.id: next(target.ids) for thing in things[: objects - count]}
        count += len(ids)
        for thing in things[: len(ids)]:
            twin = replace(copy.deepcopy(thing.moved(motion)), id=ids[thing.id], slot=None)
            twin.track = ("", 0)
            target.inventory.put(twin)
            target.inventory.unsettled.add(twin.id)
        for wall in walls:
            target.regions.put(next(target.ids), Wall(moved_box(wall.box, motion), wall.sightings))
        first, room = len(target.rooms.places.all), next(target.ids)
        for place in places:
            twin_place = Place(
                place.spot + complex(*motion[:2, 3]),
                room,
                copy.deepcopy(place.look),
                {first + step for step in place.steps},
                {ids[key] for key in place.seen if key in ids},
                [first + step for step in place.open_steps],
                {ids[key]: clear for key, clear in place.sights.items() if key in ids},
            )
            target.rooms.places.add(twin_place)
