"""Rendered rooms as a labelled set of photos."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from ocl_ros.sim.layouts import KINDS
from ocl_ros.sim.render import Renderer
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import CAMERA, look, path, photograph
from ocl_ros.training.labelling import Record, encode_mask, write_coco
from ocl_ros.values.labels import OBJECTS

TRAINING_SEEDS = 100_000  # benchmarks and demos use the seeds below it
SHOTS = 3


def render_photos(out: Path, *, rooms: int, first_seed: int = TRAINING_SEEDS) -> None:
    """Writes COCO-format `out`, and the photos in a folder of the same name."""
    folder, camera = out.with_suffix("").resolve(), CAMERA.resized(448, 336)
    folder.mkdir(parents=True, exist_ok=True)
    images: list[Record] = []
    for seed in track(range(first_seed, first_seed + rooms), "Rendering", transient=True):
        room, rng = furnish(KINDS[seed % len(KINDS)], seed), np.random.default_rng(seed)
        render = Renderer(room, camera)
        for pose in path(room, SHOTS, rng):
            eye = pose[:3, 3] * (1, 1, rng.uniform(0.7, 1.1))
            target = np.array([*rng.uniform(-0.5, 0.5, 2) * room.half, rng.uniform(0.3, 0.9)])
            view = render(look(eye, target, rng.normal(0, 0.03)))
            photo = folder / f"{len(images):05d}.jpg"
            cv2.imwrite(str(photo), photograph(view, rng))
            annotations = [
                _annotation(room.items[item - 1].label, view.items == item)
                for item in np.unique(view.items[view.items > 0])
            ]
            about = {"width": camera.width, "height": camera.height, "room": room.kind}
            images.append({"path": photo, "annotations": annotations, "complete": OBJECTS} | about)
    write_coco(out, images)


def _annotation(label: str, mask: np.ndarray) -> Record:
    return {
        "label": label,
        "bbox": cv2.boundingRect(mask.astype(np.uint8)),
        "segmentation": encode_mask(mask),
        "area": int(mask.sum()),
        "iscrowd": int(mask.sum() < 50),
        "isthing": 1,
    }
