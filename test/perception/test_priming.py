import math
from dataclasses import replace

import numpy as np
import pytest
from support import SMALL, Oracle

from ocl_ros.perception.priming import Priming
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import look, path
from ocl_ros.values.frame import SECOND, Frame
from ocl_ros.values.geometry import Box
from ocl_ros.values.weights import MASK_ZOOM, Prediction
from ocl_ros.values.world_model import Expectation, WorldModel

LABELS = ("chair", "sofa")
POSE = look(np.array([-3.0, 0, 0.5]), np.array([0, 0, 0.5]))
FRAME = Frame(np.zeros((120, 160, 3), np.uint8), SECOND, "lens", SMALL, None, "map", POSE)
WORLD = WorldModel(
    SECOND,
    3 * SECOND,
    "map",
    1,
    {},
    (Expectation(1, "chair", 1.0, Box((0, 0, 0.5), (0.5, 0.5, 1))),),
)
THERE, ELSEWHERE = (0.43, 0.3, 0.57, 0.7), (0, 0, 0.2, 0.4)


def prediction(*slots):
    """Of (scores, box) pairs; a later one's mask lies over an earlier one's."""
    owners = np.zeros((120, 160), np.uint8)
    boxes = np.array([box for _, box in slots]) * (160, 120, 160, 120)
    for number, (x0, y0, x1, y1) in enumerate(boxes.astype(int), 1):
        owners[y0:y1, x0:x1] = number
    scores, margins = np.array([scores for scores, _ in slots]), np.ones(owners.shape, np.float32)
    return Prediction(scores, boxes / MASK_ZOOM, owners, margins, np.eye(len(slots)), None, None)


def primed(scores, box=THERE, world=WORLD):
    return Priming.of(world, FRAME, LABELS).apply(prediction((scores, box)), 0.3).scores[0]


def with_depth(*slots, metres=2.9):
    depth = np.full((120, 160), 6, np.float32)
    depth[42:78, 71:89] = metres
    return Priming.of(WORLD, replace(FRAME, depth=depth), LABELS).apply(prediction(*slots), 0.3)


WIDE, NOTHING = (0.1, 0.1, 0.9, 0.9), ((0.001, 0.001), (0, 0, 0.01, 0.01))


def test_a_slot_is_seeded_where_depth_shows_the_thing_and_the_picture_hints_at_it():
    found = with_depth(((0.2, 0.01), WIDE), NOTHING)
    assert found.seeded.tolist() == [True, False]
    assert found.scores[0, 0] > 0.5
    assert found.prediction.scores[0, 0] == 0.2
    assert found.prediction.boxes[0] * MASK_ZOOM == pytest.approx((71, 42, 89, 78))
    assert not with_depth(((0.2, 0.01), WIDE), NOTHING, metres=6).seeded.any()  # it has gone
    assert not with_depth(((0.02, 0.01), WIDE), NOTHING).seeded.any()
    assert not with_depth(((0.2, 0.9), WIDE), NOTHING).seeded.any()


def test_a_doubtful_piece_is_explained_away():
    found = with_depth(((0.9, 0.01), THERE), ((0.5, 0.01), (0.45, 0.36, 0.55, 0.42)))
    assert found.wholes.tolist() == [-1, 0]
    assert 2 not in found.prediction.owners


def test_an_expected_object_tips_a_doubtful_slot_at_its_place_only():
    assert primed((0.3, 0.4))[0] > 0.55
    assert primed((0.3, 0.4), ELSEWHERE) == pytest.approx((0.3, 0.4))


def test_expectation_neither_overrules_a_clear_sight_nor_conjures_a_thing():
    assert primed((0.05, 0.9)).argmax() == 1
    assert primed((0.02, 0.01)).max() < 0.05


@pytest.mark.parametrize(
    "world",
    [
        None,
        replace(WORLD, frame="odom"),
        replace(WORLD, stamp=-3 * SECOND, expiry=0),
        replace(WORLD, stamp=50 * SECOND, expiry=52 * SECOND),
    ],
    ids=["none", "another frame", "expired", "before a loop"],
)
def test_a_world_model_that_does_not_apply_changes_nothing(world):
    assert primed((0.3, 0.4), world=world).tolist() == [0.3, 0.4]


def test_the_room_nudges_labels_with_no_pose_at_all():
    world = replace(WORLD, objects=(), labels={"chair": 0.1, "sofa": 0.9})
    chair, sofa = primed((0.4, 0.4), world=world)
    assert chair < 0.4 < sofa


def test_the_loop_cannot_sustain_an_object_by_itself():
    room, oracle, origins = furnish("lounge", 1), Oracle(), set()
    pose = look(np.array([room.half[0] - 0.8, 0, 1.4]), np.array([0, 0, 0.5]))
    for score in [0.9] * 5 + [1e-3] * 8:
        oracle.see(room, pose, score=score)
    before = {node.id: node.score for node in oracle.objects("chair")}
    for _ in range(60):
        origins |= {slot.origin for slot in oracle.see(room, pose, score=0.22).slots.slots}
    assert "expectation" in origins
    assert all(node.score < before[node.id] for node in oracle.objects("chair"))
    assert len(oracle.objects("chair")) < len(before) / 2


def test_priming_can_be_switched_off():
    room, oracle = furnish("lounge", 1), Oracle(priming=False)
    pose = look(np.array([room.half[0] - 0.8, 0, 1.4]), np.array([0, 0, 0.5]))
    slots = [slot for _ in range(10) for slot in oracle.see(room, pose, score=0.6).slots.slots]
    assert slots
    assert all(slot.raw == slot.primed for slot in slots)


def test_the_map_is_the_same_with_the_loop_open_and_closed():
    room, maps = furnish("cafe", 1), []
    for oracle in (Oracle(), Oracle(priming=False)):
        for pose in path(room, 20, np.random.default_rng(0)):
            oracle.see(room, pose, score=0.6)
        maps.append(oracle.objects())
    assert len(maps[0]) == len(maps[1]) > 8
    for node in maps[0]:
        twins = [n for n in maps[1] if n.label == node.label]
        assert min(math.dist(node.extent.centre, n.extent.centre) for n in twins) < 0.1
