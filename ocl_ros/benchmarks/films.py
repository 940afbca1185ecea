"""Videos with a true mask for each thing in each frame."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ocl_ros.benchmarks.maps import frame_of_shot
from ocl_ros.camera.recordings import open_recording
from ocl_ros.perception.masks import enlarge
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import tour
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame
from ocl_ros.values.geometry import pixel_rays, transform
from ocl_ros.values.labels import SEATED_ROOMS, SEATS, TABLES

SIZE = (160, 120)  # of the masks
VOID, BACKGROUND = 0, 1  # thing n has the id n + 2
Pair = tuple[float, float]  # metres along x and y


@dataclass(frozen=True)
class Film:
    things: Sequence[tuple[str, Sequence[float]]]  # a label, and a place on the floor plan
    frames: Sequence[Frame]
    masks: Sequence[np.ndarray]
    judged: frozenset[str] | None = None  # the labels that the truth is complete for; None is all


def simulated_films(
    *, rooms: int, seed: int, frames: int, kinds: Sequence[str] = SEATED_ROOMS
) -> Iterator[Film]:
    for kind in kinds:
        for number in range(seed, seed + rooms):
            room = furnish(kind, number)
            shots = list(tour(room, frames=frames, seed=number))
            yield Film(
                [(item.label, item.box.centre[:2]) for item in room.items],
                [frame_of_shot(shot) for shot in shots],
                [enlarge(shot.truth.items, SIZE) + 1 for shot in shots],
            )


def recorded_film(bag: Path, inventory: Path) -> Film:
    """An inventory has places but no outlines, so the masks are drawn from the depth round them."""
    try:
        items = json.loads(inventory.read_bytes())["objects"]
        things = [(item["label"], _pair(item["xy"])) for item in items]
        tops = {n: _pair(item["size"]) for n, item in enumerate(items) if item["label"] in TABLES}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{inventory} is not an inventory: {error!r}") from error
    with open_recording(bag, CameraConfig()) as recording:
        frames = [source() for source in recording]
    return Film(things, frames, [_mask(frame, things, tops) for frame in frames], SEATS | TABLES)


def _pair(numbers: Sequence[float]) -> Pair:
    x, y = map(float, numbers)
    return x, y


def _mask(frame: Frame, things: Sequence[tuple[str, Pair]], tops: Mapping[int, Pair]) -> np.ndarray:
    """With the floor at z = 0: a chair is all within 0.35 m of its place, and a table is its top."""
    if frame.pose is None or frame.intrinsics is None or frame.depth is None:
        return np.full(SIZE[::-1], VOID, np.uint8)
    depth = enlarge(frame.depth, SIZE)
    points = transform(frame.pose, pixel_rays(frame.intrinsics.resized(*SIZE)) * depth[..., None])
    mask, height = np.full(depth.shape, BACKGROUND, np.uint8), points[..., 2]
    for index in sorted(range(len(things)), key=lambda n: n in tops):
        offsets = np.abs(points[..., :2] - things[index][1])
        if index in tops:
            over = (offsets < np.array(tops[index]) / 2 + 0.1).all(-1)
            inside = over & (np.abs(height - 0.71) < 0.05)
        else:
            inside = (np.linalg.norm(offsets, axis=-1) < 0.35) & (np.abs(height - 0.55) < 0.45)
        mask[inside] = index + 2
    return np.where(depth > 0, mask, VOID)
