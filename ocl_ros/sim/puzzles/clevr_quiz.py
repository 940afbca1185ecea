"""Many questions about many CLEVR scenes, as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from ocl_ros.sim.puzzles.clevr_questions import ANSWERS, FAMILIES, WORDS, ask
from ocl_ros.sim.puzzles.clevr_scenes import FEWEST, MOST, VALUES, Scene

EACH = 10  # questions about a scene
LONGEST = 32  # words; the rare question that is longer is drawn again
_INDEX = {word: number for number, word in enumerate(WORDS)}


class Quiz(NamedTuple):
    """Question i is about scene i // EACH."""

    attributes: np.ndarray  # (scenes, MOST, values) bool, all false where there is no object
    places: np.ndarray  # (scenes, MOST, 2)
    words: np.ndarray  # (questions, LONGEST) indices into WORDS, then 0s
    answers: np.ndarray  # indices into ANSWERS
    families: np.ndarray  # indices into FAMILIES
    hops: np.ndarray
    sets: np.ndarray  # (questions, SETS) what each description picks out, with a bit an object


def members(sets: np.ndarray) -> np.ndarray:
    """Sets (..., k) as (..., MOST, k) bool."""
    return sets[..., None, :] >> np.arange(MOST)[:, None] & 1 > 0


def quiz_about(scenes: Sequence[Scene], rng: Random) -> Quiz:
    attributes = np.zeros((len(scenes), MOST, len(VALUES)), bool)
    places = np.zeros((len(scenes), MOST, 2), np.float32)
    words = np.zeros((len(scenes) * EACH, LONGEST), np.uint8)
    facts: list[tuple[int, int, int]] = []
    sets = []
    for number, scene in enumerate(scenes):
        attributes[number] = members(np.array([scene.having[value] for value in VALUES]))
        places[number, : len(scene.places)] = scene.places
        while len(facts) < (number + 1) * EACH:
            text, answer, family, hops, found = ask(scene, rng)
            if len(said := text.split()) <= LONGEST:
                words[len(facts), : len(said)] = [_INDEX[word] for word in said]
                facts.append((ANSWERS.index(answer), FAMILIES.index(family), hops))
                sets.append(found)
    answers, families, depths = np.array(facts).T
    return Quiz(attributes, places, words, answers, families, depths, np.array(sets, np.int16))


def generated_quiz(scenes: int, seed: str) -> Quiz:
    rng = Random(seed)
    return quiz_about([Scene.random(rng, rng.randint(FEWEST, MOST)) for _ in range(scenes)], rng)
