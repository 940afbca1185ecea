import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import listed, mapped, placed, thing

from ocl_ros.context.gist import Gist
from ocl_ros.context.memory import INVENTORY, Memory
from ocl_ros.context.stage import Context
from ocl_ros.sim import notional
from ocl_ros.sim.layouts import arrange
from ocl_ros.sim.recording import truth_of
from ocl_ros.sim.rooms import furnish
from ocl_ros.training.room_views import OTHER
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.errors import ModelError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.labels import ROOMS, SEATED_ROOMS
from ocl_ros.values.scene import CONTAINS, Node, Relation, SceneGraph


@pytest.mark.parametrize("kind", SEATED_ROOMS)
def test_rooms_with_the_same_furniture_are_told_apart_by_layout(context, kind):
    answers = [context.classify(truth_of(furnish(kind, seed))).label for seed in range(10)]
    assert answers.count(kind) >= 9


def test_the_shipped_memory_names_very_noisy_layouts_of_every_size(context):
    rng = np.random.default_rng(7)
    wrong = [
        context.classify(SceneGraph(tuple(notional.report(layout, notional.HIGH, rng)))).label
        != kind
        for kind, layout in notional.all_sizes()
    ]
    assert np.mean(wrong) <= 0.04


def test_real_layouts_keep_their_accuracy(context, real_layouts):
    layouts = [each for each in real_layouts if each.kind != OTHER]
    wrong = [context.classify(SceneGraph(tuple(each.nodes))).label != each.kind for each in layouts]
    assert np.mean(wrong) < 0.15


def test_the_walls_tell_half_a_room_from_a_whole_one():
    walls = [
        replace(thing(90 + n, "wall", centre, size), kind="region")
        for n, (centre, size) in enumerate(
            [
                ((4, 0, 1), (0.1, 8, 2)),
                ((0, 4, 1), (8, 0.1, 2)),
                ((-4, 0, 1), (0.1, 8, 2)),
                ((0, -4, 1), (8, 0.1, 2)),
            ]
        )
    ]
    chairs = placed(arrange("boardroom", rows=1, sections=1, chairs=4))
    seen = [Gist.of(chairs + walls[:n]).measures["wall_enclosure"] for n in (0, 2, 4)]
    assert seen == pytest.approx([0, 5, 10], abs=0.6)


@pytest.mark.parametrize("kind", SEATED_ROOMS)
def test_half_of_the_furniture_gives_the_same_kind(context, kind):
    nodes = placed(arrange(kind, rows=2, sections=4, chairs=5))
    middle = np.median([node.extent.centre[1] for node in nodes])
    assert context.classify(mapped(n for n in nodes if n.extent.centre[1] <= middle)).label == kind


def test_evidence_adds_up(context):
    things = ("sink", "microwave", "refrigerator", "oven", "cabinet", "counter")
    shares = [context.classify(listed(*things[:n])).rooms["kitchen"] for n in (1, 2, 4, 6)]
    assert shares == sorted(shares)
    assert shares[-1] > 0.8


def test_a_mapped_layout_outranks_the_look_among_seated_rooms_only(context):
    look = dict.fromkeys(ROOMS, 0.0) | {"boardroom": 1.0}
    assert (
        context(replace(truth_of(furnish("theater", 0)), look=look)).scene_class.label == "theater"
    )
    assert context(listed("chair", look=look)).scene_class.label == "boardroom"


def test_a_room_names_its_evidence_and_expects_what_belongs_there(context):
    understanding = context(listed("toilet", "towel", stamp=5 * SECOND))
    answer = understanding.scene_class
    assert answer.label == "bathroom"
    assert sum(answer.rooms.values()) == pytest.approx(1, abs=1e-4)
    assert "toilet x1" in answer.evidence
    assert [name.partition(":")[0] for name in answer.remembered] == ["bathroom"] * 3
    assert understanding.world.labels["sink"] > 0.5 > understanding.world.labels["bed"]
    assert understanding.world.holds_at(7 * SECOND)
    assert not understanding.world.holds_at(9 * SECOND)


def test_an_empty_scene_is_unknown_and_expects_nothing(context):
    understanding = context(listed())
    assert understanding.scene_class.label == "unknown"
    assert (understanding.world.labels, understanding.world.objects) == ({}, ())


@pytest.mark.parametrize(
    "labels",
    [
        ("treadmill", "treadmill", "dumbbell", "exercise_bike", "mirror"),
        ("car", "workbench", "tyre", "door"),
    ],
)
def test_a_kind_of_room_that_was_never_met_is_unknown(context, labels):
    nodes = [thing(n, label, (n, 0, 0.5), (1, 0.8, 1)) for n, label in enumerate(labels, 1)]
    answer = context.classify(mapped(nodes))
    assert answer.label == "unknown"
    assert answer.evidence[0].split()[0] in labels[:3]


