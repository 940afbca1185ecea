"""Lifting, fusion and hierarchy together, on exact masks."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import Oracle

from ocl_ros.benchmarks.maps import Tally
from ocl_ros.graph import fusion
from ocl_ros.graph.views import view_surfaces
from ocl_ros.sim import furniture
from ocl_ros.sim.recording import truth_of
from ocl_ros.sim.rooms import Item, furnish
from ocl_ros.sim.tours import look, path
from ocl_ros.values.geometry import transform, wrap
from ocl_ros.values.labels import SEATED_ROOMS

BARE = replace(furnish("boardroom", 0), items=())
EYE = look(np.array([-2.0, 0.3, 1.4]), np.array([0, 0, 0.5]))


def chair(x=0.0, y=0.0, heading=0.5, label="chair"):
    return Item.placed(label, furniture.chair(np.random.default_rng(1)), (x, y, 0), heading)


def holding(*items):
    return replace(BARE, items=items)


def lap(room, frames=40):
    return path(room, frames, np.random.default_rng(0))


def toured(room, poses=None, **changes):
    oracle = Oracle()
    for pose in poses or lap(room):
        oracle.see(room, pose, **changes)
    return oracle


@cache
def furnished_and_mapped(kind):
    room = furnish(kind, 1)
    return room, toured(room).pipeline.scene()


def tally(scene, room):
    result = Tally()
    result.add(scene, truth_of(room), set(range(len(room.items) + 1)))
    return result


@pytest.mark.parametrize("kind", SEATED_ROOMS)
def test_each_seat_and_table_is_mapped_once(kind):
    room, scene = furnished_and_mapped(kind)
    result = tally(scene, room)
    assert (result.missed, result.extra) == (0, 0)
    assert np.median(result.metres) < 0.06
    assert max(result.degrees) < 20


def test_the_hierarchy_runs_from_room_to_part():
    room, scene = furnished_and_mapped("boardroom")
    nodes = {node.id: node for node in scene.nodes}
    links = [(e.name, *(nodes[n].label for n in e.ids)) for e in scene.edges]
    chairs = sum(item.label == "chair" for item in room.items)
    assert links.count(("contains", "table_group", "chair")) == chairs
    assert links.count(("contains", "chair", "back")) == chairs
    assert links.count(("contains", "table", "top")) == 1
    assert links.count(("contains", scene.of_kind("room")[0].label, "wall")) == 4
    assert sum(link[0] == "on" and link[2] == "table" for link in links) >= 1


def test_seats_without_tables_form_rows_or_circles():
    for kind, label in (("theater", "row"), ("lounge", "circle")):
        groups = furnished_and_mapped(kind)[1].of_kind("group")
        assert {group.label for group in groups} == {label}


def test_the_floor_is_measured_and_lifting_the_map_changes_only_heights():
    room, raised = holding(chair()), Oracle()
    for pose in lap(room, 20):
        raised.see(room, pose, reported=pose + np.outer([0, 0, 1, 0], [0, 0, 0, 1]))
    (low,), (high,) = toured(room, lap(room, 20)).objects(), raised.objects()
    assert np.subtract(high.extent.centre, low.extent.centre) == pytest.approx((0, 0, 1), abs=0.02)
    floor = next(node for node in raised.pipeline.scene().nodes if node.label == "floor")
    assert floor.extent.top == pytest.approx(1, abs=0.03)


def test_pose_noise_and_a_flickering_label_leave_one_object_with_one_id():
    room, oracle, ids = holding(chair()), Oracle(), set()
    for index, pose in enumerate(lap(room, 90)):
        noisy = pose.copy()
        noisy[:3, 3] += oracle.rng.normal(0, 0.05 / math.sqrt(3), 3)
        oracle.see(room, pose, reported=noisy, rename={"chair": "sofa"} if index % 3 == 2 else {})
        ids |= {(node.id, node.label) for node in oracle.objects()}
    assert [label for _, label in ids] == ["chair"]


def test_a_chair_taken_away_is_gone_but_one_out_of_view_stays():
    oracle = toured(holding(chair()), [EYE] * 8)
    for _ in range(20):
        oracle.see(BARE, look(EYE[:3, 3], np.array([-4, 0, 1])))
    assert [node.in_view for node in oracle.objects()] == [False]
    for _ in range(4):
        oracle.see(BARE, EYE)
    assert oracle.objects() == []


@pytest.mark.parametrize("label", ["chair", "person"])
def test_what_moves_keeps_its_id_and_leaves_no_trail(label):
    oracle = toured(holding(chair(y=-0.6, label=label)), [EYE] * 8)
    (before,) = oracle.objects()
    for y in [*np.linspace(-0.6, 0.6, 12), *[0.6] * 12]:
        oracle.see(holding(chair(y=y, label=label)), EYE)
    (after,) = oracle.objects()
    assert after.id == before.id
    assert after.extent.centre[:2] == pytest.approx((0, 0.6), abs=0.2)


def test_a_glimpse_makes_no_object():
    oracle = toured(BARE, [EYE] * 10)
    oracle.see(holding(chair()), EYE)
    assert oracle.objects() == []


def test_a_repeated_picture_is_no_new_evidence():
    oracle, room = toured(BARE, [EYE] * 10), holding(chair())
    picture = oracle.see(room, EYE).frame.bgr
    for _ in range(10):
        oracle.see(room, EYE, bgr=picture)
    assert oracle.objects() == []


def test_a_black_chair_with_no_depth_is_placed_from_one_view_of_the_floor():
    (node,) = toured(holding(chair()), [EYE] * 8, black=[1]).objects()
    assert math.hypot(*node.extent.centre[:2]) < 0.3


def test_with_poses_but_no_depth_parallax_places_things():
    room = holding(chair(), chair(y=1.0))
    result = tally(toured(room, lap(room, 90), depth=None).pipeline.scene(), room)
    assert (result.found, result.extra) == (2, 0)
    assert max(result.metres) < 0.25


def test_with_depth_but_no_poses_boxes_are_upright_at_the_camera():
    tilted = look(EYE[:3, 3], np.array([0, 0.3, 0.5]), roll=0.2)
    scene = toured(holding(chair()), [tilted] * 4, world="", pose=None).pipeline.scene()
    (node,) = scene.of_kind("object")
    assert (scene.frame, scene.fixed) == ("lens_level", False)
    assert node.extent.centre[:2] == pytest.approx((2, -0.3), abs=0.1)
    assert node.extent.bottom == pytest.approx(-1.4, abs=0.05)
    assert abs(wrap(node.heading - 0.5)) < 0.3
    assert transform(scene.observer, np.zeros(3)) == pytest.approx(0)


def test_frames_that_lose_their_pose_never_reach_the_map():
    room = holding(chair())
    oracle = toured(room, [EYE] * 8)
    before = oracle.objects()
    for _ in range(20):
        oracle.see(room, EYE, world="", pose=None)
    assert oracle.objects() == before


def test_a_bare_webcam_still_gives_ids_relations_and_a_room():
    room, oracle, ids = furnish("boardroom", 0), Oracle(), []
    for pose in lap(room, 200)[:12]:
        oracle.see(room, pose, world="", pose=None, depth=None, intrinsics=None)
        ids.append({node.id for node in oracle.objects("table")})
    scene = oracle.pipeline.scene()
    assert len(ids[0]) == 1
    assert ids == ids[:1] * 12
    assert {"on", "near"} <= {edge.name for edge in scene.edges}
    assert scene.of_kind("room")[0].label != "unknown"
    assert all(node.extent is None for node in scene.nodes)


def test_a_frame_looks_at_no_more_objects_in_a_large_map(monkeypatch):
    room, oracle, looked_at = holding(chair()), Oracle(), []

    def counting(surfaces, slots):
        looked_at.append(len(surfaces))
        return view_surfaces(surfaces, slots)

    monkeypatch.setattr(fusion, "view_surfaces", counting)
    for place in range(10):
        for _ in range(5):
            oracle.see(room, EYE, reported=EYE + np.outer([0, 30 * place, 0, 0], [0, 0, 0, 1]))
    assert len(oracle.objects()) == 10
    assert max(looked_at) == 1


def test_two_chairs_first_seen_as_one_are_split():
    pair = chair(y=-0.33, heading=3), chair(y=0.33, heading=3)
    fused = holding(Item.placed("chair", [s for item in pair for s in item.solids], (0, 0, 0), 0))
    oracle, room = toured(fused, [EYE] * 8), holding(*pair)
    assert len(oracle.objects()) == 1
    for pose in lap(room):
        oracle.see(room, pose)
    result = tally(oracle.pipeline.scene(), room)
    assert (result.found, result.extra) == (2, 0)
    assert max(result.metres) < 0.1


def test_a_table_first_seen_as_two_is_merged():
    def table(y, width):
        return Item.placed(
            "table", furniture.table(np.random.default_rng(0), 0.8, width), (0, y, 0), 0
        )

    oracle, room = toured(holding(table(-0.5, 1), table(0.5, 1)), [EYE] * 5), holding(table(0, 2))
    first = min(node.id for node in oracle.objects())
    assert len(oracle.objects()) == 2
    for pose in lap(room):
        oracle.see(room, pose)
    (node,) = oracle.objects()
    assert node.id == first
    assert sorted(node.extent.size[:2]) == pytest.approx((0.8, 2), abs=0.12)


def test_a_chair_in_a_picture_on_the_wall_is_no_chair():
    poster = Item.placed(
        "chair", furniture.fixture(np.random.default_rng(0), "picture"), (1, 0, 0), 3.14
    )
    room, eye = holding(poster), look(np.array([-2.5, 0, 1.4]), np.array([1, 0, 0.7]))
    oracle = toured(room, [eye] * 8)
    assert oracle.see(room, eye).slots.slots
    assert oracle.objects() == []
