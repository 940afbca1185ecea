"""CLEVR-style questions through an LSTM, about scene graphs."""

from __future__ import annotations

from functools import partial

import numpy as np
from torch import nn
from torch.nn import functional

from ocl_ros.networks.scene_solver import SceneSolver
from ocl_ros.sim.puzzles.clevr_questions import ANSWERS, FAMILIES, SETS, WORDS
from ocl_ros.sim.puzzles.clevr_quiz import EACH, Quiz, generated_quiz, members
from ocl_ros.sim.puzzles.clevr_scenes import ATTRIBUTES
from ocl_ros.training.reasoning.experiment import Attempt, Exam, Experiment, Material, tensors
from ocl_ros.training.trainer import Batch

_BATCH = 64
_HINTS = 10  # the weight of their loss
_MOST_SCENES = 120_000


def material(steps: int) -> Material:
    quiz = generated_quiz(min(steps * _BATCH // EACH, _MOST_SCENES), "training")

    def draw(rng: np.random.Generator, _: float) -> Batch:
        return _cases(quiz, rng.integers(len(quiz.words), size=_BATCH))

    return Material(WORDS, draw, exam(generated_quiz(min(20 + steps, 300), "validation")))


def exam(quiz: Quiz) -> Exam:
    rows = np.arange(len(quiz.words))
    topics = {"all": rows >= 0}
    topics |= {FAMILIES[number]: quiz.families == number for number in np.unique(quiz.families)}
    topics |= {f"hops: {hops}": quiz.hops == hops for hops in np.unique(quiz.hops)}
    return Exam(_cases(quiz, rows), topics)


def _cases(quiz: Quiz, rows: np.ndarray) -> Batch:
    scenes = rows // EACH
    return tensors(
        quiz.attributes[scenes],
        quiz.places[scenes],
        quiz.words[rows],
        quiz.answers[rows],
        members(quiz.sets[rows]),
    )


def _attempt(network: nn.Module, batch: Batch) -> Attempt:
    attributes, places, words, truth, sets = batch
    logits, found = network(attributes, places, words)
    there = attributes.any(-1, keepdim=True).float()
    hints = functional.binary_cross_entropy_with_logits(found, sets.float(), there)
    return Attempt(logits[:, None], truth[:, None], _HINTS * hints)


_solver = partial(
    SceneSolver,
    values=[len(values) for values in ATTRIBUTES.values()],
    answers=len(ANSWERS),
    sets=SETS,
)
EXPERIMENT = Experiment(
    "clevr",
    8e-3,
    {"model": partial(_solver, pairwise=True), "no pairs": partial(_solver, pairwise=False)},
    _attempt,
)
