"""Sort-of-CLEVR from pixels, with a CNN's cells as the objects, and with slots."""

from __future__ import annotations

from functools import partial

import numpy as np
from torch import nn

from ocl_ros.networks.picture_solver import PictureSolver
from ocl_ros.sim.puzzles.sort_of_clevr import ANSWERS, COLOURS, KINDS, PLAIN, Boards, paint
from ocl_ros.training.reasoning.experiment import Attempt, Exam, Experiment, Material, tensors
from ocl_ros.training.trainer import Batch

_PICTURES, _KINDS = 16, 3  # in a step, and the kinds asked of every colour in each
_ODDS = np.array([1, 1, 1, 2, 2, 1])  # of each kind in training
_MOST_BOARDS = 200_000
_SLOTS = len(COLOURS) + 2  # with one for the background, and one to spare
_TRAINING, _VALIDATION, TEST = range(3)  # seeds


def material(steps: int) -> Material:
    boards = Boards.random(np.random.default_rng(_TRAINING), min(steps * _PICTURES, _MOST_BOARDS))
    answers, colours = boards.answers(), np.tile(np.arange(len(COLOURS)), (_PICTURES, 1))

    def draw(rng: np.random.Generator, _: float) -> Batch:
        rows = rng.integers(len(answers), size=_PICTURES)
        # Sorted waiting times draw without replacement.
        kinds = (rng.exponential(size=(_PICTURES, len(KINDS))) / _ODDS).argsort()[:, :_KINDS]
        return _cases(boards, answers, rows, colours, kinds)

    return Material(KINDS, draw, exam(_VALIDATION, min(steps, 300)))


def exam(seed: int, each: int) -> Exam:
    """`each` questions of each kind, every one about a picture of its own."""
    rng, rows = np.random.default_rng(seed), np.arange(each * len(KINDS))
    boards, kinds = Boards.random(rng, len(rows)), rows % len(KINDS)
    colours = rng.integers(len(COLOURS), size=(len(rows), 1))
    topics = {"relational": kinds >= len(PLAIN), "not relational": kinds < len(PLAIN)}
    topics |= {kind: kinds == number for number, kind in enumerate(KINDS)}
    return Exam(_cases(boards, boards.answers(), rows, colours, kinds[:, None]), topics)


def _cases(
    boards: Boards, answers: np.ndarray, rows: np.ndarray, colours: np.ndarray, kinds: np.ndarray
) -> Batch:
    truth = answers[rows[:, None, None], colours[:, None], kinds[..., None]]
    return tensors(boards.centres[rows], boards.square[rows], kinds, colours, truth)


def _attempt(network: nn.Module, batch: Batch) -> Attempt:
    centres, square, kinds, colours, truth = batch
    return Attempt(network(paint(centres, square), kinds, colours).flatten(1, 2), truth.flatten(1))


_solver = partial(PictureSolver, colours=len(COLOURS), answers=len(ANSWERS))
EXPERIMENT = Experiment(
    "sort-of-clevr",
    5e-3,
    {
        "cells": partial(_solver, slots=0, pairwise=True),
        "cells, no pairs": partial(_solver, slots=0, pairwise=False),
        "slots": partial(_solver, slots=_SLOTS, pairwise=True),
        "slots, no pairs": partial(_solver, slots=_SLOTS, pairwise=False),
    },
    _attempt,
)
