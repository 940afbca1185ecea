import json
import math
from dataclasses import replace

import numpy as np
import pytest
from sparing import printed
from support import listed, mapped, thing

from ocl_ros.context.stage import Context
from ocl_ros.sim.recording import truth_of
from ocl_ros.sim.rooms import furnish
from ocl_ros.training.room_views import OTHER, part_of
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import SEATED_ROOMS
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.values.scene_file import write_scene


def laundry(washers, *others):
    labels = ["washing_machine"] * washers + ["clothes_dryer", *others]
    return mapped(
        thing(n, label, (0.8 * n, 0, 0.45), (0.7, 0.7, 0.9)) for n, label in enumerate(labels, 1)
    )


def horseshoe(chairs, radius):
    angles = np.linspace(0, math.pi, chairs)
    return mapped(
        thing(n, "chair", (radius * math.cos(a), radius * math.sin(a), 0.45), heading=a + math.pi)
        for n, a in enumerate(angles.tolist(), 1)
    )


def test_one_visit_teaches_a_kind_that_survives_a_restart(context, memory):
    assert context(laundry(3, "basket", "door")).scene_class.rooms.get("laundry_room") is None
    context.teach_room("Laundry Room")
    answer = Context(ContextConfig(), memory).classify(laundry(2, "sink", "window"))
    assert answer.label == "laundry_room"
    assert answer.remembered == ("laundry_room: taught visit 1",)
    assert "washing_machine x2" in answer.evidence
    assert context.classify(listed("toilet", "sink", "towel")).label == "bathroom"


def test_a_layout_can_be_taught_and_leaves_the_others_alone(context):
    context.teach_room("seminar", horseshoe(12, 2.5))
    assert context.classify(horseshoe(10, 2.2)).label == "seminar"
    for kind in SEATED_ROOMS:
        assert context.classify(truth_of(furnish(kind, 0))).label == kind


def test_two_rooms_with_the_same_things_are_told_apart_by_their_pictures(context):
    def seen(descriptor):
        room = Node(9, "room", "unknown", look={"office": 1.0}, descriptor=descriptor)
        return SceneGraph((room, *listed("desk", "chair", "screen").nodes))

    context.teach_room("lab", seen((1.0, 0.0)))
    assert context(seen((0.96, 0.28))).scene_class.label == "lab"
    assert context(seen((0.28, 0.96))).scene_class.label == "office"


def test_a_real_room_is_known_again_and_takes_few_others(context, real_layouts):
    known, rng = [each for each in real_layouts if each.kind != OTHER], np.random.default_rng(0)
    taught = list({each.space: each for each in real_layouts if each.kind == OTHER}.values())[:5]
    for each in taught:
        context.teach_room(each.space, SceneGraph(tuple(each.nodes)))
    again = [context.classify(mapped(part_of(each.nodes, rng, least=0.7))).label for each in taught]
    assert again == [each.space for each in taught]
    assert (
        np.mean([context.classify(mapped(each.nodes)).label.startswith("scene") for each in known])
        < 0.03
    )


def test_only_raw_evidence_is_kept(context):
    node = Node(1, "object", "piano", raw={"piano": 1.0}, primed={"bed": 1.0})
    assert "bed" not in context.teach_room("music room", SceneGraph((node,))).read_text()


@pytest.mark.parametrize("name", ["", "../up", "a/b", "unknown", "x" * 61, "<b>"])
def test_a_bad_name_is_refused_and_nothing_is_written(context, tmp_path, name):
    with pytest.raises(InputError, match="a room's name"):
        context.teach_room(name, listed("bed"))
    assert not any(tmp_path.iterdir())


def test_an_empty_room_cannot_be_taught(context):
    with pytest.raises(InputError, match="look round first"):
        context.teach_room("void")


@pytest.mark.usefixtures("context")
def test_the_command_teaches_and_keeps_every_visit(tmp_path):
    write_scene(replace(laundry(3), observer=None), tmp_path / "a.json")
    paths = [printed("teach-room", "laundry", tmp_path / "a.json").strip() for _ in range(2)]
    assert paths == [str(tmp_path / f"rooms/laundry/{n}.json") for n in (1, 2)]
    assert json.loads(printed("classify", tmp_path / "a.json"))["room"] == "laundry"
