import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import thing

from ocl_ros.relations.edges import Relater
from ocl_ros.relations.pairs import Pairs
from ocl_ros.sim.tours import look
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import Box, make_pose, transform
from ocl_ros.values.plan import Plan
from ocl_ros.values.scene import Node, Relation, SceneGraph

TABLE = thing(1, "table", (0, 0, 0.37), (2, 1, 0.74))
SMALL = (0.1, 0.1, 0.1)
SIDES = ("left_of", "right_of", "in_front_of", "behind")


def scene(*nodes, eye=None, time=0, edges=()):
    observer = eye and look(np.array([*eye, 1.2]), np.zeros(3))
    return SceneGraph(nodes, edges, round(time * SECOND), "map", fixed=True, observer=observer)


def named(relations, *names, viewpoint=None):
    return {
        (r.name, *r.ids)
        for r in relations
        if (not names or r.name in names) and viewpoint in (None, r.viewpoint)
    }


def edges(*nodes, **more):
    return Relater()(scene(*nodes, **more))


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (thing(2, "cup", (0.8, 0.3, 0.8), SMALL), {("on", 2, 1)}),
        (thing(2, "cup", (1.2, 0, 0.8), SMALL), {("near", 1, 2)}),
        (thing(2, "bag", (0, 0, 0.15), (0.3, 0.3, 0.3)), {("near", 1, 2), ("under", 2, 1)}),
        (thing(2, "chair", (0, 0.5, 0.45)), {("near", 1, 2), ("seated_at", 2, 1)}),
        (thing(2, "lamp", (0, 0, 2), (0.3, 0.3, 0.3)), {("above", 2, 1), ("under", 1, 2)}),
        (thing(2, "lamp", (4, 0, 2), (0.3, 0.3, 0.3)), set()),
    ],
)
def test_how_a_thing_lies_to_a_table(other, expected):
    assert named(edges(TABLE, other)) == expected


def test_a_thing_is_on_only_the_likeliest_support():
    book = thing(2, "book", (0, 0, 0.76), (0.3, 0.2, 0.04))
    cup = thing(3, "cup", (0, 0, 0.83), SMALL)
    assert named(edges(TABLE, book, cup), "on") == {("on", 2, 1), ("on", 3, 1)}


def test_a_book_is_inside_a_shelf_and_a_bag_is_not_inside_a_table():
    shelf, book = thing(2, "shelf", (3, 0, 1), (0.4, 1, 2)), thing(3, "book", (3, 0, 1.2), SMALL)
    bag = thing(4, "bag", (0, 0, 0.15), (0.3, 0.3, 0.3))
    assert named(edges(TABLE, shelf, book, bag), "inside") == {("inside", 3, 2)}


def test_the_network_sees_that_a_cup_is_on_the_unseen_part_of_a_table():
    exact = (
        thing(1, "table", (0, 0, 0.37), (0.8, 0.8, 0.74)),
        thing(2, "cup", (0.55, 0, 0.79), SMALL),
    )
    assert not named(edges(*exact), "on")
    assert named(edges(*(replace(n, uncertainty=0.05) for n in exact)), "on") == {("on", 2, 1)}


def test_a_chair_is_seated_at_the_table_that_it_faces_and_not_the_nearer_one():
    ahead = thing(1, "table", (0.75, 0, 0.37), (0.6, 1.4, 0.74))
    back = thing(2, "table", (-0.68, 0, 0.37), (0.6, 1.4, 0.74))
    chairs = [thing(n, "chair", (0, y, 0.45), heading=0) for n, y in ((3, -0.35), (4, 0.35))]
    assert named(edges(ahead, back, *chairs), "seated_at", "same_group") == {
        ("seated_at", 3, 1),
        ("seated_at", 4, 1),
        ("same_group", 3, 4),
    }


def test_a_person_on_a_chair_is_at_its_table_and_faces_as_it_does():
    chair = thing(2, "chair", (0, -0.7, 0.45), heading=math.pi / 2)
    person = thing(3, "person", (0, -0.7, 0.65), (0.5, 0.5, 1.3))
    screens = [thing(n, "screen", (0, y, 1.5), (1, 0.1, 0.6)) for n, y in ((4, 4), (5, -4))]
    found = named(edges(TABLE, chair, person, *screens))
    assert {("on", 3, 2), ("seated_at", 3, 1), ("facing", 3, 4), ("facing", 2, 4)} <= found
    assert ("facing", 3, 5) not in found


