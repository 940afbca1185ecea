import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Oracle, thing

from ocl_ros.graph.walls import Walls
from ocl_ros.sim.recording import truth_of
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import path
from ocl_ros.values.plan import Plan


def chairs(scene):
    return {room.label: sum(n.label == "chair" for n in members) for room, members in scene.rooms()}


def test_a_tour_of_three_rooms_gives_three_and_names_the_one_that_it_is_in():
    suite, oracle, answers = furnish("cafe+lounge+classroom", 2), Oracle(), []
    poses = path(suite, 90, np.random.default_rng(2))
    for pose in poses + poses[::-2]:
        oracle.see(suite, pose)
        answers.append((oracle.pipeline.scene_class.room, oracle.pipeline.scene_class.label))
    stays = [key for key, run in itertools.groupby(answers) if len(list(run)) > 8]
    assert [label for _, label in stays] == ["cafe", "lounge", "classroom", "lounge", "cafe"]
    assert stays == stays[::-1]
    assert chairs(oracle.pipeline.scene()) == chairs(truth_of(suite))


def test_a_room_is_not_split_by_a_jump_across_it_but_a_jump_out_of_it_starts_another():
    room, other, oracle = furnish("boardroom", 1), furnish("theater", 1), Oracle()
    poses = path(room, 40, np.random.default_rng(1))
    for pose in poses[:8] + poses[20:]:
        oracle.see(room, pose)
    assert len(oracle.pipeline.scene().of_kind("room")) == 1
    far = np.eye(4)
    far[0, 3] = 30
    for pose in path(other, 40, np.random.default_rng(1)):
        oracle.see(other, pose, reported=far @ pose)
    assert [node.label for node in oracle.pipeline.scene().of_kind("room")] == [
        "theater",
        "boardroom",
    ]


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_a_door_in_a_corner_is_closed_and_a_free_end_is_not(left, right):
    partition = thing(1, "wall", (0, -0.5, 1), (0.05, 7, 2))
    side = thing(2, "wall", (0, 4, 1), (8, 0.05, 2))
    starts, ends = np.array([-1 + 3.5j, -1 + left * 1j]), np.array([1 + 3.5j, 1 + right * 1j])
    assert Walls(Plan.of([partition, side])).block(starts, ends).tolist() == [True, True]
    assert Walls(Plan.of([partition])).block(starts, ends).tolist() == [False, True]
    assert Walls(Plan.of([partition])).distances(starts[1:]) == pytest.approx([1])
