import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sparing import LETTERS, printed
from support import ocl, thing

from ocl_ros.context.stage import Context
from ocl_ros.relations.learned import shipped_model
from ocl_ros.relations.questions.answers import Asker
from ocl_ros.relations.questions.words import UnanswerableError, phrases
from ocl_ros.sim.tours import look
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import Box
from ocl_ros.values.scene import Node, Relation, SceneGraph
from ocl_ros.values.scene_file import write_scene

SMALL = (0.1, 0.1, 0.1)
ROOM = SceneGraph(
    (
        Node(1, "room", "boardroom", 0.9),
        thing(2, "table", (0, 0, 0.37), (2, 1, 0.74)),
        thing(3, "chair", (-0.5, -0.8, 0.45), heading=math.pi / 2),
        thing(4, "chair", (0.5, 0.8, 0.45), heading=-math.pi / 2),
        thing(5, "chair", (2.2, 0, 0.45), heading=0),
        thing(6, "cup", (-0.7, 0, 0.79), SMALL),
        thing(7, "cup", (0.7, 0, 0.79), SMALL),
        thing(8, "laptop", (0, 0, 0.84), (0.3, 0.3, 0.2)),
        thing(9, "door", (-3, -3, 1), (0.9, 0.1, 2)),
        thing(10, "window", (4, 0, 1.5), (0.1, 1.5, 1.2)),
        thing(11, "screen", (-0.5, 3, 1.5), (1.2, 0.1, 0.7)),
        thing(12, "person", (-0.5, -0.8, 0.65), (0.5, 0.5, 1.3)),
        thing(13, "bag", (0.5, 0, 0.15), (0.3, 0.3, 0.3)),
        thing(14, "game_controller", (3, 3, 0.05), SMALL),
        Node(15, "region", "floor", extent=Box((0, 0, -0.02), (9, 9, 0.04))),
        Node(16, "region", "wall", extent=Box((0, 3.1, 1.3), (9, 0.05, 2.6))),
    ),
    frame="map",
    fixed=True,
    observer=look(np.array([1, -3, 1.2]), np.array([1, 0, 1])),
)


def ask(text, scene=ROOM):
    return Asker(scene, shipped_model())(text)


def ids(text, scene=ROOM):
    return [node.id for node in ask(text, scene).objects]


@pytest.mark.parametrize(
    ("text", "short", "expected"),
    [
        ("how many chairs are there?", "3", {3, 4, 5}),
        ("  HOW many Seats ", "3", {3, 4, 5}),
        ("How many mugs are on the dining table?", "2", {6, 7}),
        ("how many couches do you see", "0", set()),
        ("how many people are in this room?", "1", {12}),
        ("how many chairs are at the table", "2", {3, 4}),
        ("how many chairs are in the kitchen", "0", set()),
        ("count the game controllers, please", "1", {14}),
        ("what is on the table?", "2 cups, 1 laptop", {6, 7, 8}),
        ("what\u2019s under the table", "bag 13", {13}),
        ("what is the laptop on?", "table 2", {2}),
        ("what is on the wall", "screen 11", {11}),
        ("which chair is closest to the door?", "chair 3", {3}),
        ("which chair is the farthest from the door", "chair 5", {5}),
        ("which cup on the table is nearest to the door", "cup 6", {6}),
        ("which cup is left of the laptop?", "cup 6", {6}),
        ("which chair is facing the window", "chair 5", {5}),
        ("which table is the bag under", "table 2", {2}),
        ("who is sitting at the table?", "person 12", {12}),
        ("is anyone facing the screen?", "yes", {12}),
        ("is anyone facing the window?", "no", set()),
        ("are all the cups on the table?", "yes", {6, 7}),
        ("are the chairs at the table?", "no", {3, 4}),
        ("which is the nearest cup", "cup 7", {7}),
        ("is the robot facing the door", "no", set()),
        ("what is chair 5 facing", "window 10", {10}),
        ("does the table have a cup on it?", "yes", {2}),
        ("how many bookshelves does this room have", "0", set()),
        ("is there a TV?", "yes", {11}),
        ("are there any cups on the floor?", "no", set()),
        ("is the game controller on the floor", "yes", {14}),
        ("is the nearest cup left of the laptop?", "no", set()),
        ("is cup #6 on the table", "yes", {6}),
        ("how far is the laptop from the window?", "3.80 m", {8}),
        ("how far away is the table", "2.50 m", {2}),
        ("what room is this?", "boardroom", set()),
        ("Where am I", "boardroom", set()),
        ("is this a meeting room?", "yes", set()),
        ("is this the kitchen", "no", set()),
        ("where is the bed?", "none", set()),
    ],
)
def test_answers(text, short, expected):
    answer = ask(text)
    assert (answer.text.splitlines()[0], {node.id for node in answer.objects}) == (short, expected)
    assert 0.5 <= answer.confidence <= 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("where is the nearest cup?", [7]),
        ("where is the farthest cup", [6]),
        ("find the closest cup to the door", [6]),
        ("the chair between the table and the window", [5]),
        ("where is the thing between the cups", [8]),
        ("where is the cup under the table", []),
        ("find the chair with a person on it", [3]),
        ("find the chair at the table and facing the screen", [3]),
        ("show me the chair in front of the window", [5]),
        ("where is the door on your left", [9]),
        ("where is the door on your right", []),
        ("facing the front of the screen, pick the game controller that is right of it", [14]),
    ],
)
def test_descriptions(text, expected):
    assert ids(text)[:1] == expected


