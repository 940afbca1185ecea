"""What the three experiments share: training a model beside its control, marking, and the file."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.weight_files import save_weights
from ocl_ros.training.trainer import Batch, Course, Schedule, train
from ocl_ros.values.errors import ModelError
from ocl_ros.values.weights import read_metadata

KIND = "reasoning"
Table = dict[str, dict[str, float]]  # by row, then by column


@dataclass(frozen=True)
class Exam:
    cases: Batch  # each tensor has a row for each question
    topics: Mapping[str, np.ndarray]  # which questions count towards each line of the table


@dataclass(frozen=True)
class Material:
    words: Sequence[str]  # what the inputs' indices stand for
    draw: Callable[[np.random.Generator, float], Batch]
    validation: Exam


class Attempt(NamedTuple):
    logits: Tensor  # (b, k, answers): k questions, or the k words of one answer
    truth: Tensor  # (b, k)
    hints: Tensor | None = None  # a loss on the steps that lead to the answer


@dataclass(frozen=True)
class Experiment:
    name: str
    rate: float
    solvers: Mapping[str, Callable[[int], nn.Module]]  # each is built from the number of words
    attempt: Callable[[nn.Module, Batch], Attempt]

    def _course(self, solver: str, material: Material, steps: int, folder: Path) -> Course:
        """A model and its control get the same batches."""
        schedule = Schedule(steps, self.rate, checkpoint_every=500, hidden=32, clip=1)
        torch.manual_seed(schedule.seed)
        network = self.solvers[solver](len(material.words)).to(_device())

        def losses(batch: Batch) -> dict[str, Tensor]:
            logits, truth, hints = self.attempt(network, batch)
            answers = functional.cross_entropy(logits.flatten(0, 1), truth.flatten())
            return {"answers": answers} | ({} if hints is None else {"hints": hints})

        checkpoint = folder / f"{self.name} {solver} {len(material.words)} {steps}.safetensors"
        return Course(network, losses, schedule, checkpoint, material.draw, solver, bf16=False)

    def train(self, material: Material, steps: int, out: Path) -> Table:
        """Returns the marks on the validation questions. A run that was stopped resumes."""
        folder = out.with_name(f"{out.name}.checkpoints")
        folder.mkdir(parents=True, exist_ok=True)
        courses = [self._course(solver, material, steps, folder) for solver in self.solvers]
        train(*courses)
        networks = nn.ModuleDict({course.name: course.network for course in courses})
        about = {"experiment": self.name, "words": json.dumps(material.words), "steps": str(steps)}
        save_weights(networks, out, KIND, about)
        shutil.rmtree(folder)
        return self.marks(networks, material.validation)

    def load(self, path: Path) -> tuple[nn.ModuleDict, list[str]]:
        """The networks, and their words."""
        about = read_metadata(path, KIND)
        if about.get("experiment") != self.name:
            raise ModelError(f"{path} was not written by `ocl train {self.name}`")
        try:
            words = json.loads(about["words"])
            networks = nn.ModuleDict(
                {name: make(len(words)) for name, make in self.solvers.items()}
            )
            networks.load_state_dict(load_file(path))
        except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise ModelError(f"{path} is damaged: run `ocl train {self.name}` again") from error
        return networks.to(_device()).eval(), words

    @torch.no_grad()
    def marks(self, networks: nn.ModuleDict, exam: Exam) -> Table:
        """The percentage of each topic that each network answers wholly right."""
        table: Table = {topic: {} for topic in exam.topics}
        for name, network in networks.items():
            parts = []
            for batch in zip(
                *(tensor.to(_device()).split(200) for tensor in exam.cases), strict=True
            ):
                logits, truth, _ = self.attempt(network, batch)
                parts.append((logits.argmax(-1) == truth).all(-1))
            right = torch.cat(parts).cpu().numpy()
            for topic, questions in exam.topics.items():
                table[topic][name] = 100 * int(right[questions].sum()) / len(right[questions])
        return table


def tensors(*arrays: np.ndarray) -> Batch:
    return tuple(map(torch.from_numpy, arrays))


def _device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"
