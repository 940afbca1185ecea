import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sparing import LETTERS
from support import listed, mapped, placed, thing

from ocl_ros.context.completion import missing_seats
from ocl_ros.context.exemplars import Surroundings
from ocl_ros.context.goals import goal_label
from ocl_ros.relations.questions.words import Nouns
from ocl_ros.sim.layouts import arrange
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import wrap
from ocl_ros.values.labels import OBJECTS
from ocl_ros.values.plan import Plan
from ocl_ros.values.seating import Seating


def turned(layout, angle):
    spots = [complex(p.x, p.y) * np.exp(1j * angle) for p in layout]
    return [
        replace(p, x=s.real, y=s.imag, heading=p.heading + angle)
        for p, s in zip(layout, spots, strict=True)
    ]


@given(
    st.sampled_from(["cafe", "lounge", "theater", "classroom", "boardroom"]),
    st.integers(4, 6),
    st.floats(0, 6),
)
def test_a_gap_in_a_ring_or_a_row_is_expected_to_hold_a_chair(kind, chairs, angle):
    layout = turned(arrange(kind, rows=1, sections=1, chairs=chairs), angle)
    gone = layout.pop(2)
    gaps = [e for e in missing_seats(Seating.of(placed(layout))) if e.score > 0.5]
    assert [(e.id, e.label) for e in gaps] == [(0, "chair")]
    assert math.dist(gaps[0].extent.centre[:2], (gone.x, gone.y)) < 0.1
    assert abs(wrap(gaps[0].extent.yaw - gone.heading)) < 0.1


@pytest.mark.parametrize("kind", ["cafe", "lounge", "theater", "classroom", "boardroom"])
def test_a_whole_room_has_no_gap(kind):
    for chairs in range(2, 7):
        seating = Seating.of(placed(arrange(kind, rows=2, sections=2, chairs=chairs)))
        assert [e for e in missing_seats(seating) if e.score > 0.5] == []


def test_it_asks_to_look_at_the_gaps_in_turn(context):
    layout = arrange("theater", rows=1, sections=1, chairs=7)
    gaps = [layout.pop(4), layout.pop(2)]
    looks = [context(mapped(placed(layout), stamp=n * SECOND)).world.look_at for n in range(2)]
    assert sorted(y for _, y, _ in looks) == pytest.approx(sorted(gap.y for gap in gaps))


def test_only_things_that_stay_put_are_expected_at_places(context):
    nodes = (
        thing(1, "chair", (1, 0, 0.4)),
        thing(2, "person", (2, 0, 0.8)),
        thing(3, "chair", (40, 0, 0)),
    )
    assert [expected.id for expected in context(mapped(nodes)).world.objects] == [1]


def test_attention_goes_to_the_most_central_object_first():
    nodes = [
        thing(99, "plant", (9, 9, 0.5)),
        *placed(arrange("boardroom", rows=1, sections=1, chairs=3))[::-1],
    ]
    order = [nodes[n].label for n in Surroundings(Plan.of(nodes)).by_centrality()]
    assert (order[0], order[-1]) == ("table", "plant")


def test_an_object_brings_to_mind_what_is_usually_beside_it(context):
    bed = context(mapped([thing(1, "bed", (0, 0, 0.4), (2, 1.6, 0.8))])).world.labels
    unplaced = context(listed("bed", epoch=1)).world.labels
    assert bed["pillow"] > unplaced["pillow"] > 0.5


OFFICE = [
    thing(1, "plant", (0, 0.8, 0.5)),
    thing(2, "desk", (0, -1, 0.37), (0.7, 1.5, 0.74)),
    thing(3, "sofa", (3, 1.5, 0.4), (0.9, 2, 0.8)),
]


@pytest.mark.parametrize(("goal", "beside"), [("find a keyboard", 1), ("Find me the CUSHIONS!", 2)])
def test_a_goal_draws_the_gaze_to_where_such_things_are_and_leaves_the_room_alone(
    context, goal, beside
):
    before, label = context(mapped(OFFICE)), context.set_goal(goal)
    after = context(mapped(OFFICE))
    assert after.world.look_at[:2] == OFFICE[beside].extent.centre[:2]
    assert after.world.labels[label] > max(before.world.labels[label], 0.8)
    assert after.scene_class == before.scene_class
    assert context.set_goal("") == ""
    assert context(mapped(OFFICE)).world.labels == before.world.labels


def test_a_goal_that_is_mapped_is_looked_at_and_one_with_no_clue_is_explored_for(context):
    context.set_goal("find a cup")
    cup = thing(4, "cup", (5, 5, 0.8), (0.1, 0.1, 0.1))
    assert context(mapped([*OFFICE, cup])).world.look_at == cup.extent.centre
    assert math.dist(context(mapped([], epoch=1)).world.look_at, (-3, 0, 1.4)) == pytest.approx(3)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("cup", "cup"),
        ("find an orange mug on the table", "cup"),
        ("look for the coffee table", "coffee_table"),
        ("where are the people?", "person"),
        ("find boxes", "box"),
        ("  ", ""),
    ],
)
def test_a_goal_is_read_from_plain_words(text, label):
    assert goal_label(text, Nouns(OBJECTS)) == label


@given(st.text(LETTERS, max_size=600))
def test_any_text_is_a_goal_or_is_refused(text):
    try:
        label = goal_label(text, Nouns(OBJECTS))
    except InputError:
        assert text.strip() or len(text) > 500
    else:
        assert label in (*OBJECTS, "")