@pytest.mark.parametrize(
    ("eye", "first", "second"),
    [
        ((0, -3), "left_of", "right_of"),
        ((0, 3), "right_of", "left_of"),
        ((-3, 0), "in_front_of", "behind"),
    ],
)
def test_sides_are_as_the_robot_sees_them(eye, first, second):
    found = edges(
        thing(1, "cup", (-0.3, 0, 1), SMALL), thing(2, "bowl", (0.3, 0, 1), SMALL), eye=eye
    )
    assert (
        named(found, *SIDES) == named(found, viewpoint="robot") == {(first, 1, 2), (second, 2, 1)}
    )


def test_the_sides_of_a_seat_are_as_seen_by_one_who_faces_it():
    spots = {2: (1, 0), 3: (-1, 0), 4: (0, -1), 5: (0, 1)}
    plants = [thing(n, "plant", (*spot, 0.45)) for n, spot in spots.items()]
    assert named(
        edges(thing(1, "chair", (0, 0, 0.45), heading=0), *plants), viewpoint="anchor"
    ) == {
        ("in_front_of", 2, 1),
        ("behind", 3, 1),
        ("left_of", 4, 1),
        ("right_of", 5, 1),
    }


def test_between_names_three():
    row = [thing(n, "plant", (n, 0, 0.45)) for n in (1, 2, 3)]
    assert named(edges(*row), "between") == {("between", 2, 1, 3)}


def test_things_in_the_image_alone():
    boxes = {
        "table": (0, 100, 300, 300),
        "cup": (50, 80, 80, 130),
        "chair": (310, 90, 400, 300),
        "clock": (600, 0, 620, 20),
    }
    nodes = [Node(n, "object", label, box=box) for n, (label, box) in enumerate(boxes.items(), 1)]
    assert named(edges(*nodes)) == {
        ("on", 2, 1),
        ("near", 1, 3),
        ("left_of", 1, 3),
        ("right_of", 3, 1),
    }


@pytest.mark.parametrize(
    ("inches", "headings", "expected"),
    [
        (59, (0, 180), {"proximity", "mutual_visibility"}),
        (61, (0, 180), set()),
        (30, (94, 90), {"proximity", "mutual_visibility"}),
        (30, (96, 90), {"proximity"}),
        (30, (0, 0), {"proximity"}),
        (30, (0, None), {"proximity"}),
    ],
)
def test_the_affordances_reach_60_inches_and_190_degrees(inches, headings, expected):
    first, second = (None if h is None else math.radians(h) for h in headings)
    chairs = [
        thing(1, "chair", (0, 0, 0), heading=first),
        thing(2, "chair", (inches * 0.0254, 0, 0), heading=second),
    ]
    assert {r.name for r in edges(*chairs)} & {"proximity", "mutual_visibility"} == expected


def test_an_edge_outlasts_noise_and_one_bad_update_but_follows_a_real_move():
    relate, gaps = (
        Relater(),
        [0.39, 0.42, 0.38, 0.45, 0.45, 0.75, 0.42, 0.75, 0.75, 0.45, 0.3, 0.3, 1.5],
    )
    held = [
        bool(
            named(
                relate(scene(TABLE, thing(2, "plant", (1.25 + gap, 0, 0.45)), time=n / 2)), "near"
            )
        )
        for n, gap in enumerate(gaps)
    ]
    assert held == [True] * 8 + [False] * 3 + [True, False]


def test_edges_grow_in_step_with_the_objects():
    def count(side):
        spots = np.ndindex(side, side)
        return len(
            edges(
                *(thing(n, "chair", (x, y, 0.45), heading=0) for n, (x, y) in enumerate(spots, 1))
            )
        )

    assert count(30) / 30**2 < 1.3 * count(10) / 10**2


def test_a_heap_past_the_limit_is_refused():
    with pytest.raises(InputError, match="too many objects"):
        edges(*(thing(n, "cup", (0, 0, 0)) for n in range(1, 2000)))


