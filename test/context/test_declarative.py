"""Our equations against pyactup's and pyactr's, wherever they have the same one."""

import math

import numpy as np
import pyactr
import pyactup
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocl_ros.context.declarative import (
    DECAY,
    Blend,
    Chunks,
    base_levels,
    noisy,
    recall_probability,
    similarity,
)

SLOTS, WEIGHTS, KINDS = ("chairs", "tables"), (3.0, 1.5), ("cafe", "lounge", "theater")
counts = st.integers(0, 6)
experiences = st.lists(st.tuples(counts, counts, st.integers(0, 2)), min_size=1, max_size=30)


@pytest.fixture(scope="module", autouse=True)
def small_caches():
    """pyactup allocates each slot's whole cache at once, which is most of the cost of a memory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pyactup, "SIMILARITY_CACHE_SIZE", 50)
        yield


def both(seen, cue, **options):
    """The same experiences, a second apart, in pyactup and as our activations."""
    peer = pyactup.Memory(noise=0, decay=DECAY, mismatch=1, **({"temperature": 0.7} | options))
    for slot, weight in zip(SLOTS, WEIGHTS, strict=True):
        peer.similarity([slot], lambda a, b: (min(a, b) + 1) / (max(a, b) + 1), weight)
    for chairs, tables, kind in seen:
        peer.learn({"chairs": chairs, "tables": tables, "kind": KINDS[kind], "n": kind}, advance=1)
    rows, chunk_of = np.unique(seen, axis=0, return_inverse=True)
    chunks = Chunks(SLOTS, rows.T[:2].astype(np.float32), np.array(WEIGHTS, np.float32))
    levels = base_levels(chunk_of.ravel(), np.arange(len(seen), 0, -1.0), len(rows))
    return peer, rows, levels + chunks.match(chunks.cue(cue))


@given(experiences, counts, counts)
def test_blending_of_numbers_and_of_symbols_is_pyactups(seen, chairs, tables):
    cue = {"chairs": chairs, "tables": tables}
    peer, rows, activations = both(seen, cue)
    blend = Blend.of(activations, temperature=0.7)
    assert blend.numbers(rows[:, 2] * 1.0) == pytest.approx(peer.blend("n", cue), abs=1e-4)
    votes = peer.discrete_blend("kind", cue)[1]
    assert blend.symbols(rows[:, 2], 3) == pytest.approx([votes.get(k, 0) for k in KINDS], abs=1e-4)


@given(experiences, counts, counts, st.sampled_from([-3.01, -1.51, 0.01]))
def test_the_threshold_leaves_out_the_chunks_that_pyactup_does(seen, chairs, tables, threshold):
    cue = {"chairs": chairs, "tables": tables}
    peer, rows, activations = both(seen, cue, threshold=threshold)
    blend, theirs = (
        Blend.of(activations, temperature=0.7, threshold=threshold),
        peer.blend("n", cue),
    )
    assert (blend is None) == (theirs is None)
    if blend:
        assert blend.numbers(rows[:, 2] * 1.0) == pytest.approx(theirs, abs=1e-4)


@given(st.lists(st.floats(0.1, 1e4), min_size=1, max_size=20))
def test_base_levels_are_pyactrs(ages):
    theirs = pyactr.utilities.baselevel_learning(0, -np.array(ages), True, DECAY)
    assert base_levels(np.zeros(len(ages), int), np.array(ages), 1)[0] == pytest.approx(theirs)


def test_spreading_activation_is_pyactrs():
    pyactr.chunktype("kept", "name first second")
    held = [("cup", "book"), ("cup", "lamp"), ("cup", "nothing"), ("book", "nothing")]
    theirs = [
        pyactr.makechunk("", "kept", name=f"n{n}", first=a, second=b)
        for n, (a, b) in enumerate(held)
    ]
    memory = pyactr.declarative.DecMem(dict.fromkeys(theirs, np.zeros(1)))
    goal = {"g": [pyactr.makechunk("", "kept", first="cup", second="lamp")]}
    wanted = [
        pyactr.utilities.spreading_activation(chunk, goal, memory, {"g": 1}, 2, only_chunks=False)
        for chunk in theirs
    ]
    slots = ("cup", "book", "lamp")
    values = np.array([[slot in chunk for chunk in held] for slot in slots], np.float32)
    ours = Chunks(slots, values, np.ones(3)).spread({"cup": 0.5, "lamp": 0.5}, 2)
    assert max(wanted) > 0
    assert ours == pytest.approx(wanted)


def test_noise_is_logistic_and_gives_the_recall_probability():
    draws = noisy(np.full(200_000, 0.2), 0.25, np.random.default_rng(0))
    assert draws.std() == pytest.approx(0.25 * math.pi / math.sqrt(3), rel=0.02)
    assert (draws > 0.5).mean() == pytest.approx(recall_probability(0.2, 0.5, 0.25), abs=0.005)


def test_noisy_retrieval_picks_each_chunk_as_often_as_pyactups():
    cue, rng = {"chairs": 3, "tables": 1}, np.random.default_rng(0)
    peer, rows, activations = both([(3, 0, 0), (2, 1, 1), (4, 1, 2)], cue)
    peer.noise, peer._rng = 0.5, np.random.default_rng(1)
    theirs = [peer.retrieve(cue, partial=True)["n"] for _ in range(2000)]
    ours = [rows[noisy(activations, 0.5, rng).argmax(), 2] for _ in range(2000)]
    assert np.bincount(ours) / 2000 == pytest.approx(np.bincount(theirs) / 2000, abs=0.04)


def test_a_slot_that_cannot_be_observed_does_not_count():
    chunks = Chunks(SLOTS, np.array([[3, 7], [1, 3]], np.float32), np.array([2, 4], np.float32))
    assert chunks.match(chunks.cue({"chairs": 3, "tables": math.nan})) == pytest.approx(
        [0, -1], abs=1e-6
    )


@given(st.floats(0, 1e4), st.floats(0, 1e4))
def test_similarity_is_symmetric_and_at_most_zero(a, b):
    assert -1 < similarity(np.array(a), b) == similarity(np.array(b), a) <= 0
