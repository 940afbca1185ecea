"""What localisers, odometry, loops and second cameras do to the map."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support import filmed, played

from ocl_ros.graph import stage
from ocl_ros.graph.shifts import moved_box
from ocl_ros.graph.stage import Mapper
from ocl_ros.pipeline import Pipeline
from ocl_ros.sim.rooms import furnish
from ocl_ros.values.configs import GraphConfig
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import transform, turn

ROOM, STILL = ("boardroom", 1), np.eye(4)


def motion(x, y, yaw=0.0):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:2, 3] = turn(yaw), (x, y)
    return matrix


def moved(film, by, **changes):
    """As seen in a frame that differs by this motion."""
    return [
        replace(
            slots,
            slots=tuple(replace(slot, points=transform(by, slot.points)) for slot in slots.slots),
            pose=by @ slots.pose,
            floor=slots.floor and moved_box(slots.floor, by),
            walls=tuple(moved_box(wall, by) for wall in slots.walls),
            **changes,
        )
        for slots in film
    ]


def chairs(scene):
    return {node.id: node.extent.centre for node in scene.nodes if node.label == "chair"}


def assert_each_chair_once(scene, by=STILL):
    true = transform(
        by, np.array([i.box.centre for i in furnish(*ROOM).items if i.label == "chair"])
    )
    assert len(chairs(scene)) == len(true)
    assert max(min(math.dist(a, b) for b in true) for a in chairs(scene).values()) < 0.15


@pytest.mark.parametrize("jump", [motion(0.35, 0), motion(0.68, 0.1), motion(-1.5, 2, 0.4)])
def test_a_loop_closure_doubles_nothing(jump):
    mapper, film = Mapper(GraphConfig()), filmed(*ROOM)
    before = played(mapper, moved(film, STILL, correction=STILL))
    after = played(mapper, moved(film, jump, correction=jump), seconds=5)
    assert_each_chair_once(after, jump)
    assert set(chairs(after)) == set(chairs(before))
    assert (len(after.of_kind("room")), len(after.of_kind("region"))) == (1, 5)


def test_a_jump_back_onto_an_old_map_leaves_it_where_it_is():
    mapper, film, drift = Mapper(GraphConfig()), filmed(*ROOM), motion(0.7, 0)
    before = played(mapper, moved(film, STILL, correction=STILL))
    empty = [
        replace(s, slots=(), walls=(), depth=None, owners=0 * s.owners, pose=motion(40, 0) @ s.pose)
        for s in film[:2]
    ]
    played(mapper, moved(empty, drift, correction=STILL), seconds=100)
    after = played(mapper, moved(film, STILL, correction=np.linalg.inv(drift)), seconds=200)
    assert_each_chair_once(after)
    assert set(chairs(after)) == set(chairs(before))


def test_a_map_frame_that_appears_late_takes_the_objects_over():
    mapper, film, origin = Mapper(GraphConfig()), filmed(*ROOM), motion(7, -3, 1.0)
    before = played(mapper, moved(film[:20], STILL, frame="odom"))
    after = played(mapper, moved(film[20:], origin, correction=origin))
    assert after.frame == "map"
    assert_each_chair_once(after, origin)
    assert set(chairs(before)) <= set(chairs(after))


def test_a_reset_of_the_odometry_leaves_no_wrong_position():
    mapper, film = Mapper(GraphConfig()), filmed(*ROOM)
    before, reset = played(mapper, moved(film, STILL, frame="odom")), motion(*-film[0].pose[:2, 3])
    after = played(mapper, moved(film, reset, frame="odom"), seconds=30)
    assert after.epoch != before.epoch
    assert_each_chair_once(after, reset)


def test_a_looped_bag_adds_nothing():
    mapper = Mapper(GraphConfig())
    first, *later = (played(mapper, filmed(*ROOM)).of_kind("object") for _ in range(3))
    assert [[(n.id, n.score) for n in nodes] for nodes in later] == [
        [(n.id, n.score) for n in first]
    ] * 2


def test_two_cameras_feed_one_graph_and_a_third_with_no_pose_is_left_out():
    mapper, film = Mapper(GraphConfig()), filmed(*ROOM)
    mixed = [
        slots
        for front, back in zip(film[:20], film[20:], strict=True)
        for slots in (
            front,
            replace(back, camera="back", stamp=front.stamp - SECOND // 50),
            replace(
                moved([back], motion(9, 9))[0], camera="loose", frame="loose_level", fixed=False
            ),
        )
    ]
    scene = played(mapper, mixed)
    assert_each_chair_once(scene)
    assert len(scene.of_kind("room")) == 1
    assert mapper.warnings() == ["loose has no pose, so it is left out of the map in map"]


@pytest.mark.usefixtures("model")
def test_a_large_map_keeps_its_expectations_fresh_between_whole_snapshots(monkeypatch):
    monkeypatch.setattr(stage, "LARGE", 3)
    monkeypatch.setattr(stage, "_WHOLE_PACE", 0.1)
    pipeline, wholes = Pipeline(), set()
    for slots in filmed(*ROOM):
        pipeline.take(slots)
        wholes.add(pipeline.latest_scene.stamp)
        assert slots.stamp - pipeline.understanding.world.stamp < SECOND
    assert len(wholes) <= 2
    assert pipeline.scene_class.label == "boardroom"
    assert len(pipeline.understanding.world.objects) >= 10
    assert_each_chair_once(pipeline.scene())
