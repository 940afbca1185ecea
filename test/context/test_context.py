import math
from dataclasses import replace

import numpy as np
import pytest
from support import thing

from ocl_ros.context.memory import Memory
from ocl_ros.context.productions import Decision, RoomModel
from ocl_ros.context.stage import Context
from ocl_ros.sim.recording import truth_of
from ocl_ros.sim.rooms import furnish
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.frame import SECOND
from ocl_ros.values.labels import ROOMS, SEATED_ROOMS
from ocl_ros.values.scene import Node, SceneGraph

MEMORY = Memory(
    slots=("chair", "table"),
    rooms=("cafe", "theater"),
    values=np.array([[3, 7, 9], [1, 3, 0]], np.float32),
    room_of=np.array([0, 0, 1]),
    weights=np.array([2, 4], np.float32),
    strengths=np.array([[0, 0], [1, 0]], np.float32),
    base_levels=np.array([0, 0.5, 0], np.float32),
)


@pytest.fixture(scope="module")
def context():
    return Context(ContextConfig())


def scene(*labels, **more):
    return SceneGraph(tuple(Node(n, "object", label) for n, label in enumerate(labels, 1)), **more)


def test_activation_is_base_level_plus_spread_plus_weighted_ratio_similarity():
    found = MEMORY.activations(MEMORY.cue({"chair": 3}), {"theater": 1})
    assert found == pytest.approx([0 + 4 * -0.5, 0.5 + 2 * -0.5 + 4 * -0.75, 1 + 2 * -0.6 + 0])


def test_activation_spreads_from_a_slot_to_the_rooms_associated_with_it():
    cue, unlinked = MEMORY.cue({"table": 2}), replace(MEMORY, strengths=0 * MEMORY.strengths)
    gain = MEMORY.activations(cue, {}) - unlinked.activations(cue, {})
    assert gain == pytest.approx([math.log(3), math.log(3), 0])


def test_a_slot_that_cannot_be_observed_does_not_count():
    found = MEMORY.activations(MEMORY.cue({"chair": 3, "table": math.nan}), {})
    assert found == pytest.approx([0, -0.5, -1.2], abs=1e-6)


def test_blending_sums_the_chance_of_retrieval_over_all_chunks():
    assert MEMORY.blend(np.log([1, 2, 1])) == pytest.approx({"cafe": 0.75, "theater": 0.25})


def test_a_memory_survives_saving(tmp_path):
    MEMORY.save(tmp_path / "m.safetensors")
    loaded, cue = Memory.load(tmp_path / "m.safetensors"), MEMORY.cue({"table": 2})
    assert (loaded.slots, loaded.rooms) == (MEMORY.slots, MEMORY.rooms)
    assert loaded.activations(cue, {}) == pytest.approx(MEMORY.activations(cue, {}))


def test_the_productions_decide_doubt_or_give_up():
    model = RoomModel()
    for share, decision in [
        (0.9, Decision("living_room", look=False)),
        (0.1, Decision("unknown", look=True)),
        (0.5, Decision("living_room", look=True)),
    ]:
        assert model.decide(lambda share=share: {"living_room": share}, blank=False) == decision
    assert model.decide(pytest.fail, blank=True) == Decision("unknown", look=True)


@pytest.mark.parametrize("kind", SEATED_ROOMS)
def test_rooms_with_the_same_furniture_are_told_apart_by_layout(context, kind):
    answers = [context(truth_of(furnish(kind, seed))).scene_class.label for seed in range(10)]
    assert answers.count(kind) >= 8


def test_a_mapped_layout_outranks_the_look_among_seated_rooms_only(context):
    look = dict.fromkeys(ROOMS, 0.0) | {"boardroom": 1.0}
    assert (
        context(replace(truth_of(furnish("theater", 0)), look=look)).scene_class.label == "theater"
    )
    assert context(scene("chair", look=look)).scene_class.label == "boardroom"


def test_a_room_names_its_evidence_and_expects_what_belongs_there(context):
    understanding = context(scene("toilet", "towel", stamp=5 * SECOND))
    assert understanding.scene_class.label == "bathroom"
    assert "toilet x1" in understanding.scene_class.evidence
    assert understanding.world.labels["sink"] > 0.5 > understanding.world.labels["bed"]
    assert understanding.world.holds_at(7 * SECOND)
    assert not understanding.world.holds_at(9 * SECOND)


def test_an_empty_scene_is_unknown_and_expects_nothing(context):
    understanding = context(scene())
    assert understanding.scene_class.label == "unknown"
    assert (understanding.world.labels, understanding.world.objects) == ({}, ())


def test_the_context_reads_raw_evidence_only(context):
    node = Node(1, "object", "toilet", raw={"toilet": 1.0}, primed={"bed": 1.0})
    assert context(SceneGraph((node,))).scene_class == context(scene("toilet")).scene_class


def test_only_things_that_stay_put_are_expected_at_places(context):
    nodes = (
        thing(1, "chair", (1, 0, 0.4)),
        thing(2, "person", (2, 0, 0.8)),
        thing(3, "chair", (40, 0, 0)),
    )
    mapped = SceneGraph(nodes, frame="map", fixed=True, observer=np.eye(4))
    assert [expected.id for expected in context(mapped).world.objects] == [1]
