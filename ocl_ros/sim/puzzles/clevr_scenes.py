"""CLEVR's scene graphs (Johnson et al., 2017): generated ones, and the real ones of a zip file."""

from __future__ import annotations

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from ocl_ros.values.errors import InputError

ATTRIBUTES = {
    "size": ("small", "large"),
    "color": ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"),
    "material": ("rubber", "metal"),
    "shape": ("cube", "sphere", "cylinder"),
}
VALUES = tuple(value for values in ATTRIBUTES.values() for value in values)
DIRECTIONS = ("left", "right", "front", "behind")
FEWEST, MOST = 3, 10  # objects in a scene
_REACH, _GAP = 4.2, 0.4  # CLEVR keeps any two objects this far apart along each axis


@dataclass(frozen=True)
class Scene:
    """A set of objects is an int, with bit i for object i."""

    objects: list[dict[str, str]]  # each one's value of each attribute
    places: np.ndarray  # (n, 2) to the camera's right, and away from it
    having: dict[str, int]  # the objects with each value
    related: dict[str, list[int]]  # in each direction, the objects that lie that way from each one

    @classmethod
    def of(
        cls, objects: list[dict[str, str]], places: np.ndarray, related: dict[str, list[int]]
    ) -> Scene:
        having = dict.fromkeys(VALUES, 0)
        for index, thing in enumerate(objects):
            for value in thing.values():
                having[value] |= 1 << index
        return cls(objects, places, having, related)

    @classmethod
    def random(cls, rng: Random, count: int) -> Scene:
        objects = [
            {a: rng.choice(values) for a, values in ATTRIBUTES.items()} for _ in range(count)
        ]
        places = np.array([_spread(rng, count), _spread(rng, count)]).T
        return cls.of(objects, places, relate(places))


def _spread(rng: Random, count: int) -> list[float]:
    slack = 2 * _REACH - _GAP * (count - 1)
    starts = sorted(rng.random() * slack - _REACH for _ in range(count))
    return rng.sample([start + _GAP * index for index, start in enumerate(starts)], count)


def relate(places: np.ndarray) -> dict[str, list[int]]:
    x, y = places.T
    along = np.stack([-x, x, -y, y])
    sets = (along[:, None] > along[:, :, None]) @ (1 << np.arange(len(places)))
    return dict(zip(DIRECTIONS, sets.tolist(), strict=True))


def read_scenes(archive: Path) -> list[Scene]:
    """Every scene under `scenes/`, with the relations that its file states."""
    try:
        with zipfile.ZipFile(archive) as files:
            names = sorted(n for n in files.namelist() if "scenes/" in n and n.endswith(".json"))
            scenes = [_scene(s) for name in names for s in json.loads(files.read(name))["scenes"]]
    except (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{archive} is not a zip file of CLEVR's scenes: {error!r}") from error
    if not scenes:
        raise InputError(f"{archive} has no CLEVR scenes under scenes/")
    return scenes


def _scene(record: dict) -> Scene:
    if not FEWEST <= len(record["objects"]) <= MOST:
        raise ValueError(f"a scene has {FEWEST} to {MOST} objects")
    axes = np.array([record["directions"]["right"], record["directions"]["behind"]])
    return Scene.of(
        [{attribute: thing[attribute] for attribute in ATTRIBUTES} for thing in record["objects"]],
        np.array([thing["3d_coords"] for thing in record["objects"]]) @ axes.T,
        {
            direction: [
                sum(1 << n for n in others) for others in record["relationships"][direction]
            ]
            for direction in DIRECTIONS
        },
    )