def test_a_place_is_exact_and_a_viewpoint_is_stated():
    assert ask("where is the nearest cup").text == (
        "cup 7 at (0.70, 0.00, 0.79), on table 2, in the boardroom, 3.0 m from the robot"
    )
    assert "as the robot sees it" in ask("what is left of the laptop").text
    assert "one who faces the screen" in ask("what is in front of the screen").text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "why is the sky blue?",
        "what colour is the chair?",
        "how many red chairs are there?",
        "how many chairs are not at the table?",
        "how many giraffes are there?",
        "how many chairs and tables are there?",
        "where are the cups and the laptop",
        "facing the front of the screen, pick the controller that is right of it",
        "are there 2 cups?",
        "is chair 4 closest to the door?",
        "which chair is between the table?",
        "is the laptop facing the door?",
        "what has moved?",
        "what is on",
        "what",
    ],
)
def test_what_cannot_be_answered_is_refused_with_examples(text):
    with pytest.raises(UnanswerableError, match="Try: 'how many chairs are there"):
        ask(text)


def test_a_long_question_is_refused():
    with pytest.raises(InputError, match="at most 500"):
        ask("where is the cup " + "on the table " * 50)


def test_nothing_is_guessed_of_a_scene_that_lacks_the_robot_or_a_heading():
    with pytest.raises(UnanswerableError, match="where the robot is"):
        ask("where is the nearest cup", replace(ROOM, observer=None))
    standing = replace(ROOM, nodes=(ROOM.nodes[10], thing(12, "person", (0, 0, 0.9))))
    with pytest.raises(UnanswerableError, match="face is not known"):
        ask("is anyone facing the screen", standing)


def test_a_photo_answers_what_a_picture_shows_and_no_more():
    boxes = {"table": (0, 100, 300, 300), "cup": (50, 80, 80, 130), "chair": (310, 90, 400, 300)}
    photo = SceneGraph(
        tuple(Node(n, "object", k, box=v) for n, (k, v) in enumerate(boxes.items(), 1))
    )
    assert ids("what is on the table", photo) == [2]
    assert ids("what is right of the table", photo) == [3]
    with pytest.raises(UnanswerableError, match="no place in 3D"):
        ask("what is behind the table", photo)


