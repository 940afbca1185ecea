"""The Relation Network paper's three results: each model beside its control and the paper."""

from __future__ import annotations

from pathlib import Path
from random import Random

from ocl_ros.sim.puzzles.clevr_quiz import quiz_about
from ocl_ros.sim.puzzles.clevr_scenes import read_scenes
from ocl_ros.training.reasoning import babi, clevr, sort_of_clevr
from ocl_ros.training.reasoning.experiment import Table
from ocl_ros.training.reasoning.stories import Stories

_PASS = 95  # bAbI's mark, in percent


def sort_of_clevr_marks(weights: Path, each: int = 2000) -> Table:
    networks, _ = sort_of_clevr.EXPERIMENT.load(weights)
    table = sort_of_clevr.EXPERIMENT.marks(networks, sort_of_clevr.exam(sort_of_clevr.TEST, each))
    table["relational"] |= {"published": 94, "published, no pairs": 63}
    return table


def clevr_marks(weights: Path, archive: Path) -> Table:
    """Our own questions, about the real scene graphs."""
    networks, _ = clevr.EXPERIMENT.load(weights)
    quiz = quiz_about(read_scenes(archive), Random("test"))
    table = clevr.EXPERIMENT.marks(networks, clevr.exam(quiz))
    table["all"]["published (official questions, pixels)"] = 95.5
    return table


def babi_marks(weights: Path, archive: Path) -> Table:
    networks, words = babi.EXPERIMENT.load(weights)
    table = babi.EXPERIMENT.marks(networks, babi.exam(Stories.read(archive, "test", words)))
    columns = {name: [row[name] for row in table.values()] for name in networks}
    table["mean"] = {name: sum(marks) / len(marks) for name, marks in columns.items()}
    passed = {name: sum(mark >= _PASS for mark in marks) for name, marks in columns.items()}
    table[f"tasks at {_PASS}% or better"] = {**passed, "published": 18}
    return table
