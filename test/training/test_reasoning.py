import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from sparing import printed

from ocl_ros.benchmarks.puzzles import sort_of_clevr_marks
from ocl_ros.networks.reasoner import Reasoner
from ocl_ros.networks.relation_network import RelationNetwork
from ocl_ros.training.reasoning import babi, clevr, sort_of_clevr
from ocl_ros.training.reasoning.stories import SENTENCES, TASKS, Stories
from ocl_ros.training.trainer import Course, Schedule, train
from ocl_ros.values.errors import InputError, ModelError

STORY = (
    "1 Mary went to the kitchen.\n2 John went back to the garden.\n3 Where is Mary? \tkitchen\t1\n"
)


def archive_of(folder, text=STORY * 10, tasks=TASKS):
    with zipfile.ZipFile(folder / "babi.zip", "w") as files:
        for task in tasks:
            for split in ("train", "test"):
                files.writestr(f"en/qa{task}_some-task_{split}.txt", text)
    return folder / "babi.zip"


def spoken(stories, indices):
    return " ".join(stories.words[index] for index in indices).strip()


def test_g_is_an_mlp_on_each_pair_and_the_question_side_by_side():
    torch.manual_seed(0)
    network = RelationNetwork(3, 2, 4, width=8, depth=2, pair=1)
    objects, question, pair = torch.randn(4, 3), torch.randn(2), torch.randn(4, 4, 1)
    relations = network.relate(objects[:, None], objects[None], question, pair)
    layers = network.first, network.second, network.question, network.pair
    weight = torch.cat([layer.weight for layer in layers], 1)
    for i, j in np.ndindex(4, 4):
        inputs = torch.cat([objects[i], objects[j], question, pair[i, j]])
        hidden = (weight @ inputs + network.question.bias).relu()
        torch.testing.assert_close(relations[i, j], network.g[0](hidden).relu())


@pytest.mark.parametrize("pairwise", [True, False])
def test_order_and_absent_objects_change_nothing_and_only_the_model_sees_pairs(pairwise):
    torch.manual_seed(0)
    reasoner = Reasoner(6, 2, 3, pair=1, width=8, rounds=2, pairwise=pairwise)
    objects, question, pair = torch.randn(5, 6), torch.randn(2), torch.randn(5, 5, 1)

    def answer(order, pair=pair):
        given = question, pair[order][:, order], torch.tensor(order) < 4
        return reasoner.answer(
            reasoner.hear(reasoner.think(objects[order], *given), *given), given[2]
        )

    assert torch.allclose(answer([0, 1, 2, 3]), answer([3, 4, 1, 0, 2]), atol=1e-5)
    assert torch.equal(answer([0, 1, 2]), answer([0, 1, 2], -pair)) != pairwise


def test_the_reasoner_learns_to_name_the_nearest_neighbour(tmp_path):
    torch.manual_seed(0)
    reasoner = Reasoner(4, 1, 4, pair=1, width=16, rounds=1, pairwise=True)

    def losses(_):
        places = torch.randn(32, 4, 2)
        gaps, there = torch.cdist(places, places), torch.ones(4, dtype=torch.bool)
        heard = reasoner.hear(torch.eye(4), torch.zeros(1), 2 * gaps[..., None] - 3, there)
        logits = reasoner.answer(heard, there, focus=10 * torch.eye(4)[:1])
        return {"loss": torch.nn.functional.cross_entropy(logits, gaps[:, 0, 1:].argmin(1))}

    schedule = Schedule(200, 2e-2, ramp=10)
    train(Course(reasoner, losses, schedule, tmp_path / "checkpoint", bf16=False))
    assert losses(None)["loss"] < 0.5  # a guess costs 1.1


def test_a_story_is_its_last_sentences_backwards(tmp_path):
    long = "".join(f"{n} Bill slept.\n" for n in range(1, 40)) + "40 Fred woke.\n41 Who?\tn,s\t1\n"
    stories = Stories.read(archive_of(tmp_path, STORY + long), "train")
    lines = [spoken(stories, line) for line in stories.lines[0, :4]]
    assert lines == ["where mary", "john went garden", "mary went kitchen", ""]
    lines = [spoken(stories, line) for line in stories.lines[1]]
    assert lines == ["who", "fred woke", *["bill slept"] * (SENTENCES - 1)]
    assert [spoken(stories, answer) for answer in stories.answers[:2]] == ["kitchen", "n s"]


def test_a_cast_swaps_names_and_places_but_no_place_that_has_a_motive(tmp_path):
    stories = Stories.read(archive_of(tmp_path), "train")
    casts = stories.casts(np.random.default_rng(0), 40)
    told = [{spoken(stories, cast[stories.lines[0, 2]]) for cast in each} for each in casts]
    assert told[0] == {f"{a} went {b}" for a in ("mary", "john") for b in ("kitchen", "garden")}
    assert told[19] == {"mary went kitchen", "john went kitchen"}


def test_validation_stories_are_never_drawn(tmp_path):
    material = babi.material(archive_of(tmp_path, STORY * 9 + STORY.replace("went", "flew")))
    flew, rng = material.words.index("flew"), np.random.default_rng(0)
    assert all(flew in lines for lines in material.validation.cases[0])
    assert not any(flew in material.draw(rng, 0)[0] for _ in range(20))


@pytest.mark.parametrize(
    ("text", "tasks", "cause"),
    [
        (STORY * 2, range(1, 20), "no test file for task 20"),
        (STORY, TASKS, "fewer than two"),
        ("1 " + "word " * 30, TASKS, "too many words"),
        (STORY * 2, TASKS, "not trained on: 'garden'"),
    ],
)
def test_other_stories_are_refused(tmp_path, text, tasks, cause):
    with pytest.raises(InputError, match=cause):
        Stories.read(archive_of(tmp_path, text, tasks), "test", ["", "mary"])


def test_the_bench_names_each_missing_command_and_marks_what_was_trained(tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_CACHE", str(tmp_path / "cache"))
    assert printed("bench", "relations").count("is not trained: run `ocl train") == 3
    assert "20 some task" in printed("train", "babi", archive_of(tmp_path), "--steps", 2)
    assert "compare attribute" in printed("train", "clevr", "--steps", 2)
    kept = sorted(path.name for path in (tmp_path / "cache/reasoning").iterdir())
    assert kept == ["babi.safetensors", "clevr.safetensors"]
    said = printed("bench", "relations", tmp_path)
    assert "`ocl train sort-of-clevr`" in said
    assert "with clevr.zip in it" in said
    assert all(words in said for words in ("no pairs", "published", "tasks at 95% or better"))


def test_saved_networks_give_the_marks_that_they_gave_in_training(tmp_path):
    experiment, material = sort_of_clevr.EXPERIMENT, sort_of_clevr.material(2)
    marks = experiment.train(material, 2, tmp_path / "weights")
    assert experiment.marks(experiment.load(tmp_path / "weights")[0], material.validation) == marks
    assert len(sort_of_clevr_marks(tmp_path / "weights", each=2)["relational"]) == 6


@pytest.mark.parametrize(
    ("about", "cause"),
    [
        ({"experiment": "babi"}, "not written by `ocl train clevr`"),
        ({"version": "2"}, "format version 2"),
        ({}, "damaged"),
    ],
)
def test_other_weights_are_refused(tmp_path, about, cause):
    ours = {"kind": "reasoning", "version": "1", "experiment": "clevr", "words": '[""]'}
    save_file({}, tmp_path / "weights", ours | about)
    with pytest.raises(ModelError, match=cause):
        clevr.EXPERIMENT.load(tmp_path / "weights")