def test_a_file_with_no_geometry_is_taken_at_its_word():
    nodes = Node(1, "object", "table"), Node(2, "object", "cup"), Node(3, "object", "cup")
    assert ids("what is on the table", SceneGraph(nodes, (Relation("on", (3, 1)),))) == [3]


def test_a_files_own_edge_overrules_rough_geometry():
    nodes = thing(1, "table", (0, 0, 0.4), (0, 0, 0)), thing(2, "cup", (0.3, 0, 0.8), (0, 0, 0))
    assert ids("what is on the table", SceneGraph(nodes, (Relation("on", (2, 1)),))) == [2]


def test_a_taught_thing_is_still_one_of_its_kind():
    mine = [replace(n, label="my_mug", raw={"cup": 1.0}) if n.id == 6 else n for n in ROOM.nodes]
    scene = replace(ROOM, nodes=tuple(mine))
    assert (ids("where is my mug", scene), len(ids("how many cups", scene))) == ([6], 2)


@pytest.mark.parametrize(("label", "said"), [("mug", "the mugs"), ("annas_cup", "Anna's cup")])
def test_a_taught_name_means_that_thing_alone(label, said):
    mine = [replace(n, label=label, raw={"cup": 1.0}) if n.id == 6 else n for n in ROOM.nodes]
    asker = Asker(replace(ROOM, nodes=tuple(mine)), shipped_model(), taught=[label, "wallet"])
    assert [node.id for node in asker(f"where's {said}?").objects] == [6]
    assert asker("is there a wallet?").text == "no"


def test_a_finer_name_narrows_but_a_count_takes_all():
    chairs = [replace(n, alias="office_chair") if n.id == 3 else n for n in ROOM.nodes]
    scene = replace(ROOM, nodes=tuple(chairs))
    assert ids("how many office chairs", scene) == [3]
    assert len(ids("how many chairs", scene)) == 3
    assert ids("which chair is closest to the door", scene) == [3]


def test_a_large_map_is_answered_whole_with_the_latest_vicinity():
    context, cup = Context(ContextConfig()), thing(20, "cup", (1, -2.5, 0.05), SMALL)
    with pytest.raises(UnanswerableError, match="no scene graph yet"):
        context.ask("how many cups")
    context(ROOM)
    context(replace(ROOM, nodes=(*ROOM.nodes[:2], cup), stamp=SECOND), whole=False)
    assert context.ask("how many cups").text.startswith("3\n")
    assert [node.id for node in context.ask("where is the nearest cup").objects] == [20]
    assert [node.id for node in context.ask("what has changed?").objects] == [20]


WORDS = [*sorted(phrases()), *["chair", "cups", "table", "the", "is", "kitchen", "7"] * 20]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join) | st.text(LETTERS, max_size=30))
def test_any_words_get_an_answer_about_real_things_or_a_refusal(text):
    try:
        answer = ask(text)
    except UnanswerableError:
        return
    assert answer.text
    assert 0 <= answer.confidence <= 1
    assert set(map(id, answer.objects)) <= set(map(id, ROOM.nodes))


def test_the_command(tmp_path):
    write_scene(ROOM, path := tmp_path / "scene.json")
    assert printed("ask", path, "How many chairs are there?").splitlines()[0] == "3"
    answer = json.loads(printed("ask", "--json", path, "where", "is", "the", "nearest", "cup"))
    assert [(o["id"], o["position"]) for o in answer["objects"]] == [(7, [0.7, 0, 0.79])]
    refused = ocl("ask", path, "what is love?")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)


def test_the_command_names_a_room_that_the_file_does_not(tmp_path):
    things = [
        thing(1, "toilet", (0, 0, 0.4)),
        thing(2, "sink", (1, 0, 0.8)),
        thing(3, "towel", (2, 0, 1)),
    ]
    write_scene(SceneGraph(tuple(things), frame="map"), path := tmp_path / "scene.json")
    assert printed("ask", path, "what room is this?").splitlines()[0] == "bathroom"