def changes(*scenes, whole=None):
    relate = Relater()
    return [
        named(relate(each, whole=n not in (whole or ())), "appeared", "moved", "gone")
        for n, each in enumerate(scenes)
    ]


def test_changes_are_news_for_ten_seconds():
    cup, moved = thing(2, "cup", (0, 0, 0.8), SMALL), thing(2, "cup", (0.6, 0, 0.8), SMALL)
    film = [(0, []), (1, [cup]), (12, [cup]), (13, [moved]), (14, []), (23, []), (25, [])]
    assert changes(*(scene(TABLE, *more, time=time) for time, more in film)) == [
        set(),
        {("appeared", 2)},
        set(),
        {("moved", 2)},
        {("gone", 2)},
        {("gone", 2)},
        set(),
    ]


ROW = [thing(n, "chair", (n, 3, 0.45)) for n in (2, 3, 4)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([thing(1, "table", (-0.7, 0, 0.37), (0.6, 1, 0.74))], [TABLE]),  # more of it is seen
        (ROW, [thing(n, "chair", (n, 4, 0.45)) for n in (2, 3, 4)]),  # a loop is closed
        ([TABLE, thing(2, "table", (0.5, 0, 0.37))], [TABLE]),  # two are found to be one
        ([TABLE, replace(ROW[0], score=0.25)], [TABLE]),  # a ghost fades
    ],
)
def test_a_better_map_is_no_change(before, after):
    assert changes(scene(*before), scene(*after, time=1)) == [set(), set()]


def test_what_a_vicinity_leaves_out_has_not_gone():
    film = scene(TABLE, *ROW), scene(TABLE, time=1), scene(TABLE, *ROW[1:], time=2)
    assert changes(*film, whole=[1]) == [set(), set(), {("gone", 2)}]


def test_rooms_keep_their_things_apart():
    rooms = [Node(n, "room", "office") for n in (8, 9)]
    walls = Relation("contains", (8, 2)), Relation("contains", (9, 3))
    pair = thing(2, "chair", (0, 0, 0.45), heading=0), thing(3, "screen", (1.5, 0, 1))
    assert named(edges(*pair), "facing")
    assert not edges(*rooms, *pair, edges=walls)


lengths = st.floats(0.05, 2)
boxes = st.builds(
    Box, st.tuples(*[st.floats(-2, 2)] * 3), st.tuples(*[lengths] * 3), st.floats(-3.2, 3.2)
)


@given(boxes, boxes)
def test_the_distance_of_two_boxes_is_symmetric_and_never_too_long(first, second):
    plan = Plan.of(Node(n, "object", "box", extent=box) for n, box in enumerate((first, second)))
    there, back = Pairs(plan, np.array([0, 1]), np.array([1, 0])).distance
    corners = np.linalg.norm(first.corners()[:, None] - second.corners(), axis=2).min()
    assert there == pytest.approx(back)
    assert max(first.gap_at_least(second), 0) - 1e-9 <= there <= corners + 1e-9


@given(st.integers(0, 10_000), st.floats(-3, 3))
def test_a_room_has_the_same_edges_wherever_it_stands_and_however_it_is_turned(seed, yaw):
    rng = np.random.default_rng(seed)
    nodes = [
        Node(
            n,
            "object",
            label,
            heading=box.yaw if label == "chair" else None,
            extent=box,
            uncertainty=0.1,
        )
        for n, label in enumerate(["table", "chair", "chair", "cup", "cup", "shelf"], 1)
        for box in [
            Box(tuple(rng.uniform(0, 1.5, 3)), tuple(rng.uniform(0.1, 1, 3)), rng.uniform(0, 6))
        ]
    ]
    motion = make_pose(np.array([5, -7, 2]), np.array([0, 0, math.sin(yaw / 2), math.cos(yaw / 2)]))
    moved = [
        replace(
            n,
            extent=Box(
                tuple(transform(motion, np.array(n.extent.centre))),
                n.extent.size,
                n.extent.yaw + yaw,
            ),
            heading=n.heading and n.heading + yaw,
        )
        for n in nodes
    ]
    here = scene(*nodes, eye=(3, 1))
    there = replace(here, nodes=tuple(moved), observer=motion @ here.observer)
    assert named(Relater()(here)) == named(Relater()(there))