def test_a_gist_is_of_raw_label_distributions():
    doubtful = Node(1, "object", "sofa", raw={"sofa": 0.6, "bed": 0.4}, primed={"toilet": 1.0})
    assert Gist.of([doubtful]).counts == pytest.approx({"sofa": 0.6, "bed": 0.4})


def test_the_gestalt_measures_tell_rows_from_rings():
    rows, rings = (
        Gist.of(placed(arrange(kind, rows=2, sections=2, chairs=5))).measures
        for kind in ("theater", "lounge")
    )
    assert (rows["facing_one_way"], rows["seat_alignment"]) == pytest.approx((10, 10))
    assert rings["facing_one_way"] == pytest.approx(0, abs=1e-6)
    assert rings["seat_enclosure"] > 5 > rows["seat_enclosure"]
    assert rows["seat_spacing"] == pytest.approx(6.8)
    assert rings["visibility_links"] == 2 * 2 * 5 + 2 * 2 * 5 * (
        2 * 0.9 * np.sin(0.4 * np.pi) < 1.524
    )


def two_rooms(here, there, stamp):
    nodes = [Node(here[0], "room", "unknown"), Node(there[0], "room", "unknown")]
    edges = []
    for room, *labels in (here, there):
        nodes += [Node(10 * room + n, "object", label) for n, label in enumerate(labels)]
        edges += [Relation(CONTAINS, (room, node.id)) for node in nodes[-len(labels) :]]
    return SceneGraph(tuple(nodes), tuple(edges), stamp * SECOND)


def test_a_recent_visit_primes_its_like_less_and_less_but_never_itself(context):
    bedroom, vague = (1, "bed", "lamp", "nightstand"), (2, "lamp", "nightstand", "sofa")
    alone = context.classify(listed(*vague[1:])).rooms["bedroom"]
    first, again = (context(two_rooms(bedroom, vague, n)).scene_class for n in (0, 1))
    assert first.rooms == again.rooms
    soon, later = (context(two_rooms(vague, bedroom, n)).scene_class for n in (20, 9000))
    assert soon.rooms["bedroom"] > later.rooms["bedroom"] > alone
    assert (soon.room, max(soon.elsewhere[1], key=soon.elsewhere[1].get)) == (2, "bedroom")


def test_noise_is_seeded(memory):
    quiet, first, second = (
        Context(ContextConfig(noise=noise), memory)(listed("sofa")).scene_class
        for noise in (0, 1, 1)
    )
    assert first == second != quiet


def test_a_memory_survives_saving(memory, tmp_path):
    memory.save(tmp_path / "m.safetensors")
    scene, loaded = truth_of(furnish("cafe", 1)), Memory.load(tmp_path / "m.safetensors")
    assert Context(ContextConfig(), loaded).classify(scene) == Context(
        ContextConfig(), memory
    ).classify(scene)


def write_version_1(path, version="1"):
    measures = ["seats", *(f"other_{n}" for n in range(11))]
    values = np.zeros((14, 3), np.float16)
    values[:3] = [[3, 7, 9], [1, 3, 0], [3, 7, 9]]
    strengths = np.zeros((14, 2), np.float32)
    strengths[1, 0] = 1
    arrays = {
        "values": values,
        "room_of": np.array([0, 0, 1], np.int16),
        "weights": np.array([2, 4, *[1] * 12], np.float32),
        "strengths": strengths,
        "base_levels": np.array([0, 0.5, 0], np.float32),
    }
    names = {"slots": json.dumps(["chair", "table", *measures]), "rooms": '["cafe", "theater"]'}
    save_file(arrays, path, {"kind": "memory", "version": version, **names})


def test_a_memory_of_version_1_gives_the_activations_that_it_did(tmp_path):
    write_version_1(tmp_path / "old")
    rooms, gist = (
        Memory.load(tmp_path / "old").rooms[INVENTORY],
        Gist.of(listed(*["chair"] * 3, "table").nodes),
    )
    wanted = [np.log(2), 0.5 + np.log(2) + 2 * -0.5 + 4 * -0.5, 2 * -0.6 + 4 * -0.5]
    assert rooms.activations(gist, rooms.match(gist)) == pytest.approx(wanted, abs=1e-5)
    context = Context(ContextConfig(memory=str(tmp_path / "old")))
    assert (
        context(mapped(placed(arrange("theater", rows=1, sections=2, chairs=5)))).scene_class.label
        == "theater"
    )


def test_a_newer_memory_is_refused(tmp_path):
    write_version_1(tmp_path / "new", version="3")
    with pytest.raises(ModelError, match="version 3; upgrade"):
        Memory.load(tmp_path / "new")
