"""A map from a scene file, which may be hand-written or damaged."""

from __future__ import annotations

import base64
import itertools
import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ocl_ros.graph.ids import LARGEST, Ids
from ocl_ros.graph.inventory import MOST_OBJECTS
from ocl_ros.graph.looks import Look
from ocl_ros.graph.maps import Map
from ocl_ros.graph.names import Names
from ocl_ros.graph.places import MOST_PLACES, Place
from ocl_ros.graph.regions import SIGHTINGS, Wall
from ocl_ros.graph.shapes import Shape
from ocl_ros.graph.surface import Surface
from ocl_ros.graph.things import Thing
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import Box, turn
from ocl_ros.values.labels import MOVING, SURFACES, best, canonical
from ocl_ros.values.scene import CONTAINS, Node, SceneGraph
from ocl_ros.values.scene_file import parse_distribution, read_with_restart

_FARTHEST = 1e8  # metres from the origin: past any UTM coordinate
_LONGEST = 100.0  # metres, of an object
_MOST_AREA = 4e6  # square metres under all objects and walls, each of which is indexed
_SKETCH = 10.0  # chances to be seen that an object with no evidence is taken to have had
_MANY = 1e15


def read_map(
    path: Path, ids: Ids, min_confidence: float, *, epoch: int, same_epoch: bool = False
) -> tuple[Map, SceneGraph]:
    """The map, and the scene as the file has it. `same_epoch` prefers the file's own epoch."""
    scene, restart = read_with_restart(path)
    own = Ids()  # so that a file which is refused uses up none
    own.skip_to(ids.upcoming)
    try:
        _check_size(scene)
        restart = {} if restart is None else restart
        upcoming = int(_number(restart.get("next_id", 1), 1, LARGEST))
        own.skip_to(max([upcoming, *(n.id + 1 for n in scene.nodes if n.id < LARGEST)]))
        scene = _renumbered(scene, own)
        if same_epoch:
            epoch = int(_number(restart.get("epoch", epoch), 0, 2**32 - 2**20))
        rooms = scene.of_kind("room")
        loaded = Map(ids, epoch, min_confidence, room=rooms[0].id if rooms else next(own))
        _restore(loaded, scene, restart)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: its restart data is damaged: {cause}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    ids.skip_to(own.upcoming)
    return loaded, replace(scene, epoch=epoch)


def _check_size(scene: SceneGraph) -> None:
    if len(scene.of_kind("object")) > MOST_OBJECTS:
        raise InputError(f"it has more objects than a map may ({MOST_OBJECTS})")
    area = 0.0
    for node in scene.nodes:
        if node.extent is None:
            continue
        if max(map(abs, node.extent.centre)) > _FARTHEST or (
            node.kind in ("object", "part") and max(node.extent.size) > _LONGEST
        ):
            raise InputError(f"node {node.id} is too large or too far away; lengths are in metres")
        if node.kind == "object" or node.label == "wall":
            (x, y, _), yaw = node.extent.size, node.extent.yaw
            cos, sin = abs(math.cos(yaw)), abs(math.sin(yaw))
            area += (x * cos + y * sin + 2) * (x * sin + y * cos + 2)
    if area > _MOST_AREA:
        raise InputError("its objects and walls cover more than a map may; lengths are in metres")


def _renumbered(scene: SceneGraph, ids: Ids) -> SceneGraph:
    """A file may have ids that a message cannot carry, or 0, which means none."""
    new = {node.id: next(ids) for node in scene.nodes if not 0 < node.id < LARGEST}
    if not new:
        return scene
    return replace(
        scene,
        nodes=tuple(replace(node, id=new.get(node.id, node.id)) for node in scene.nodes),
        edges=tuple(replace(e, ids=tuple(new.get(n, n) for n in e.ids)) for e in scene.edges),
    )


def _restore(loaded: Map, scene: SceneGraph, restart: dict[str, Any]) -> None:
    loaded.frame, loaded.fixed = scene.frame, scene.fixed and bool(scene.frame)
    loaded.loaded, loaded.fusion.frames = True, 1000  # past the first frames, which confirm at once
    nodes, parts = {node.id: node for node in scene.nodes}, defaultdict[int, dict[str, Box]](dict)
    named: set[int] = set()
    for parent, child in (map(nodes.__getitem__, e.ids) for e in scene.edges if e.name == CONTAINS):
        if child.kind == "part" and child.extent and child.id not in named:
            parts[parent.id][child.label] = child.extent
            loaded.hierarchy.known[child.label, parent.id] = child.id
            named.add(child.id)
        elif parent.kind == "group" and parent.id not in named:
            loaded.hierarchy.known[parent.label, child.id] = parent.id
            named.add(parent.id)
    for node in scene.of_kind("object"):
        thing = _thing(node, parts[node.id], restart.get("evidence", {}).get(str(node.id), {}))
        loaded.inventory.put(thing)
        loaded.objects[node.id] = thing.node()
        if thing.label in MOVING:  # the first frame finds it or lets it go
            loaded.inventory.watched.add(node.id)
    for first, second, apart, together in restart.get("pairs", ()):
        if first in loaded.objects and second in loaded.objects:
            votes = {"apart": _number(apart), "together": _number(together)}
            loaded.inventory.pairs.add_edge(int(first), int(second), **votes)
    regions = loaded.regions
    for node in scene.of_kind("region"):
        if node.extent and node.label == "wall":
            count = int(_number(restart.get("sightings", {}).get(str(node.id), 0)))
            regions.put(node.id, Wall(node.extent, max(count, SIGHTINGS)))
        elif node.extent and node.label == "floor" and not regions.floor:
            regions.floor, regions.floor_id = node.extent, node.id
        else:
            regions.others.append(replace(node, box=None, slot=None, last_seen=None))
    _restore_rooms(loaded, scene, restart)


