from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from ocl_ros.benchmarks.slot_models import colour_k_means, mask_scores
from ocl_ros.benchmarks.slot_probe import Split, probe
from ocl_ros.cli.bench_slots import app
from ocl_ros.sim.toys.sets import TOY_SETS
from ocl_ros.training import slot_recipes
from ocl_ros.values.configs import ARCHITECTURES
from ocl_ros.values.errors import InputError
from ocl_ros.values.slot_models import SlotModelConfig

SPRITES = TOY_SETS["multi_dsprites"]


def told(split, *, informed):
    """The true masks under shuffled ids, with latents that hold the truth, or noise."""
    rng, scenes = np.random.default_rng(0), SPRITES.scenes(split, range(100))
    slots, latents = [], np.zeros((len(scenes), 6, 5))
    for scene, own in zip(scenes, latents, strict=True):
        order = rng.permutation(6)
        slots.append(order[scene.ids])
        for number in np.unique(scene.ids[scene.ids > 0]):
            toy = scene.toys[number - 1]
            own[order[number]] = [*toy.rgb, toy.shape, 1]
    noise = np.random.default_rng(len(split)).normal(size=latents.shape)
    return Split(scenes, np.stack(slots), latents if informed else noise)


def test_the_probe_reads_what_the_latents_hold_and_nothing_else():
    read = probe(told("train", informed=True), told("test", informed=True))
    assert min(read["shape"], read["colour"], read["number of colours"]) > 95
    assert max(read["position"], read["size"]) < 10
    assert "material" not in read
    guessed = probe(told("train", informed=False), told("test", informed=False))
    assert max(guessed["shape"], guessed["number of colours"]) < 45


def test_k_means_splits_flat_sprites_but_merges_pieces_of_one_colour():
    sprites = mask_scores(colour_k_means(SPRITES.scenes("test", range(5)), 6))
    assert sprites == pytest.approx({"FG-ARI": 100, "ARI": 100, "mBO": 100})
    pieces = colour_k_means(TOY_SETS["tetrominoes"].scenes("test", range(10)), 4)
    assert mask_scores(pieces)["FG-ARI"] < 95


def test_each_model_has_one_recipe_for_each_set():
    cells = sorted((recipe.config.architecture, recipe.toys) for recipe in slot_recipes.RECIPES)
    assert cells == sorted((model, toys) for model in ARCHITECTURES for toys in TOY_SETS)


def test_the_bench_trains_what_is_missing_and_prints_only_its_tables(tmp_path, monkeypatch):
    config = SlotModelConfig(size=35, slots=4, width=8, hidden=8, iterations=1, merging=0)
    tiny = slot_recipes.Recipe("tetrominoes", config, steps=300, batch=2)
    monkeypatch.setattr(slot_recipes, "RECIPES", (tiny,))
    options = ["--out", tmp_path, "--set", "tetrominoes", "--percent", 1, "--scenes", 20]
    result = CliRunner().invoke(app, [*map(str, options), "--device", "cpu"])
    assert result.exit_code == 0, result.output
    masks, probes = (
        [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
        for table in result.stdout.split("\n\n")
    )
    assert masks[0][:5] == ["masks", "FG-ARI", "ARI", "mBO", "frames/s"]
    assert probes[0] == ["probe", "shape", "colour", "position", "number of colours"]
    assert [row[0] for row in masks[2:]] == ["k-means on tetrominoes", tiny.name]
    assert all(masks[3])
    assert cv2.imread(str(tmp_path / "tetrominoes.png")).std() > 50
    assert list(tmp_path.glob("board/*/events.*"))

    trained = replace(tiny, steps=3).file_in(tmp_path)
    assert list(tmp_path.rglob("*.safetensors")) == [trained]
    monkeypatch.setattr(torch.Tensor, "backward", lambda _: pytest.fail("it trained again"))
    slot_recipes.train_missing([replace(tiny, steps=3)], tmp_path, "cpu")


@pytest.mark.parametrize(
    "options", [["--arch", "iodine"], ["--set", "mnist"], ["--percent", "0"], ["--device", "tpu"]]
)
def test_a_wrong_option_is_refused_before_anything_is_written(options, tmp_path):
    result = CliRunner().invoke(app, ["--out", str(tmp_path / "out"), *options])
    assert isinstance(result.exception, InputError)
    assert options[1] in str(result.exception)
    assert not (tmp_path / "out").exists()
