"""The four steps, over feature vectors whose changes are known."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from ocl_ros.concepts.one_shot import OneShot
from ocl_ros.concepts.relating import Tolerances, likeness
from ocl_ros.concepts.vocabulary import Vocabulary
from ocl_ros.values.errors import InputError

CENTRES = 3 * np.random.default_rng(0).normal(size=(6, 16))
WAYS = 0.3 * np.random.default_rng(1).normal(size=(6, 2, 16))  # how each concept shows two factors
CORNERS = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])


def looks(concepts, factors=(0, 0)):
    return CENTRES[concepts] + np.einsum("...f,...fd->...d", np.array(factors), WAYS[concepts])


@pytest.fixture(scope="module")
def vocabulary():
    rng = np.random.default_rng(0)
    concepts, episodes = rng.integers(0, 6, 6000), np.arange(6000) // 3
    starts, steps = rng.normal(size=(6000, 2)), rng.uniform(-1, 1, (2000, 2))[episodes]
    before, after = looks(concepts, starts), looks(concepts, starts + steps)
    return Vocabulary.learn(before, after, episodes, concepts=6, dimensions=2, rng=rng)


@pytest.fixture
def make(vocabulary):
    def item(concepts, places=CORNERS, factors=(0, 0)):
        return vocabulary.find(looks(concepts, factors), places[: len(concepts)])

    return item


def test_a_change_read_from_one_concept_is_imagined_for_all(vocabulary, make):
    seen, moved = make([0, 1, 2, 3]), make([0, 1, 2, 3], factors=(2, -1))
    change = vocabulary.readings[seen.concepts[0]] @ (moved.features[0] - seen.features[0])
    missed = vocabulary.imagine(seen, change).features - moved.features
    assert np.linalg.norm(missed) < 0.1 * np.linalg.norm(moved.features - seen.features)


def test_only_relations_tell_the_same_parts_apart(vocabulary, make):
    examples = [("one", make([0, 1, 2, 3])), ("other", make([0, 2, 1, 3]))]
    seen = make([3, 1, 2, 0], 1.1 * CORNERS[::-1] @ [[1, 0.1], [-0.1, 1]] + 40)
    ((best, second),) = OneShot(vocabulary, examples, Tolerances()).classify([seen])
    assert (best.name, best.example) == ("other", 1)
    assert best.score > 0.9 > 0.5 > second.score
    ((best, second),) = OneShot(vocabulary, examples, Tolerances(), relations=False).classify(
        [seen]
    )
    assert best.score == pytest.approx(second.score)


def test_parts_may_change_together_but_not_apart(vocabulary, make):
    parts = [0, 1, 2, 3]
    together = make(parts, factors=(1, 0))
    apart = make(parts, factors=[(1, 0), (-1, 0), (1, 0), (-1, 0)])
    pairs = [make(parts)] * 2, [together, apart]
    with_dimensions = likeness(vocabulary, *pairs, Tolerances(change=3))
    without = likeness(vocabulary, *pairs, Tolerances(change=0))
    assert with_dimensions[0] > 0.8
    assert max(with_dimensions[1], *without) < 0.3


def test_the_shortlist_holds_the_examples_that_share_concepts(vocabulary, make):
    examples = [("far", make([4, 5])), ("near", make([0, 4])), ("same", make([0, 1]))]

    def names(known=examples, **options):
        matches = OneShot(vocabulary, known, Tolerances(), **options).classify([make([0, 1])])
        return [match.name for match in matches[0]]

    assert names(shortlist=2) == ["same", "near"]
    assert names(min_overlap=0.8) == ["same"]
    assert names(examples[:1], min_overlap=0.8) == names([]) == []


@pytest.mark.parametrize("allowed", [Tolerances(), Tolerances(bend=0.2, missing=40, mutual=True)])
def test_a_score_does_not_depend_on_what_else_is_compared(vocabulary, make, allowed):
    examples = [make([0]), make([0, 1, 2]), make([3, 2, 1, 0])]
    items = [make([0, 1]), make([0, 4]), make([3, 2, 1, 5])]
    alone = [
        likeness(vocabulary, [e], [i], allowed)[0] for e, i in zip(examples, items, strict=True)
    ]
    together = likeness(vocabulary, examples, items, allowed)
    assert np.log(together) == pytest.approx(np.log(alone), abs=0.01)


def test_a_concept_that_is_seldom_seen_borrows_dimensions():
    rng, concepts = np.random.default_rng(0), np.r_[np.zeros(50, int), 1]
    before, after = looks(concepts), looks(concepts, rng.uniform(-1, 1, (51, 2)))
    learned = Vocabulary.learn(before, after, np.arange(51), concepts=2, dimensions=2, rng=rng)
    for readings, directions in zip(learned.readings, learned.directions, strict=True):
        assert readings @ directions.T == pytest.approx(np.eye(2), abs=1e-4)


def test_unusable_parts_are_refused(vocabulary, make):
    item = make([0])
    for reason, call in {
        "parts are": lambda: vocabulary.find(np.ones((2, 5)), np.ones((2, 2))),
        "not 0": lambda: vocabulary.find(np.ones((0, 16)), np.ones((0, 2))),
        "not 1025": lambda: vocabulary.find(np.ones((1025, 16)), np.ones((1025, 2))),
        "not finite": lambda: vocabulary.find(np.ones((1, 16)), [[np.nan, 0]]),
        "has 2 numbers": lambda: vocabulary.imagine(item, [1]),
        "rounds": lambda: Tolerances(rounds=0),
        "shortlist": lambda: OneShot(vocabulary, [], Tolerances(), shortlist=0),
        "differ": lambda: likeness(
            vocabulary, [item], [replace(item, places=np.ones((1, 3)))], Tolerances()
        ),
    }.items():
        with pytest.raises(InputError, match=reason):
            call()


def test_the_core_needs_no_torch():
    code = "import sys; from ocl_ros.concepts import one_shot, repertoire; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
