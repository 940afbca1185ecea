"""The inputs: a rendered room that nothing was tuned to, at each size, and a hall of many objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from ocl_ros.benchmarks.halls import hall
from ocl_ros.sim.recording import record
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import Shot, tour
from ocl_ros.values.scene import SceneGraph
from ocl_ros.values.scene_file import write_scene

VGA = 640, 480
FRAMES = 90
_SEED = 4242

Timings = dict[str, float]  # ms, by interface


@dataclass(frozen=True)
class Size:
    pixels: tuple[int, int]  # of the colour images; depth has their shape, and 480 rows
    objects: int
    chunks: int
    photos: int


SMALL, LARGE = Size((320, 240), 10, 100, 1), Size((3840, 2160), 5000, 100_000, 1000)


@dataclass(frozen=True)
class Inputs:
    size: Size
    folder: Path
    scene: SceneGraph

    @classmethod
    def make(cls, size: Size, shots: Sequence[Shot], folder: Path) -> Inputs:
        made, rng = cls(size, folder, hall(size.objects)), np.random.default_rng(0)
        grain = rng.normal(0, 2, (*size.pixels[::-1], 3)).astype(
            np.int16
        )  # or it would compress too well

        def resized(shot: Shot) -> Shot:
            bgr = cv2.add(cv2.resize(shot.bgr, size.pixels), grain, dtype=cv2.CV_8U)
            coarse = VGA[1] * size.pixels[0] // size.pixels[1], VGA[1]
            depth = cv2.resize(shot.depth, coarse, interpolation=cv2.INTER_NEAREST)
            return replace(shot, bgr=bgr, depth=depth)

        record(furnish("lounge", _SEED), map(resized, shots), made.bag)
        cv2.imwrite(str(made.photo), resized(shots[0]).bgr)
        made.photos.mkdir()
        for number in range(size.photos):
            cv2.imwrite(str(made.photos / f"{number}.jpg"), shots[number % len(shots)].bgr)
        write_scene(made.scene, made.scene_file)
        return made

    @property
    def bag(self) -> Path:
        return self.folder / "bag"

    @property
    def photo(self) -> Path:
        return self.folder / "photo.jpg"

    @property
    def photos(self) -> Path:
        """Of 640 x 480."""
        return self.folder / "photos"

    @property
    def scene_file(self) -> Path:
        return self.folder / "hall.json"

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Round the middle of the picture."""
        width, height = self.size.pixels
        return 0.4 * width, 0.4 * height, 0.6 * width, 0.7 * height


def render_shots() -> list[Shot]:
    return list(tour(furnish("lounge", _SEED), frames=FRAMES, seed=_SEED))
