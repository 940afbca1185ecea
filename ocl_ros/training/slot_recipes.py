"""A recipe for each slot model on each toy set, and the training of those that are missing."""

from __future__ import annotations

import statistics
import tempfile
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ocl_ros.networks.slot_models.files import save_model
from ocl_ros.networks.slot_models.model import SlotModel
from ocl_ros.sim.toys.sets import TOY_SETS
from ocl_ros.training.slot_models import slot_course
from ocl_ros.training.trainer import Batch, Course, train
from ocl_ros.values.slot_models import SlotModelConfig
from ocl_ros.values.weights import read_header

SCENES = 20_000  # of the training split
_TIMED_STEPS = 10


@dataclass(frozen=True)
class Recipe:
    toys: str
    config: SlotModelConfig
    steps: int
    batch: int = 16

    @property
    def name(self) -> str:
        return f"{self.config.architecture} on {self.toys}"

    @property
    def scenes(self) -> int:
        return min(SCENES, self.steps * self.batch)

    def file_in(self, folder: Path) -> Path:
        """The name holds a digest, so that no recipe resumes from another's checkpoint."""
        digest = zlib.crc32(repr(self).encode())
        return folder / f"{self.config.architecture}-{self.toys}-{digest:08x}.safetensors"

    def course(self, pictures: Tensor, folder: Path) -> Course:
        stem = self.file_in(folder).stem
        return slot_course(
            self.config, pictures, self.steps, folder / "checkpoints" / f"{stem}.safetensors",
            batch=self.batch, name=self.name, board=folder / "board" / stem,
        )  # fmt: skip


def _recipe(architecture: str, toys: str, steps: int, **sizes: int) -> Recipe:
    own = TOY_SETS[toys]
    return Recipe(toys, SlotModelConfig(architecture, own.size, own.parts, **sizes), steps)


_SMALL = {"width": 32, "hidden": 64, "depth": 1}
_FOUR = {"iterations": 4, "unrolled": 4}
_FIVE = {"iterations": 5, "unrolled": 5, "merging": 5}
_BY_PIXEL = {"width": 32, "depth": 0, "stride": 1}
RECIPES = (
    # A short code for the outline makes a slot learn the shapes, which parts things of one colour.
    _recipe("slot_attention", "tetrominoes", 10_000, latent=4, **_FIVE, starts=3),
    _recipe("slot_attention", "multi_dsprites", 4000, **_FOUR, **_BY_PIXEL, latent=48),
    _recipe("slot_attention", "objects_room", 1200, latent=16),
    _recipe("slot_attention", "clevr", 5000, **_FOUR, depth=1, latent=8),
    _recipe("monet", "tetrominoes", 800, **_SMALL, latent=16),
    _recipe("monet", "multi_dsprites", 2000, **_SMALL, latent=16),
    _recipe("monet", "objects_room", 800, **_SMALL, latent=16),
    _recipe("monet", "clevr", 600, **_SMALL, latent=16),
    _recipe("genesis", "tetrominoes", 800, **_SMALL),
    _recipe("genesis", "multi_dsprites", 2000, **_SMALL),
    _recipe("genesis", "objects_room", 4000, **_SMALL),
    _recipe("genesis", "clevr", 600, **_SMALL),
    _recipe("space", "tetrominoes", 800, **_SMALL, latent=24),
    _recipe("space", "multi_dsprites", 2000, **_SMALL, latent=24),
    _recipe("space", "objects_room", 800, **_SMALL, latent=24, backgrounds=3),
    _recipe("space", "clevr", 600, **_SMALL, latent=24),
)


def training_pictures(toys: str, count: int) -> np.ndarray:
    return np.stack([scene.image for scene in TOY_SETS[toys].scenes("train", range(count))])


def train_missing(recipes: Sequence[Recipe], folder: Path, device: str) -> None:
    """One after another on a CPU, and all at once on a GPU."""
    missing = [recipe for recipe in recipes if not recipe.file_in(folder).exists()]
    pictures = {}
    for toys in {recipe.toys for recipe in missing}:
        most = max(recipe.scenes for recipe in missing if recipe.toys == toys)
        pictures[toys] = torch.from_numpy(training_pictures(toys, most)).to(device)
    for group in [missing] if device == "cuda" else [[recipe] for recipe in missing]:
        watched = [_Watched(r.course(pictures[r.toys][: r.scenes], folder)) for r in group]
        spans = train(*(each.course for each in watched))
        for recipe, each, seconds in zip(group, watched, spans, strict=True):
            # After a resumption, the earlier steps are taken to have gone at the same pace.
            whole = seconds * recipe.steps / len(each.times) if each.times else float("nan")
            assert isinstance(each.course.network, SlotModel)
            save_model(each.course.network, recipe.file_in(folder), {"seconds": f"{whole:.1f}"})
            each.course.checkpoint.unlink()


def training_seconds(path: Path) -> float:
    return float(read_header(path).get("seconds", "nan"))


def core_seconds(recipe: Recipe) -> float:
    """What the whole recipe would take on one thread of this CPU, from a few timed steps."""
    pictures = torch.from_numpy(training_pictures(recipe.toys, recipe.batch))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with tempfile.TemporaryDirectory() as folder:
            course = replace(recipe, steps=_TIMED_STEPS).course(pictures, Path(folder))
            watched = _Watched(replace(course, board=None, name=f"Timing {recipe.name}"))
            train(watched.course)
    finally:
        torch.set_num_threads(threads)
    return recipe.steps * float(statistics.median(np.diff(watched.times)))


class _Watched:
    """A course that notes the CPU time at which each of its steps begins."""

    def __init__(self, course: Course) -> None:
        self.times: list[float] = []

        def draw(rng: np.random.Generator, progress: float) -> Batch:
            self.times.append(time.process_time())
            assert course.draw
            return course.draw(rng, progress)

        self.course = replace(course, draw=draw)
