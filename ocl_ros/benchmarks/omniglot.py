"""One-shot errors on Omniglot, beside the modified Hausdorff distance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ocl_ros.benchmarks.omniglot_files import Alphabet, Omniglot, Run
from ocl_ros.benchmarks.strokes import parts, stroke_episodes
from ocl_ros.concepts.one_shot import OneShot
from ocl_ros.concepts.relating import Tolerances
from ocl_ros.concepts.vocabulary import Vocabulary, squared_distances

HANDWRITING = Tolerances(
    look=0.3,
    place=0.13,
    search=0.4,
    rounds=4,
    stretch=0.15,
    bend=0.25,
    reach=0.65,
    change=2.0,
    missing=12.0,
    strain=0.015,
    mutual=True,
)
SHORTLIST = 12
CONCEPTS, DIMENSIONS = 160, 4
PEER = "modified Hausdorff distance"


def learn_strokes(background: Mapping[str, Alphabet], rng: np.random.Generator) -> Vocabulary:
    """From every seventh drawing. Which character a drawing shows is not used."""
    drawings = [d for alphabet in background.values() for character in alphabet for d in character]
    episodes = stroke_episodes(drawings[::7], rng)
    return Vocabulary.learn(*episodes, concepts=CONCEPTS, dimensions=DIMENSIONS, rng=rng)


def concept_answers(vocabulary: Vocabulary, run: Run) -> dict[str, list[int]]:
    """Each test is answered by itself: nothing tells the classifier that no answer comes twice."""
    examples = [(str(n), vocabulary.find(*parts(d))) for n, d in enumerate(run.examples)]
    tests = [vocabulary.find(*parts(drawing)) for drawing in run.tests]
    undimensioned = replace(HANDWRITING, change=0)
    classifiers = {
        "four steps": OneShot(vocabulary, examples, HANDWRITING, shortlist=SHORTLIST),
        "relations of place alone": OneShot(
            vocabulary, examples, undimensioned, shortlist=SHORTLIST
        ),
        "relations off": OneShot(
            vocabulary, examples, HANDWRITING, shortlist=SHORTLIST, relations=False
        ),
        "shared concepts alone": OneShot(
            vocabulary, examples, HANDWRITING, shortlist=1, relations=False
        ),
    }
    return {
        name: [best.example for best, *_ in classifier.classify(tests)]
        for name, classifier in classifiers.items()
    }


def hausdorff_answers(run: Run) -> list[int]:
    """Dubuisson and Jain (1994), between the centred inked pixels, as Omniglot's own baseline is."""

    def ink(drawing: np.ndarray) -> np.ndarray:
        points = np.argwhere(drawing)
        return (points - points.mean(0)).astype(np.float32)

    def distance(one: np.ndarray, other: np.ndarray) -> float:
        gaps = squared_distances(one, other)
        return max(np.sqrt(gaps.min(axis)).mean() for axis in (0, 1))

    examples = [ink(drawing) for drawing in run.examples]
    return [int(np.argmin([distance(test, e) for e in examples])) for test in map(ink, run.tests)]


def omniglot_errors(data: Omniglot, *, seed: int, practice: int = 0) -> dict[str, dict[str, float]]:
    """In %, after learning from each background set by itself; on `practice` runs, or the official."""
    errors: dict[str, dict[str, float]] = defaultdict(dict)
    peer: list[list[int]] = []
    for index, background in enumerate(data.backgrounds):
        rng, column = np.random.default_rng(seed), f"background {index + 1}"
        runs = data.practice(index, practice, rng) if practice else data.runs
        vocabulary = learn_strokes(background, rng)
        answers = [concept_answers(vocabulary, run) for run in runs]
        for name in answers[0]:
            errors[name][column] = _error([answer[name] for answer in answers])
        if practice or not peer:
            peer = [hausdorff_answers(run) for run in runs]
        errors[PEER][column] = _error(peer)
    return {name: row | {"mean": float(np.mean([*row.values()]))} for name, row in errors.items()}


def _error(answers: list[list[int]]) -> float:
    return 100 * float(np.mean([given != n for run in answers for n, given in enumerate(run)]))
