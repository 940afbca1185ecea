"""Training that keeps to so many minutes, on any machine, and goes on where it was stopped."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ocl_ros.training.checkpoints import steps_in
from ocl_ros.training.trainer import Batch, Course, Schedule, train
from ocl_ros.values.errors import InputError, ModelError
from ocl_ros.values.folders import replacing

Arrays = dict[str, np.ndarray]
_VERSION = 1
_LEGS, _LEG = 12, (2.0, 120.0)  # a checkpoint after each; its least and most seconds
_GROWTH = 8  # a leg has at most so many times the steps before it, whose pace it is planned from


class Budget:
    """The seconds that are left. Those spent on the work that `folder` holds count too."""

    def __init__(self, seconds: float, folder: Path, began: float) -> None:
        """`began` is by `time.monotonic`."""
        self.seconds, self.folder, self._began = seconds, folder, began
        self.checkpoint, self.board = folder / "checkpoint.safetensors", folder / "board"
        self._file = folder / "clock.json"
        if self._file.exists():
            with self._reading(self._file):
                self._began -= float(json.loads(self._file.read_bytes())["seconds"])

    @property
    def spent(self) -> float:
        return time.monotonic() - self._began

    @property
    def left(self) -> float:
        return self.seconds - self.spent

    def steps_taken(self, checkpoint: Path) -> int:
        with self._reading(checkpoint):
            return steps_in(checkpoint) if checkpoint.exists() else 0

    def until(self, share: float) -> float:
        """The time at which this share of what is left will have gone."""
        return time.monotonic() + share * self.left

    def kept(self, make: Callable[[], Arrays]) -> Arrays:
        """Made once, so that a resumed run learns from the same views."""
        path = self.folder / "views.safetensors"
        if path.exists():
            with self._reading(path):
                return load_file(path)
        arrays = make()
        with replacing(path) as scratch:
            save_file(arrays, scratch)
        self.note_time()
        return arrays

    def note_time(self) -> None:
        with replacing(self._file) as scratch:
            scratch.write_text(json.dumps({"version": _VERSION, "seconds": self.spent}))

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        """The whole folder must go, or a new start would have only the time that was left."""
        try:
            yield
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged: delete {self.folder}") from error


@dataclass(frozen=True)
class _Leg(Schedule):
    """The steps up to `steps`, at the rates of a course of `whole` steps."""

    whole: int = 1

    def rate_at(self, step: int) -> float:
        ramp = min(self.ramp, self.whole // 10 + 1)
        return Schedule(self.whole, self.rate, ramp=ramp).rate_at(step)


def train_within(course: Course, budget: Budget) -> int:
    """In place of the course's own steps, as many as fit. Returns how many it has had in all.

    They are counted anew after each leg, so the rate still falls to nothing as the time runs out.
    """
    first = done = budget.steps_taken(course.checkpoint)
    span, pace = float(np.clip(budget.seconds / _LEGS, *_LEG)), 0.0  # seconds a leg, and a step
    while not done or budget.left > max(pace, span / 4):
        if pace:
            ahead = round(budget.left / pace)
            count = min(ahead, _GROWTH * (done - first), round(span / pace) or 1)
            whole = done + ahead
        elif first:  # a step to find the pace, at about the rate that the run had come to
            count, whole = 1, max(round(first * budget.seconds / budget.spent), done + 2)
        else:
            count, whole = 1, 10**6
        began = time.monotonic()
        train(_leg(course, done + count, whole, max(budget.left, 0)))
        if not all(weights.isfinite().all() for weights in course.network.parameters()):
            course.checkpoint.unlink()
            raise ModelError(f"training diverged before step {done + count}; no model is written")
        done += count
        if done > first + 1:  # the very first step also pays for imports and allocation
            pace = (time.monotonic() - began) / count
        budget.note_time()
    if done == first:
        train(_leg(course, done, done, 0))  # which loads the checkpoint
    return done


def _leg(course: Course, end: int, whole: int, left: float) -> Course:
    def draw(rng: np.random.Generator, progress: float) -> Batch:
        assert course.draw
        return course.draw(rng, progress * end / whole)

    fields = asdict(course.schedule) | {"steps": end, "checkpoint_every": end}
    return replace(
        course,
        schedule=_Leg(**fields, whole=whole),
        draw=draw if course.draw else None,
        name=f"{int(left // 60)}:{int(left % 60):02d} left",
    )
