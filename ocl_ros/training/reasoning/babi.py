"""bAbI: one network for all 20 tasks, with sentences as the objects."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
from torch import nn

from ocl_ros.networks.story_solver import StorySolver
from ocl_ros.training.reasoning.experiment import Attempt, Exam, Experiment, Material, tensors
from ocl_ros.training.reasoning.stories import ANSWER_WORDS, SENTENCES, TASKS, WORDS, Stories
from ocl_ros.training.trainer import Batch

# Most stories are short, and pairs cost the square. So a step takes many short ones, or fewer long.
_BATCHES = ((2, 128), (5, 96), (10, 64), (SENTENCES, 32))  # the most sentences, and the stories
# Deduction, induction, positions and paths stall if the other tasks have settled the network first.
_OPENING, _OPENING_ODDS = 0.2, {15: 12, 16: 40, 17: 30, 19: 30}  # a share of the steps
_ODDS = {2: 2, 3: 2, 5: 2, 7: 2, 8: 2, 16: 3, 17: 10, 18: 2, 19: 2}  # each task not named has 1
_CASTS = 2048  # for each task


def material(archive: Path) -> Material:
    """The last tenth of each task's training questions is kept for validation."""
    stories = Stories.read(archive, "train")
    tasks, sizes = stories.tasks, np.bincount(stories.tasks)
    held = (np.cumsum(sizes) - np.ceil(sizes / 10))[tasks] <= np.arange(len(tasks))
    longest, counts = np.array(_BATCHES).T
    groups = np.searchsorted(longest, (stories.lines[:, 1:, 0] > 0).sum(1))
    usable = (groups == np.arange(len(_BATCHES))[:, None]) & ~held
    opening, later = (
        np.cumsum(usable * ([odds.get(task, 1) for task in TASKS] / sizes)[tasks], 1)
        for odds in (_OPENING_ODDS, _ODDS)
    )
    casts = stories.casts(np.random.default_rng(0), _CASTS)

    def draw(rng: np.random.Generator, done: float) -> Batch:
        ladders = opening if done < _OPENING else later
        turns = ladders[:, -1] / counts
        group = rng.choice(len(turns), p=turns / turns.sum())
        rows = np.searchsorted(
            ladders[group], rng.random(counts[group]) * ladders[group, -1], "right"
        )
        cast = casts[tasks[rows], rng.integers(_CASTS, size=len(rows))]
        return tensors(stories.lines[rows, : 1 + longest[group]], stories.answers[rows], cast)

    return Material(stories.words, draw, exam(stories, held))


def exam(stories: Stories, rows: np.ndarray | slice = slice(None)) -> Exam:
    tasks = stories.tasks[rows]
    unchanged = np.tile(np.arange(len(stories.words), dtype=np.uint8), (len(tasks), 1))
    topics = {f"{TASKS[n]} {name}": tasks == n for n, name in enumerate(stories.names)}
    return Exam(tensors(stories.lines[rows], stories.answers[rows], unchanged), topics)


def _attempt(network: nn.Module, batch: Batch) -> Attempt:
    lines, answers, cast = (tensor.long() for tensor in batch)
    return Attempt(
        network(cast.gather(1, lines.flatten(1)).view_as(lines)), cast.gather(1, answers)
    )


_solver = partial(StorySolver, length=WORDS, answer=ANSWER_WORDS)
EXPERIMENT = Experiment(
    "babi",
    5e-3,
    {"model": partial(_solver, pairwise=True), "no pairs": partial(_solver, pairwise=False)},
    _attempt,
)
