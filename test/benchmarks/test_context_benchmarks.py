from collections import Counter

import pytest

from ocl_ros.benchmarks.films import simulated_films
from ocl_ros.benchmarks.findings import findings, plot
from ocl_ros.benchmarks.notional_rooms import ACT_R, AFFORDANCE, OBJECT, OURS, error, experiment
from ocl_ros.benchmarks.priming import compare_loops, figures
from ocl_ros.sim.notional import all_sizes
from ocl_ros.values.configs import PerceptionConfig


def test_a_hundred_of_each_size_are_the_papers_18500_rooms():
    assert Counter(kind for kind, _ in all_sizes()) == dict.fromkeys(
        ("cafe", "classroom", "lounge", "theater"), 45
    ) | {"boardroom": 5}


def test_a_small_experiment_ranks_the_features_as_the_large_one_does(tmp_path):
    confusions = experiment(2, print)
    ours, affordances, objects = (
        error(confusions["high", f, 100, ACT_R]) for f in (OURS, AFFORDANCE, OBJECT)
    )
    assert 2 * ours < affordances < objects
    assert next(findings(confusions))[:2] == ("Affordances err less than objects", True)
    plot(confusions, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["confusions.png", "errors.png"]


@pytest.mark.usefixtures("model")
def test_the_closed_loop_misses_less_on_a_tour():
    film = list(simulated_films(rooms=1, seed=5, frames=24, kinds=["cafe"]))
    for condition, counts in compare_loops(PerceptionConfig(preset="fast"), film).items():
        row = figures(counts)
        assert row["sightings"] > row["wrong, open"] > row["wrong, closed"], condition
