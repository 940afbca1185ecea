"""Values survive real serialisation."""

import dataclasses

import numpy as np
import pytest
from support import Oracle

from ocl_ros.context.stage import Context
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import path
from ocl_ros.values.configs import ContextConfig
from ocl_ros.views.markers import scene_markers
from ocl_ros.wire import scene, slots, standard, world_model
from ocl_ros.wire.building import live_message

serialization = pytest.importorskip("rclpy.serialization", reason="ROS 2 is not installed")
msg = pytest.importorskip("ocl_ros.msg")


def carried(kind, fields):
    return serialization.deserialize_message(
        serialization.serialize_message(live_message(kind, fields)), kind
    )


def assert_same(first, second):
    if dataclasses.is_dataclass(first):
        first, second = (dataclasses.astuple(value) for value in (first, second))
    if isinstance(first, tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    elif first is None or isinstance(first, str | int):
        assert first == second
    else:
        assert first == pytest.approx(second, rel=1e-5, abs=1e-6)


@pytest.fixture(scope="module", params=[{}, {"intrinsics": None}], ids=["rgbd", "webcam"])
def results(request):
    room, oracle = furnish("cafe", 1), Oracle()
    for pose in path(room, 60, np.random.default_rng(0))[:8]:
        sight = oracle.see(room, pose, **request.param)
    return sight.slots, oracle.pipeline.scene(), Context(ContextConfig())(oracle.pipeline.scene())


def test_our_messages_lose_nothing(results):
    found, graph, understanding = results
    assert len(found.slots) > 3
    assert_same(slots.read_slots(carried(msg.SlotArray, slots.slots_fields(found))), found)
    assert_same(scene.read_scene_graph(carried(msg.SceneGraph, scene.scene_fields(graph))), graph)
    world = carried(msg.WorldModel, world_model.world_model_fields(understanding.world))
    assert_same(world_model.read_world_model(world), understanding.world)
    room = carried(msg.SceneClass, scene.scene_class_fields(understanding.scene_class, graph))
    assert_same(scene.read_scene_class(room), understanding.scene_class)


def test_markers_begin_by_clearing_and_are_all_drawable(results):
    kind = pytest.importorskip("visualization_msgs.msg").MarkerArray
    _, graph, _ = results
    clear, *drawn = carried(kind, standard.markers_fields(scene_markers(graph), "map")).markers
    assert clear.action == clear.DELETEALL
    assert len({(m.ns, m.id) for m in (clear, *drawn)}) == len(drawn) + 1
    assert all(m.scale.x > 0 and (m.points or min(m.scale.y, m.scale.z) > 0) for m in drawn)
    wanted = {"boxes", "labels", "headings", "mutual_visibility", "room"}
    assert wanted <= {m.ns for m in drawn} if graph.frame else not drawn


@pytest.mark.parametrize("name", ["teapot", "chair"])
def test_a_taught_name_leads_the_message_and_leaves_the_labels_as_they_were(results, name):
    found = results[0]
    named = [dataclasses.replace(slot, taught=name, taught_score=0.8) for slot in found.slots]
    found = dataclasses.replace(found, slots=tuple(named))
    message = carried(msg.SlotArray, slots.slots_fields(found))
    assert {slot.primed.labels[0] for slot in message.slots} == {name}
    assert_same(slots.read_slots(message), found)