def _restore_rooms(loaded: Map, scene: SceneGraph, restart: dict[str, Any]) -> None:
    rooms, records = loaded.rooms, restart.get("places", [])
    if len(records) > MOST_PLACES:
        raise InputError(f"it has more places than a map may ({MOST_PLACES})")
    listed = {room.id for room in scene.of_kind("room")}
    for record in records:
        # Places whose room has been taken out of the file fall to the first.
        room = int(record["room"]) if record["room"] in listed else rooms.current
        rooms.places.add(_place(record, room, len(records)))
    rooms.places.here = int(_number(restart.get("here", 0), 0, max(len(records) - 1, 0)))
    entered = {place.room for place in rooms.places.all}
    rooms.beyond = {
        int(near): int(far) for near, far in restart.get("beyond", ()) if far in listed - entered
    }
    entered.update(rooms.beyond.values())
    for node, members in scene.rooms() if listed else ():
        rooms.homes |= {member.id: node.id for member in members}
        if node.id not in entered:
            rooms.given[node.id] = Look(dict(node.look), np.array(node.descriptor))


def _thing(node: Node, parts: dict[str, Box], record: dict[str, Any]) -> Thing:
    chances = _number(record.get("chances", _SKETCH))
    weight = max(_number(record.get("weight", _SKETCH)), 0.01)
    taught = record.get("taught", "")
    if taught := taught if taught and canonical(taught) == node.label else "":
        node = replace(node, label=best(node.raw)[0], alias="")
    # The label is what a person would edit, so it overrules a distribution that disagrees.
    agree = node.raw.get(node.label, 0) >= max(best(node.raw)[1], 1e-3)
    raw = node.raw if agree else {node.label: 1.0}
    primed = node.primed if agree and node.primed else raw
    thing = Thing(
        node.id,
        node.label,
        node.alias,
        raw={label: weight * share for label, share in {node.label: 0, **raw}.items()},
        primed={label: weight * share for label, share in primed.items()},
        names=Names.given(taught),
        support=node.score * chances,
        chances=chances,
        confirmed=True,
        measured=True,
        depth_credit=1.0,
        error=0.1 if node.uncertainty is None else node.uncertainty,
        stamp=min(max(node.last_seen or 0, 0), (2**31 - 1) * SECOND),
        time=-math.inf,
    )
    if (box := node.extent) is None:
        return thing
    box = replace(box, size=tuple(np.maximum(box.size, 0.02).tolist()))
    thing.shape = Shape(box, node.heading, parts)
    if "cells" not in record:
        thing.sketched, thing.depth_credit = node.label not in SURFACES, 0.0
        thing.surface = Surface(_sketch(box, flat=not thing.sketched))
        return thing
    cells = _unpacked(record["cells"]).reshape(-1, 5)
    if (
        not 0 < len(cells) < 10_000
        or np.abs(cells[:, :3]).max() > _LONGEST
        or cells[:, 3:].min() < 0
    ):
        raise ValueError(f"the cells of object {node.id} are not a surface")
    cells[:, :3] = cells[:, :3] @ turn(box.yaw).T + box.centre
    thing.surface = Surface.restored(cells, _number(record["side"], 0.01, _LONGEST))
    thing.measured = bool(record["measured"])
    thing.depth_credit = _number(record["depth_credit"], -_MANY)
    thing.sight = np.array([_number(part, -_MANY) for part in record["sight"]]).reshape(2)
    return thing


def _sketch(box: Box, *, flat: bool) -> np.ndarray:
    """Points that stand in for a surface: a table's top, or else the box's upper part."""
    if flat:
        x, y = (np.linspace(-0.5, 0.5, min(int(side / 0.06) + 2, 60)) for side in box.size[:2])
        grid = np.stack(np.meshgrid(x, y, [0.5]), -1).reshape(-1, 3)
        size = np.array(box.size)
    else:
        across = (-0.45, -0.15, 0.15, 0.45)
        grid = np.array([*itertools.product(across, across, (-0.15, 0.15, 0.45))])
        size = np.maximum(box.size, 0.05)
    return np.asarray((grid * size) @ turn(box.yaw).T + box.centre)


def _place(record: dict[str, Any], room: int, count: int) -> Place:
    def whole(key: str, most: int) -> list[int]:
        return [int(_number(value, 0, most)) for value in record[key]]

    x, y = (_number(value, -_FARTHEST, _FARTHEST) for value in record["spot"])
    weight = _number(record["weight"])
    sums = {kind: weight * share for kind, share in parse_distribution(record["look"]).items()}
    return Place(
        complex(x, y),
        room,
        Look(sums, weight * _unpacked(record["descriptor"])),
        set(whole("steps", count - 1)),
        set(whole("seen", LARGEST)),
        whole("open_steps", count - 1),
        dict.fromkeys(whole("clear", LARGEST), True)
        | dict.fromkeys(whole("hidden", LARGEST), False),
    )


def _number(value: Any, least: float = 0, most: float = _MANY) -> float:
    if not least <= value <= most:
        raise ValueError(f"{value} is not from {least:g} to {most:g}")
    return float(value)


def _unpacked(text: str) -> np.ndarray:
    numbers = np.frombuffer(base64.b64decode(text, validate=True), "<f2")
    if not np.isfinite(numbers).all():
        raise ValueError("a packed number is not finite")
    return numbers.astype(float)
