"""The same patch seen twice: in neighbouring frames of a video, or in two takes of a photo."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ocl_ros.camera.recordings import open_recording
from ocl_ros.concepts.slot_space import patch_colours
from ocl_ros.perception.masks import fitted, shrink
from ocl_ros.perception.runtimes import Grid, Runtime
from ocl_ros.training.object_clips import FRAME_GRID, retake
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.weights import HINTS, MASK_ZOOM

_EVERY, _MOST_FRAMES = 3, 600  # frames of a video that are used
_CROPS = 3  # of the first picture, each as small as the view of an example
_RETRACED = 4.0  # pixels within which the flow back must return, or the patch was hidden
_A_THING = 0.25  # a slot's score


@dataclass(frozen=True)
class Pairs:
    """A patch is its features and then its colours, in half precision."""

    before: np.ndarray  # (n, f)
    after: np.ndarray  # (n, f)
    things: np.ndarray  # (n,) one number for the patches that moved together; -1 for background
    frame: np.ndarray  # (rows, columns, f) the whole second picture


def video_frames(path: Path) -> list[np.ndarray]:
    with open_recording(path, CameraConfig()) as recording:
        pictures = (source().bgr for source in islice(recording, 0, _EVERY * _MOST_FRAMES, _EVERY))
        frames = [shrink(bgr, fitted(bgr.shape[1], bgr.shape[0], 640)) for bgr in pictures]
    if len(frames) < 4:
        raise InputError(f"{path} is too short: it takes {4 * _EVERY} frames")
    return frames


def video_pairs(
    runtime: Runtime, frames: Sequence[np.ndarray], count: int, rng: np.random.Generator
) -> Iterator[Pairs]:
    for index in rng.integers(0, len(frames) - 3, count):
        first, second = frames[index], frames[index + rng.integers(1, 4)]
        yield pair(runtime, first, second, rng)


def pair(
    runtime: Runtime, first: np.ndarray, second: np.ndarray, rng: np.random.Generator
) -> Pairs:
    """Both are taken anew, so that distance and light change more than they do between frames."""
    size, zoom = np.array(first.shape[1::-1]), np.exp(rng.uniform(-0.6, 0.2))
    middle = size * (0.5 + rng.uniform(-0.5, 0.5, 2) * max(1 - zoom, 0.1))
    patch = size.max() * zoom / FRAME_GRID[1]
    picture, onwards = retake(second, middle, patch, FRAME_GRID, rng)
    encoded = runtime.encode([picture], FRAME_GRID)[0]
    frame, seen = _described(runtime, encoded), runtime.predict(encoded, np.zeros((HINTS, 4), "f"))
    owners = seen.owners * np.append(False, seen.scores.max(1) > _A_THING)[seen.owners]
    flow, before, places, crops = _flow(first, second), [], [], []
    for crop in range(_CROPS):
        grid = (int(rng.integers(5, 13)),) * 2
        near = middle + rng.uniform(-0.3, 0.3, 2) * patch * FRAME_GRID[::-1]
        picture, matrix = retake(first, near, patch * np.exp(rng.normal(0, 0.25)), grid, rng)
        pixels = cv2.transform(_centres(grid)[None], cv2.invertAffineTransform(matrix))[0]
        moves = [map_coordinates(part, pixels.T[::-1], order=0, cval=np.nan) for part in flow]
        reached = (pixels + np.transpose(moves)) @ onwards[:, :2].T + onwards[:, 2]
        kept = ((reached >= 0) & (reached < FRAME_GRID[::-1])).all(1)
        before.append(_described(runtime, runtime.encode([picture], grid)[0])[kept.reshape(grid)])
        places.append(reached[kept])
        crops += [crop] * int(kept.sum())
    x, y = np.vstack(places).T
    thing = owners[(y * MASK_ZOOM).astype(int), (x * MASK_ZOOM).astype(int)].astype(int)
    rows, columns = (
        np.maximum(1 - np.abs(at.clip(0.5, side - 0.5)[:, None] - np.arange(side) - 0.5), 0)
        for at, side in zip((y, x), FRAME_GRID, strict=True)
    )
    bilinear = (rows[:, :, None] * columns[:, None]).reshape(len(x), frame[..., 0].size)
    after = bilinear.astype(np.float32) @ frame.reshape(-1, frame.shape[2])
    halves = [part.astype(np.float16) for part in (np.vstack(before), after, frame)]
    return Pairs(halves[0], halves[1], np.where(thing, thing * _CROPS + crops, -1), halves[2])


def _centres(grid: Grid) -> np.ndarray:
    return np.indices(grid)[::-1].reshape(2, -1).T + 0.5


def _described(runtime: Runtime, encoded: object) -> np.ndarray:
    patches = runtime.patches(encoded)
    return np.dstack([patches.features, patch_colours(patches).reshape(*patches.grid, 3)])


def _flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(2, h, w) each pixel's move; NaN where it cannot be tracked."""
    if first is second:
        return np.zeros((2, *first.shape[:2]), np.float32)
    greys = [cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (first, second)]
    tracker = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    forth, back = tracker.calc(*greys, None), tracker.calc(*greys[::-1], None)
    reached = np.indices(first.shape[:2], np.float32)[::-1].transpose(1, 2, 0) + forth
    lost = np.linalg.norm(forth + cv2.remap(back, reached.copy(), None, cv2.INTER_LINEAR), axis=2)
    return np.where(lost < _RETRACED, forth.transpose(2, 0, 1), np.float32(np.nan))
