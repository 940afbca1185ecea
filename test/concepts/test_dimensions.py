"""Learning dimensions of change, and the votes between them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocl_ros.benchmarks.dimensions import Trial, crowd_steps, learn_heart
from ocl_ros.concepts.curved import CurvedConcept
from ocl_ros.concepts.language import agree, count_votes
from ocl_ros.sim import shapes
from ocl_ros.values.errors import InputError


def test_the_heart_finds_its_factors_and_draws_itself():
    concept, trial = learn_heart(50)
    assert np.abs(trial.pairing()[1]).min() > 0.95
    truth = shapes.render(shapes.heart(), trial.factors)
    assert ((concept.draw(trial.poses) - truth) ** 2).sum() < 0.03 * (truth**2).sum()


def test_the_order_comes_from_the_pairs_and_not_from_the_pictures():
    assert np.abs(learn_heart(50, shuffled=True)[1].pairing()[1]).max() < 0.6


def test_versions_on_a_grid_find_their_order_though_they_look_unrelated():
    rng = np.random.default_rng(0)
    looks, cells = rng.normal(size=(6, 6, 6, 20)), rng.integers(0, 6, (6000, 3))
    neighbours = np.clip(cells + rng.integers(-1, 2, cells.shape), 0, 5)
    before, after = looks[tuple(cells.T)], looks[tuple(neighbours.T)]
    concept = CurvedConcept.learn(before, after, 3, rng)
    assert np.abs(Trial(cells, concept.pose(before)).pairing()[1]).min() > 0.95


def test_a_long_dimension_does_not_crowd_out_short_ones():
    rng = np.random.default_rng(0)
    steps = shapes.draw_steps(4000, rng) * (0.6, 1.4, 1.0)
    starts = shapes.draw_starts(steps, rng)
    concept = CurvedConcept.learn(starts, starts + steps, 3, rng)
    assert np.abs(Trial(starts, concept.pose(starts)).pairing()[1]).min() > 0.9


LINE = np.sort(np.random.default_rng(0).random(2000))[:, None] * np.ones(5)


@pytest.mark.parametrize(
    ("before", "after", "count", "reason"),
    [
        (LINE, LINE[1:], 1, "two arrays"),
        (LINE, LINE * np.nan, 1, "not finite"),
        (LINE, LINE, 1, "nothing changes"),
        (LINE[:999], LINE[1:1000], 1, "needs 1000 pairs"),
        (LINE[:-99], LINE[99:], 0, "cannot be learned"),
        (LINE[:-99], LINE[99:], 5, "at most 4"),
        (LINE, LINE + np.random.default_rng(1).normal(0, 0.05, (2000, 1)), 2, "only 1 of the 2"),
    ],
)
def test_unusable_pairs_are_refused(before, after, count, reason):
    with pytest.raises(InputError, match=reason):
        CurvedConcept.learn(before, after, count, np.random.default_rng(0))


def scrambled(steps, rng):
    """Each concept has its own order, signs and rates. Also: each one's map from the factors."""
    count = steps.shape[2]
    maps = np.array([rng.permutation(np.eye(count)) for _ in range(steps.shape[1])])
    maps *= rng.choice((-1, 1), (len(maps), 1, count))
    rates = rng.uniform(0.1, 10, (len(maps), count))
    return np.einsum("ecf,cfk->eck", steps, maps) * rates, maps


def speaks_as_one(language, maps):
    return all((language.shared(c, own) == maps[0]).all() for c, own in enumerate(maps))


@pytest.mark.parametrize("always", [False, True])
def test_twenty_concepts_agree_though_a_fifth_mislead(always):
    rng = np.random.default_rng(1)
    shown, moves = crowd_steps(20, rng, always=always)
    assert (moves[:, 0] != moves[:, 1]).any(1).mean() == pytest.approx(0.2, abs=0.005)
    steps = np.zeros((len(shown), 20, 3))
    steps[np.arange(len(shown))[:, None], shown] = moves
    steps, maps = scrambled(steps, rng)
    assert speaks_as_one(agree(count_votes(steps)), maps)


@given(st.integers(2, 8), st.integers(1, 6), st.integers(0, 1000))
def test_the_language_passes_between_concepts_that_never_meet(concepts, count, seed):
    rng = np.random.default_rng(seed)
    chain, links = rng.permutation(concepts), np.arange(100 * concepts) % (concepts - 1)
    steps, episodes = np.zeros((len(links), concepts, count)), np.arange(len(links))
    moves = rng.normal(size=(len(links), count))
    steps[episodes, chain[links]] = steps[episodes, chain[links + 1]] = moves
    steps, maps = scrambled(steps, rng)
    language = agree(count_votes(steps))
    assert speaks_as_one(language, maps)
    assert (language.own(1, language.shared(1, maps[1])) == maps[1]).all()


def test_a_vote_is_signed_and_weaker_between_unlike_rates():
    rates = np.array([[1, 1, -1, 3, 0], [3, 3, -3, 1, 0]], float)
    _, alike, opposed, unlike, still = count_votes(rates[..., None])[0, 0, :, 0]
    assert (alike, opposed, still) == pytest.approx((2, -2, 0))
    assert 0 < unlike < 0.9 * alike
