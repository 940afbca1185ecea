"""The one training loop: any network, any losses, with checkpoints that resume exactly."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from ocl_ros.training.checkpoints import restore_checkpoint, save_checkpoint
from ocl_ros.training.optimisers import optimisers_for

Batch = tuple[Tensor, ...]
_REHEARSALS = 2  # steps of a shape before it is recorded: libraries allocate on their first calls


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 2e-3
    decay: float = 0.1
    seed: int = 0
    checkpoint_every: int = 250
    ramp: int = 100  # steps in which the rate rises
    hidden: int = 64  # Muon takes the matrices whose sides are all at least this
    clip: float = 5.0  # the most norm of a gradient

    def rate_at(self, step: int) -> float:
        """A short ramp up, a plateau, and a long ramp down to nothing."""
        rising, falling = (step + 1) / min(self.ramp, self.steps), (1 - step / self.steps) / 0.7
        return self.rate * min(rising, 1, falling)


@dataclass(frozen=True)
class Course:
    """What one network is to learn, on the device that it is on. It resumes from `checkpoint`.

    `draw` takes a generator and the share of the steps that are done, and returns a batch on the host;
    `losses` gets it on the device. On CUDA a step is then recorded once for each shape of batch, so
    `losses` must not wait for the device or branch on values. With no `draw`, `losses` gets the generator.
    """

    network: nn.Module
    losses: Callable[[Any], dict[str, Tensor]]
    schedule: Schedule
    checkpoint: Path
    draw: Callable[[np.random.Generator, float], Batch] | None = None
    name: str = "Training"
    board: Path | None = None  # a folder for TensorBoard
    picture: Callable[[], np.ndarray] | None = None  # for the board: (h, w, 3) uint8 RGB
    bf16: bool = True  # where the device has it


def train(*courses: Course) -> list[float]:
    """Side by side, since a small network leaves most of a GPU idle. Returns each one's seconds."""
    began, seconds = time.perf_counter(), [0.0] * len(courses)
    with Progress() as progress:
        running = {n: _Run(course).steps(progress) for n, course in enumerate(courses)}
        while running:
            for number, steps in list(running.items()):
                if not next(steps, False):
                    seconds[number] = time.perf_counter() - began
                    del running[number]
    return seconds


def has_bf16(device: torch.device) -> bool:
    """Elsewhere it is emulated, many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())


class _Run:
    def __init__(self, course: Course) -> None:
        self._course, schedule = course, course.schedule
        self._device = device = next(course.network.parameters()).device
        self._rate = torch.zeros((), device=device)
        self._optimisers = optimisers_for(
            course.network,
            self._rate,
            decay=schedule.decay,
            hidden=schedule.hidden,
            dtype=torch.bfloat16 if has_bf16(device) else torch.float32,
        )
        self._mixed = course.bf16 and has_bf16(device)
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._totals: dict[str, Tensor] = {}  # of each loss, since the last checkpoint
        self._rehearsed: dict[object, int] = {}
        self._graphs: dict[object, tuple[torch.cuda.CUDAGraph, Batch]] = {}

    def steps(self, progress: Progress) -> Iterator[bool]:
        """Yields after each step, and while the GPU is still behind."""
        course, schedule, saved = self._course, self._course.schedule, 0
        if course.checkpoint.exists():
            saved = restore_checkpoint(course.checkpoint, course.network, self._optimisers)
        bar = progress.add_task(course.name, total=schedule.steps, completed=saved)
        queued: deque[torch.cuda.Event] = deque(maxlen=2)
        if self._stream:
            self._stream.wait_stream(torch.cuda.current_stream())
        course.network.train()
        with _board(course.board) as board:
            for step in range(saved, schedule.steps):
                while len(queued) == 2 and not queued[0].query():
                    yield True
                with torch.cuda.stream(self._stream):
                    self._step(step)
                    if self._stream:
                        queued.append(self._stream.record_event())
                    if (step + 1) % schedule.checkpoint_every == 0 or step + 1 == schedule.steps:
                        means = self._keep(step + 1, step + 1 - saved, board)
                        line, saved = f"{course.name}: step {step + 1}  {means}", step + 1
                        progress.console.print(line, soft_wrap=True, highlight=False, markup=False)
                progress.advance(bar)
                yield True
        course.network.eval()

    def _step(self, step: int) -> None:
        course, schedule = self._course, self._course.schedule
        rng = np.random.default_rng([schedule.seed, step])
        torch.manual_seed(rng.integers(1 << 62))
        self._rate.fill_(schedule.rate_at(step))
        if course.draw is None:
            self._learn(rng)
            return
        batch = course.draw(rng, step / schedule.steps)
        shapes = tuple(tensor.shape for tensor in batch)
        if shapes not in self._graphs:
            fixed = tuple(tensor.to(self._device) for tensor in batch)
            self._rehearsed[shapes] = self._rehearsed.get(shapes, 0) + 1
            if self._stream is None or self._rehearsed[shapes] <= _REHEARSALS:
                self._learn(fixed)
                return
            self._graphs[shapes] = torch.cuda.CUDAGraph(), fixed
            with torch.cuda.graph(self._graphs[shapes][0], stream=self._stream):
                self._learn(fixed)
        graph, fixed = self._graphs[shapes]
        for place, tensor in zip(fixed, batch, strict=True):
            place.copy_(tensor, non_blocking=True)
        graph.replay()

    def _learn(self, batch: object) -> None:
        network = self._course.network
        network.zero_grad()
        with torch.autocast(self._device.type, torch.bfloat16, self._mixed):
            parts = self._course.losses(batch)
        torch.stack([part.float() for part in parts.values()]).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), self._course.schedule.clip)
        for optimiser in self._optimisers:
            optimiser.step()
        for name, part in parts.items():
            if name not in self._totals:
                self._totals[name] = torch.zeros((), device=self._device)
            self._totals[name] += part.detach()

    def _keep(self, step: int, since: int, board: Any) -> str:
        """Writes the checkpoint and the board, and returns the mean losses as text."""
        course = self._course
        means = {name: total.item() / since for name, total in self._totals.items()}
        for total in self._totals.values():
            total.zero_()
        save_checkpoint(course.checkpoint, step, course.network, self._optimisers)
        if board:
            for name, mean in means.items():
                board.add_scalar(name, mean, step)
            if course.picture:
                with torch.no_grad():
                    board.add_image("examples", course.picture(), step, dataformats="HWC")
        return "  ".join(f"{name} {mean:.4g}" for name, mean in means.items())


def _board(folder: Path | None) -> AbstractContextManager[Any]:
    if folder is None:
        return nullcontext()
    from torch.utils.tensorboard import SummaryWriter

    return closing(SummaryWriter(str(folder)))
