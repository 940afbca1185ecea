"""Pictures with the true place of each thing to be taught: DAVIS videos, and photos taken anew."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ocl_ros.camera.photos import find_photos, read_photo
from ocl_ros.perception.cutting import Corners, look_at
from ocl_ros.perception.learning import photograph
from ocl_ros.perception.masks import fitted, shrink
from ocl_ros.perception.runtimes import Grid, Runtime
from ocl_ros.values.boxes import box_areas, box_ious
from ocl_ros.values.errors import InputError
from ocl_ros.values.weights import PATCH

SHOWN = 0.75  # the share of a thing that must be in view for it to be due
FRAME_GRID = (18, 24)
_DAVIS_RATE = 24.0
_SPECK = 400  # pixels of a mask
_SMALL_THINGS = (0.05, 0.27)  # of a photo's width
_ZOOMS = (0.85, 1.1, 1.5)


@dataclass(frozen=True)
class Target:
    name: str
    frame: int  # the one to teach from
    box: Corners
    boxes: np.ndarray  # (frames, 4) where it is; zeros if nowhere
    due: np.ndarray  # (frames,) enough of it shows that it ought to be found


@dataclass(frozen=True)
class Clip:
    pictures: Sequence[np.ndarray]
    seconds: np.ndarray  # (frames,)
    targets: Sequence[Target]


def davis_clips(folder: Path, *, half: int, step: int) -> Iterator[Clip]:
    """Every second video by name, from number `half`; of each, every `step`th frame."""
    videos = sorted((folder / "JPEGImages/480p").glob("*/"))
    if not videos:
        raise InputError(f"{folder} has no JPEGImages/480p with DAVIS videos in it")
    for video in videos[half::2]:
        files = find_photos([video])[::step]
        labels = folder / "Annotations/480p" / video.name
        shapes = [read_photo(labels / f"{file.stem}.png").max(2) for file in files]
        boxes = np.array([cv2.boundingRect(shape) for shape in shapes], float)
        boxes[:, 2:] += boxes[:, :2]
        due = np.array([np.count_nonzero(shape) >= _SPECK for shape in shapes])
        first = int(due.argmax())
        target = Target(video.name, first, tuple(boxes[first].tolist()), boxes, due)
        seconds = np.arange(len(files)) * step / _DAVIS_RATE
        yield Clip([read_photo(file) for file in files], seconds, [target])


def small_photo(path: Path) -> np.ndarray:
    bgr = read_photo(path)
    return shrink(bgr, fitted(bgr.shape[1], bgr.shape[0], 640))


def retake(
    bgr: np.ndarray, middle: np.ndarray, patch: float, grid: Grid, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """From another angle, in other light, maybe shaken. Also the matrix from pixels to its patches."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 12), 1 / patch)[:, :2]
    linear = turn @ (np.eye(2) + rng.normal(0, 0.14, (2, 2)).clip(-0.35, 0.35))
    matrix = np.column_stack([linear, np.divide(grid[::-1], 2) - linear @ middle])
    smear = rng.permutation([rng.integers(1, 12), rng.integers(1, 4)]).tolist()
    picture = photograph(bgr, matrix, grid, smear if rng.random() < 0.4 else (1, 1))
    gains = np.exp(rng.normal(0, 0.25)) * rng.uniform(0.93, 1.07, 3)
    return cv2.transform(picture, np.diag(gains)), matrix


def retaken_clip(runtime: Runtime, path: Path, rng: np.random.Generator) -> Clip:
    """Up to three of a photo's small things, to be found among the rest when it is taken anew."""
    bgr = small_photo(path)
    (prediction, boxes), size = look_at(runtime, bgr), np.array(bgr.shape[1::-1])
    sides, scores = (boxes[:, 2:] - boxes[:, :2]) / size[0], prediction.scores.max(1)
    small = (sides.min(1) > _SMALL_THINGS[0]) & (sides.max(1) < _SMALL_THINGS[1])
    whole = (boxes[:, :2] > 0.06 * size).all(1) & (boxes[:, 2:] < 0.94 * size).all(1)
    chosen: list[int] = []
    for slot in np.argsort(-scores * rng.uniform(0.5, 1.5, len(scores))).tolist():
        apart = box_ious(boxes[slot, None], boxes[chosen]).max(initial=0) < 0.05
        chosen += [slot] * bool(small[slot] and whole[slot] and scores[slot] > 0.15 and apart)
    takes = [
        retake(bgr, size * rng.normal(0.5, 0.07, 2), size[0] / 24 / zoom, FRAME_GRID, rng)
        for zoom in _ZOOMS
    ]
    targets = []
    for slot in chosen[:3]:
        low, high = boxes[slot].reshape(2, 2)
        moved = []
        for _, matrix in takes:  # the box round its ellipse
            middle = matrix @ (*(low + high) / 2, 1)
            reach = np.linalg.norm(matrix[:, :2] * (high - low) / 2, axis=1)
            moved.append(np.concatenate([middle - reach, middle + reach]))
        shown = np.clip(moved, 0, FRAME_GRID[::-1] * 2)
        due = np.append(True, box_areas(shown) > SHOWN * box_areas(np.array(moved)))
        places = np.vstack([boxes[slot], shown * 2 * PATCH])
        targets.append(Target(f"{path.stem}_{slot}", 0, tuple(boxes[slot].tolist()), places, due))
    return Clip([bgr, *(picture for picture, _ in takes)], 2.0 * np.arange(4), targets)
