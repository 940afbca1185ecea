"""A user's bag, video or folder as photos on disk, and views of them to learn from."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np

from ocl_ros.camera.photos import SUFFIXES, find_photos, read_photo
from ocl_ros.camera.recordings import open_recording
from ocl_ros.perception.masks import fitted, shrink
from ocl_ros.perception.runtimes import Grid, grid_for
from ocl_ros.training.augment import choose_crop, warp
from ocl_ros.training.budget import Budget
from ocl_ros.values.configs import NONE, PRESETS, CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import replacing

Say = Callable[[str], None]
_MOST_FRAMES, _FRAMES_A_SECOND = 4000, 4  # of a recording; for each second of the budget
_LONGEST = 640  # pixels
_READING = 0.25  # the most of the budget that reading a recording takes


def is_photos(source: Path) -> bool:
    """A ROS 2 bag is a folder too, and may have a snapshot lying in it."""
    if not source.is_dir():
        return source.suffix.lower() in SUFFIXES
    return not any(any(source.glob(name)) for name in ("metadata.yaml", "*.mcap", "*.db3", "*.bag"))


def site_photos(source: Path, topic: str, budget: Budget, say: Say) -> list[Path]:
    """Shuffled, so that any first few cover it all. A recording's frames are kept in the work folder."""
    if is_photos(source):
        photos = find_photos([source])
    else:
        folder = budget.folder / "frames"
        if not (folder / "complete").exists():
            _extract(source, topic, folder, budget, say)
            (folder / "complete").touch()
            budget.note_time()
        photos = find_photos([folder])
    return [photos[n] for n in np.random.default_rng(0).permutation(len(photos))]


def _extract(source: Path, topic: str, folder: Path, budget: Budget, say: Say) -> None:
    camera, kept, fault = CameraConfig(color_topic=topic, depth_topic=NONE, world_frame=NONE), 0, ""
    most, deadline = min(_MOST_FRAMES, 20 + _FRAMES_A_SECOND * budget.left), budget.until(_READING)
    with open_recording(source, camera) as recording:
        stride = max(math.ceil(recording.count / max(most, 20)), 1)
        for number, frame in enumerate(islice(recording, 0, None, stride)):
            if kept == _MOST_FRAMES or (kept >= 20 and time.monotonic() > deadline):
                say(f"There was time to read only the first {number * stride} frames.")
                break
            try:
                bgr = frame().bgr
            except InputError as error:
                fault = str(error)
                continue
            small = shrink(bgr, fitted(bgr.shape[1], bgr.shape[0], _LONGEST))
            with replacing(folder / f"{number * stride:07d}.jpg") as scratch:
                scratch.write_bytes(cv2.imencode(".jpg", small)[1].tobytes())
            kept += 1
        if not kept:
            causes = [f"{source} has no usable frame", fault, recording.partial]
            raise InputError(": ".join(filter(None, causes)))
        for note in filter(None, (fault and f"Frames are left out: {fault}", recording.partial)):
            say(note)


def readable(photos: Sequence[Path], say: Say) -> Iterator[tuple[Path, np.ndarray]]:
    """A broken one is named and left out."""
    sound = 0
    for path in photos:
        try:
            bgr = read_photo(path)
        except InputError as error:
            say(f"Left out: {error}")
            continue
        sound += 1
        yield path, bgr
    if not sound:
        raise InputError("none of the photos can be read")


def usual_grid(photos: Sequence[Path]) -> Grid:
    """The default preset's, for the proportions that most of them have."""
    shapes = [bgr.shape for _, bgr in islice(readable(photos, lambda _: None), 9)]
    height, width, _ = sorted(shapes, key=lambda shape: shape[1] / shape[0])[len(shapes) // 2]
    return grid_for(width, height, PRESETS["default"])


def views(
    photos: Sequence[Path], size: tuple[int, int], enough: int, say: Say
) -> Iterator[np.ndarray]:
    """BGR at this size: each photo whole, and then crops of them until there are `enough`."""
    larger, rng = list[np.ndarray](), np.random.default_rng(0)
    for _, bgr in readable(photos, say):
        if len(photos) < enough:
            larger.append(shrink(bgr, (size[0] * 3 // 2, size[1] * 3 // 2)))
        yield shrink(bgr, size)
    for number in range(len(larger), enough if larger else 0):
        bgr = larger[number % len(larger)]
        height, width = bgr.shape[:2]
        crop = choose_crop(width, height, width / height, rng).clip(0, (width, height) * 2)
        yield warp(bgr, crop, size, 0)


def until(deadline: float, least: int = 1) -> Iterator[int]:
    """Counts for as long as there is time, to be zipped with the work."""
    for number in count():
        if number >= least and time.monotonic() > deadline:
            return
        yield number
