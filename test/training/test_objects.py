"""The space for taught objects, and how finds are counted."""

from types import SimpleNamespace

import numpy as np
import pytest

from ocl_ros.concepts.slot_recognition import Find
from ocl_ros.concepts.slot_regions import Region
from ocl_ros.concepts.slot_space import Space
from ocl_ros.training import objects
from ocl_ros.training.object_pairs import Pairs
from ocl_ros.training.object_trials import Look, outcomes
from ocl_ros.values.errors import ModelError
from ocl_ros.values.weights import SHIPPED_HEAD


def test_the_space_leaves_out_what_a_change_of_view_moves(monkeypatch):
    monkeypatch.setattr(objects, "WIDTH", 5)
    rng, samples = np.random.default_rng(0), []
    for _ in range(10):
        frame = rng.normal(size=(12, 12, 8))
        before = frame.reshape(-1, 8)
        after = before + rng.normal(size=before.shape) * ([2] * 3 + [0.1] * 5)
        samples.append(Pairs(before, after, np.zeros(len(before), int), frame))
    reach = np.linalg.norm(objects.fit_projection(samples).axes, axis=1)
    assert reach[:3].max() < 0.1 * reach[3:].min()


def test_the_space_is_saved_exactly_and_other_weights_are_refused(tmp_path):
    shipped = Space.load()
    shipped.save(tmp_path / "copy.safetensors")
    copy = Space.load(tmp_path / "copy.safetensors")
    assert copy.digest == shipped.digest
    assert np.array_equal(copy.vocabulary.readings, shipped.vocabulary.readings)
    assert np.array_equal(copy.scales["concepts"], shipped.scales["concepts"])
    with pytest.raises(ModelError):
        Space.load(SHIPPED_HEAD)


def test_distractors_and_repeats_count_against_precision():
    here, there = np.array([0, 0, 4, 4]), np.array([9, 9, 12, 12])

    def look(truth, due, *found):
        finds = [Find("it", odds, Region(np.ones((1, 1)), box)) for box, odds in found]
        return Look(finds, None, truth, due)

    looks = [
        look(here, True, (here, 3), (here, 2), (there, 1)),
        look(here, True, (here, -1)),
        look(here, False, (here, 5)),  # mostly hidden, so neither right nor wrong
        look(np.zeros(4), False, (here, 4)),
    ]
    trial = SimpleNamespace(looks=looks, recogniser=lambda *_: lambda finds, *_: finds)
    result = outcomes(None, [trial], "parts")
    assert (result.due, result.at(0), result.at(-2)) == (2, (1, 3), (2, 3))
