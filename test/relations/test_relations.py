import math

import pytest
from support import thing

from ocl_ros.relations.social import social_relations
from ocl_ros.relations.spatial import spatial_relations
from ocl_ros.values.scene import Node
from ocl_ros.values.seating import Seating

TABLE = thing(1, "table", (0, 0, 0.37), (2, 1, 0.74))


def named(relations):
    return {(relation.name, *relation.ids) for relation in relations}


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (thing(2, "cup", (0.8, 0.3, 0.8), (0.1, 0.1, 0.1)), {("on", 2, 1)}),
        (thing(2, "cup", (1.2, 0, 0.8), (0.1, 0.1, 0.1)), {("near", 1, 2)}),
        (thing(2, "bag", (0, 0, 0.15), (0.3, 0.3, 0.3)), {("near", 1, 2)}),
        (thing(2, "chair", (0, 0.5, 0.45)), {("near", 1, 2)}),
        (thing(2, "lamp", (0, 0, 2), (0.3, 0.3, 0.3)), set()),
    ],
)
def test_on_and_near_in_space(other, expected):
    assert named(spatial_relations([TABLE, other])) == expected


def test_a_thing_is_on_only_the_likeliest_support():
    book = thing(2, "book", (0, 0, 0.76), (0.3, 0.2, 0.04))
    cup = thing(3, "cup", (0, 0, 0.83), (0.1, 0.1, 0.1))
    assert [r.ids for r in spatial_relations([TABLE, book, cup]) if r.name == "on"] == [
        (2, 1),
        (3, 1),
    ]


def test_on_and_near_in_the_image():
    boxes = {
        "table": (0, 100, 300, 300),
        "cup": (50, 80, 80, 130),
        "chair": (310, 90, 400, 300),
        "clock": (600, 0, 620, 20),
    }
    nodes = [Node(n, "object", label, box=box) for n, (label, box) in enumerate(boxes.items(), 1)]
    assert named(spatial_relations(nodes)) == {("on", 2, 1), ("near", 1, 3)}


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
    assert {relation.name for relation in social_relations(Seating.of(chairs))} == expected
