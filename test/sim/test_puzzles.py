import json
import re
import zipfile
from collections import Counter
from random import Random

import numpy as np
import pytest
import torch

from ocl_ros.sim.puzzles import sort_of_clevr
from ocl_ros.sim.puzzles.clevr_questions import FAMILIES, HOPS, ask
from ocl_ros.sim.puzzles.clevr_quiz import EACH, generated_quiz
from ocl_ros.sim.puzzles.clevr_scenes import ATTRIBUTES, Scene, read_scenes, relate
from ocl_ros.sim.puzzles.sort_of_clevr import COLOURS, Boards, paint
from ocl_ros.values.errors import InputError

BOARD = Boards(
    np.array([[[10, 60], [25, 60], [65, 10], [40, 40], [60, 60], [10, 20]]]),
    np.array([[True, False, True, False, False, False]]),
)
PLAINLY = {
    "tiny": "small", "big": "large", "matte": "rubber", "metallic": "metal", "shiny": "metal",
    "block": "cube", "ball": "sphere", "object": "thing",
}  # fmt: skip


def test_a_worked_board_has_the_answers_that_one_sees():
    red, green = ([sort_of_clevr.ANSWERS[n] for n in row] for row in BOARD.answers()[0, :2])
    assert red == ["square", "yes", "no", "disc", "square", "2"]
    assert green == ["disc", "yes", "no", "square", "square", "4"]


def test_each_shape_is_painted_in_its_place_and_colour():
    picture = paint(torch.from_numpy(BOARD.centres), torch.from_numpy(BOARD.square))[0]
    pixels = (255 * picture).round().permute(1, 2, 0).numpy()
    for colour, centre, square in zip(COLOURS, BOARD.centres[0], BOARD.square[0], strict=True):
        rows, columns = np.nonzero((pixels == colour).all(-1))
        assert [columns.mean(), rows.mean()] == list(centre)
        assert len(rows) == (121 if square else 97)


def described(words, scene):
    """The objects that a description fits, worked out from its words and the places alone."""
    everything = range(len(scene.objects))
    if either := re.fullmatch(r"thing either (.*) or (.*)", words):
        return described(either[1], scene) | described(either[2], scene)
    noun, clause = re.fullmatch(r"(.*?(?:thing|cube|sphere|cylinder)) ?(.*)", words).groups()
    found = {n for n in everything if set(noun.split()) <= {"thing", *scene.objects[n].values()}}
    for part in clause[5:].split(" and ") if clause.startswith("both") else [clause] * bool(clause):
        relation, _, rest = part.partition(" ")
        (anchor,) = described(rest, scene)
        if relation in ATTRIBUTES:
            value = scene.objects[anchor][relation]
            found &= {n for n in everything if n != anchor and scene.objects[n][relation] == value}
        else:
            way = {"left": (-1, 0), "right": (1, 0), "front": (0, -1), "behind": (0, 1)}[relation]
            found &= {n for n in everything if (scene.places[n] - scene.places[anchor]) @ way > 0}
    return found


def answered(text, scene):
    text = re.sub(r"\b(thing|object|cube|block|sphere|ball|cylinder)s\b", r"\1", text)
    text = " ".join(PLAINLY.get(word, word) for word in text.split())
    text = re.sub(r"(?:to the |in )?(left|right|front) of", r"\1", text)
    text = re.sub(r"with the same (\w+) as|the |that (?:is|are) ", lambda m: m[1] or "", text)
    yes = ("no", "yes").__getitem__
    if m := re.fullmatch(r"(?:how many|what (?:is )?number of) (.*?)(?: are there)?", text):
        return str(len(described(m[1], scene)))
    if m := re.fullmatch(r"are (?:there )?any (.*?)(?: visible)?", text):
        return yes(bool(described(m[1], scene)))
    if m := re.fullmatch(
        r"(?:are there (?:more|fewer|as many)|is number of) (.*?) "
        r"(?:than|as|(?:greater than|less than|equal to) that of) (.*)",
        text,
    ):
        sign = bool(re.search("more|greater", text)) - bool(re.search("fewer|less", text))
        return yes(int(np.sign(len(described(m[1], scene)) - len(described(m[2], scene))) == sign))
    for pattern in (
        r"does (?P<one>.*) have same (?P<name>\w+) as (?P<other>.*)",
        r"are (?P<one>.*) and (?P<other>.*) same (?P<name>\w+)",
        r"what (?:is )?(?P<name>\w+) (?:is|of) (?P<one>.*)",
        r"(?P<one>.*) has what (?P<name>\w+)",
    ):
        if m := re.fullmatch(pattern, text):
            sets = [
                described(words, scene) for key, words in m.groupdict().items() if key != "name"
            ]
            values = [scene.objects[only][m["name"]] for (only,) in sets]
            return values[0] if len(values) == 1 else yes(values[0] == values[1])
    raise AssertionError(text)


def test_every_clevr_answer_follows_from_the_words_of_its_question():
    rng, seen, answers = Random(0), set(), Counter()
    for number in range(1200):
        scene = Scene.random(rng, 3 + number % 8)
        question = ask(scene, rng)
        assert answered(question.text, scene) == question.answer, question.text
        assert len(re.findall("left|right|front|behind|with", question.text)) == question.hops
        seen.add((question.family, question.hops))
        answers[question.answer] += 1
    assert len(seen) == len(FAMILIES) * (HOPS + 1)
    assert answers["yes"] == pytest.approx(answers["no"], rel=0.25)


def test_a_quiz_depends_on_its_seed_alone():
    first, again, other = (generated_quiz(4, seed) for seed in "aab")
    assert len(first.words) == 4 * EACH
    assert all(map(np.array_equal, first, again))
    assert not np.array_equal(first.places, other.places)


def test_places_give_the_relations_that_the_real_scene_graphs_state(data):
    scenes = read_scenes(data / "papers/clevr.zip")
    assert len(scenes) == 1500
    assert all(relate(scene.places) == scene.related for scene in scenes)


@pytest.mark.parametrize("content", ["[", "{}", json.dumps({"scenes": [{"objects": []}]}), None])
def test_other_zip_files_are_refused(tmp_path, content):
    with zipfile.ZipFile(tmp_path / "clevr.zip", "w") as files:
        files.writestr("scenes/a.json" if content else "other.txt", content or "")
    with pytest.raises(InputError, match="CLEVR"):
        read_scenes(tmp_path / "clevr.zip")


def test_a_corrupt_zip_file_is_refused(tmp_path):
    path, name = tmp_path / "clevr.zip", "scenes/a.json"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as files:
        files.writestr(name, "{}")
    content = bytearray(path.read_bytes())
    content[content.index(name.encode()) + len(name)] = 0xFF  # a block of no known type
    path.write_bytes(content)
    with pytest.raises(InputError, match="CLEVR"):
        read_scenes(path)
