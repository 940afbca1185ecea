"""Rendered rooms as a labelled set of photos."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from ocl_ros.sim import furniture
from ocl_ros.sim.render import Renderer
from ocl_ros.sim.rooms import Item, Room, furnish
from ocl_ros.sim.tours import CAMERA, look, path, photograph
from ocl_ros.training.coco_files import Record, encode_mask, write_coco
from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import OBJECTS, SEATED_ROOMS

TRAINING_SEEDS = 100_000  # benchmarks and demos use the seeds below it
SHOTS = 3


def render_photos(
    out: Path, *, rooms: int, first_seed: int = TRAINING_SEEDS, rows: bool = False
) -> None:
    """Writes COCO-format `out`, and the photos in a folder of the same name.

    With `rows`, each room holds one long, tight row of chairs, the hardest thing to tell apart.
    """
    if not out.suffix:
        raise InputError(f"{out} would be both the file and its folder of photos: add .json")
    folder, camera = out.with_suffix("").resolve(), CAMERA.resized(448, 336)
    folder.mkdir(parents=True, exist_ok=True)
    images: list[Record] = []
    for seed in track(range(first_seed, first_seed + rooms), "Rendering", transient=True):
        room = furnish(SEATED_ROOMS[seed % len(SEATED_ROOMS)], seed)
        rng = np.random.default_rng(seed)
        room = _with_row(room, rng) if rows else room
        render = Renderer(room, camera)
        for pose in (_facing_row if rows else _from_aisle)(room, rng):
            view = render(pose)
            photo = folder / f"{len(images):05d}.jpg"
            cv2.imwrite(str(photo), photograph(view, rng))
            annotations = [
                _annotation(room.items[item - 1].label, view.items == item)
                for item in np.unique(view.items[view.items > 0])
            ]
            about = {"width": camera.width, "height": camera.height, "room": room.kind}
            images.append({"path": photo, "annotations": annotations, "complete": OBJECTS} | about)
    write_coco(out, images)


def _from_aisle(room: Room, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for pose in path(room, SHOTS, rng):
        eye = pose[:3, 3] * (1, 1, rng.uniform(0.7, 1.1))
        target = np.array([*rng.uniform(-0.5, 0.5, 2) * room.half, rng.uniform(0.3, 0.9)])
        yield look(eye, target, rng.normal(0, 0.03))


def _with_row(room: Room, rng: np.random.Generator) -> Room:
    chair, pitch = furniture.chair(rng), rng.uniform(0.55, 0.75)
    count, heading = min(int(2 * room.half[1] / pitch), 12), 0 if rng.random() < 0.7 else math.pi
    places = [(0.6 - room.half[0], (n - (count - 1) / 2) * pitch, 0) for n in range(count)]
    items = tuple(Item.placed("chair", chair, place, heading) for place in places)
    return replace(room, kind="theater", items=items)


def _facing_row(room: Room, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for _ in range(SHOTS):
        x, y = rng.uniform((0.4, -0.4), (0.95, 0.4)) * room.half
        eye, target = (
            (min(x, 7 - room.half[0]), y, rng.uniform(0.9, 1.6)),
            (-room.half[0], 0, rng.uniform(0, 1)),
        )
        yield look(np.array(eye), np.array(target), rng.normal(0, 0.02))


def _annotation(label: str, mask: np.ndarray) -> Record:
    return {
        "label": label,
        "bbox": cv2.boundingRect(mask.astype(np.uint8)),
        "segmentation": encode_mask(mask),
        "area": int(mask.sum()),
        "iscrowd": int(mask.sum() < 50),
        "isthing": 1,
    }
