"""The real network under a world model that is sure, and wrong; and its closer looks."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from ocl_ros.benchmarks.maps import frame_of_shot
from ocl_ros.camera.photos import read_photo
from ocl_ros.context.stage import Context
from ocl_ros.graph.stage import Mapper
from ocl_ros.perception.stage import Perception
from ocl_ros.pipeline import Pipeline
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import CAMERA, look, tour
from ocl_ros.training.coco_files import read_coco
from ocl_ros.values.configs import ContextConfig, GraphConfig, PerceptionConfig
from ocl_ros.values.frame import SECOND, Detection, Frame
from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import OBJECTS
from ocl_ros.values.world_model import Expectation, WorldModel

pytestmark = pytest.mark.usefixtures("model")
ROOM = furnish("boardroom", 3)


@pytest.fixture(scope="module")
def frames():
    return [frame_of_shot(shot) for shot in tour(ROOM, frames=20, seed=3)]


def sure_of(frame, things, look_at=None):
    labels = dict.fromkeys(OBJECTS, 0.0) | {label: 1.0 for label, _ in things}
    expected = tuple(Expectation(n, label, 1.0, box) for n, (label, box) in enumerate(things, 1))
    return WorldModel(frame.stamp, frame.stamp + SECOND, "map", 1, labels, expected, look_at)


@pytest.mark.parametrize("paint", [(235, 235, 235), (150, 190, 210), (90, 80, 70)])
def test_a_blank_wall_yields_no_object_and_no_room(paint):
    perception, mapper = Perception(PerceptionConfig(closer_looks=1)), Mapper(GraphConfig())
    pose, rng = look(np.array([-3.0, 0, 1]), np.array([0, 0, 1])), np.random.default_rng(0)
    labels = ("chair", "screen", "picture", "door", "person")
    things = [(label, Box((0, y - 2.0, 1), (0.5, 0.7, 1))) for y, label in enumerate(labels)]
    for n in range(4):
        bgr = (np.linspace(0.85, 1, 640)[:, None] * paint + rng.normal(0, 2, (480, 640, 3))).astype(
            np.uint8
        )
        frame = Frame(
            bgr, n * SECOND, "lens", CAMERA, np.full((480, 640), 3, np.float32), "map", pose
        )
        slots = perception(frame, sure_of(frame, things, (0, 0, 1))).slots
        assert slots.closer_look
        assert slots.slots == ()
        mapper.update(slots)
    assert Context(ContextConfig())(mapper.snapshot()).scene_class.label == "unknown"


def test_a_clearly_seen_thing_keeps_its_label_and_the_room_is_corrected(frames):
    perception, mapper, context = (
        Perception(PerceptionConfig()),
        Mapper(GraphConfig()),
        Context(ContextConfig()),
    )
    swaps = {"chair": "toilet", "table": "bed"}
    things = [(swaps.get(item.label, "sink"), item.box) for item in ROOM.items]
    clear = []
    for frame in frames:
        slots = perception(frame, sure_of(frame, things)).slots
        clear += [slot for slot in slots.slots if max(slot.raw.values()) > 0.7]
        mapper.update(slots)
    assert len(clear) > 100
    assert [s for s in clear if s.label != max(s.raw, key=s.raw.get)] == []
    scene = mapper.snapshot()
    assert not {node.label for node in scene.nodes} & {"toilet", "bed", "sink"}
    assert context(scene).scene_class.label == "boardroom"


def test_with_no_pose_a_long_held_belief_yields_within_20_frames(data):
    images, pipeline = (
        read_coco(data / "photos/nyuv2/dev.json"),
        Pipeline(PerceptionConfig(preset="fast")),
    )
    first, second = (
        pipeline.perception.encode(
            [Frame(read_photo(i["path"])) for i in images if i["room"] == room][:10]
        )
        for room in ("bathroom", "kitchen")
    )
    for n, each in enumerate(first * 15 + second * 2):
        pipeline.advance(replace(each, frame=replace(each.frame, stamp=n * SECOND // 30)))
        if n == 149:
            assert pipeline.scene_class.rooms["bathroom"] > 0.9
    assert pipeline.scene().of_kind("room")[0].label == "kitchen"


def test_closer_looks_are_rate_limited_and_only_when_asked_and_the_loop_is_closed(frames):
    def looks(place, **settings):
        perception = Perception(PerceptionConfig(preset="fast", **settings))
        encoded = perception.encode(frames[:1])[0]
        worlds = [replace(sure_of(frames[0], [], place), stamp=n) for n in range(8)]
        return [
            perception.perceive(encoded, world).slots.closer_look is not None for world in worlds
        ]

    assert looks((0, 0, 0.7), closer_looks=0.25) == [True, False, False, False] * 2
    assert not any(looks(None) + looks((0, 0, 30)) + looks((0, 0, 0.7), priming=False))


def test_a_closer_look_finds_what_is_too_small_for_the_first(frames):
    def named(place):
        slots = Perception(PerceptionConfig(preset="fast"))(frame, sure_of(frame, [], place)).slots
        return sum(max(slot.raw.values()) for slot in slots.slots if slot.label != "unknown")

    bgr = np.full((1440, 1920, 3), 128, np.uint8)
    bgr[600:840, 800:1120] = cv2.resize(frames[0].bgr, (320, 240), interpolation=cv2.INTER_AREA)
    pose = look(np.array([-8.0, 0, 1]), np.array([0, 0, 1]))
    frame = Frame(bgr, 0, "lens", CAMERA.resized(1920, 1440), None, "map", pose)
    assert named((0, 0, 1)) > named(None) + 2


def test_the_users_detections_become_slots_and_objects_with_their_own_classes():
    pipeline, shots = Pipeline(), list(tour(ROOM, frames=40, seed=3))[:6]
    number = max(
        range(len(ROOM.items)),
        key=lambda n: (
            (ROOM.items[n].label == "chair") * min((s.truth.items == n + 1).sum() for s in shots)
        ),
    )
    for shot in shots:
        x, y, width, height = cv2.boundingRect((shot.truth.items == number + 1).view(np.uint8))
        throne = Detection((x, y, x + width, y + height), {"throne": 0.9})
        others = (
            Detection((5, 5, 45, 45), {"smudge": 0.8}),
            Detection((900, 0, 950, 9), {"outside": 1.0}),
        )
        sight = pipeline.step(replace(frame_of_shot(shot), detections=(throne, *others)))
        theirs = {slot.label: slot for slot in sight.slots.slots if slot.origin == "detector"}
        assert set(theirs) == {"throne", "smudge"}
        assert theirs["throne"].box == pytest.approx(throne.box, abs=0.1)
        assert sight.slot_image()[25, 25] == theirs["smudge"].id
    thrones = [node for node in pipeline.scene().nodes if node.label == "throne"]
    assert len(thrones) == 1
    assert (
        np.linalg.norm(np.subtract(thrones[0].extent.centre, ROOM.items[number].box.centre)[:2])
        < 0.3
    )
    assert pipeline.context.set_goal("find the throne") == "throne"
