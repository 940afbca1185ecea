"""A map as a scene file. docs/maps.md describes what is kept for a restart."""

from __future__ import annotations

import base64
from pathlib import Path
from typing import Any

import numpy as np

from ocl_ros.graph.maps import Map
from ocl_ros.graph.places import Place
from ocl_ros.graph.things import Thing
from ocl_ros.values.geometry import turn
from ocl_ros.values.scene import SceneGraph
from ocl_ros.values.scene_file import write_scene


def write_map(source: Map, scene: SceneGraph, path: Path) -> None:
    """`scene` is the map's latest whole snapshot, with any annotations."""
    write_scene(scene, path, _restart(source) if source.fixed else None)


def _restart(source: Map) -> dict[str, Any]:
    things, rooms = source.inventory.things, source.rooms
    return {
        "epoch": source.epoch,
        "next_id": source.ids.upcoming,
        "evidence": {str(key): _evidence(things[key]) for key in sorted(source.objects)},
        "pairs": [
            [first, second, round(votes["apart"], 2), votes["together"]]
            for first, second, votes in source.inventory.pairs.edges(data=True)
            if first in source.objects and second in source.objects
        ],
        "sightings": {str(key): wall.sightings for key, wall in source.regions.walls.items()},
        "places": [_place_record(place) for place in rooms.places.all],
        "here": rooms.places.here,
        "beyond": list(map(list, rooms.beyond.items())),
    }


def _evidence(thing: Thing) -> dict[str, Any]:
    """Cells are in the box's own axes, so they follow a position that is edited in the file."""
    record: dict[str, Any] = {
        "chances": round(thing.chances, 3),
        "weight": round(sum(thing.raw.values()), 3),
    }
    if thing.names.name:
        record["taught"] = thing.names.name
    if thing.surface and thing.shape and not thing.sketched:
        cells, box = thing.surface.cells, thing.shape.box
        cells[:, :3] = (cells[:, :3] - box.centre) @ turn(box.yaw)
        cells[:, 3:] = np.minimum(cells[:, 3:], 1e4)  # votes, which must fit in 16 bits
        record |= {
            "cells": _packed(cells),
            "side": round(thing.surface.side, 4),
            "measured": bool(thing.measured),
            "depth_credit": round(thing.depth_credit, 2),
            "sight": thing.sight.round(2).tolist(),
        }
    return record


def _place_record(place: Place) -> dict[str, Any]:
    weight = sum(place.look.sums.values())
    return {
        "spot": [round(place.spot.real, 3), round(place.spot.imag, 3)],
        "room": place.room,
        "look": {kind: round(share, 4) for kind, share in place.look.shares().items()},
        "weight": round(weight, 5),
        "descriptor": _packed(place.look.descriptor / (weight or 1)),
        "steps": sorted(place.steps),
        "open_steps": place.open_steps,
        "seen": sorted(place.seen),
        "clear": place.open_sights,
        "hidden": [key for key, clear in place.sights.items() if not clear],
    }


def _packed(numbers: np.ndarray) -> str:
    return base64.b64encode(numbers.astype("<f2").tobytes()).decode()
