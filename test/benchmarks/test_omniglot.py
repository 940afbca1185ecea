"""Omniglot's zip and runs, and `ocl bench concepts`."""

import zipfile

import cv2
import numpy as np
import pytest
from sparing import printed

from ocl_ros.benchmarks.omniglot import concept_answers, hausdorff_answers, learn_strokes
from ocl_ros.benchmarks.omniglot_files import BACKGROUNDS, Omniglot
from ocl_ros.values.errors import InputError


def drawing(character, drawer):
    points = np.random.default_rng(character).uniform(15, 90, (5, 2))
    points += np.random.default_rng([character, drawer]).normal(0, 1, points.shape)
    paper = np.full((105, 105), 255, np.uint8)
    cv2.polylines(paper, [points.astype(np.int32)], False, 0, 2)
    return cv2.imencode(".png", paper)[1].tobytes()


def zipped(path, changes=()):
    files = {
        f"{folder}/alphabet{n}/character{c}/{d}.png": drawing(100 * n + c, d)
        for n, folder in enumerate(BACKGROUNDS, 1)
        for c in range(10)
        for d in range(4)
    }
    for c in range(4):
        files[f"one_shot_runs/run01/training/{c}.png"] = drawing(c, 0)
        files[f"one_shot_runs/run01/test/{3 - c}.png"] = drawing(c, 1)
    labels = [f"run01/test/{3 - c}.png run01/training/{c}.png" for c in range(4)]
    files["one_shot_runs/run01/class_labels.txt"] = "\n".join(labels)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (files | dict(changes)).items():
            if data is not None:
                archive.writestr(name, data)
    return path


def test_the_command_prints_its_figures_and_writes_the_page(tmp_path, monkeypatch):
    for module in ("dimensions", "two_lines"):
        monkeypatch.setattr(f"ocl_ros.benchmarks.{module}.EPISODES", 1500)
    options = "--seeds", 1, "--crowd", 2, "--omniglot", zipped(tmp_path / "small.zip")
    text = printed("bench", "concepts", "--out", tmp_path / "out", *options)
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    rows = {cells[0]: cells[1:] for cells in lines if cells}
    assert "on 1 of 1 seeds" in text
    assert rows["a fifth of the episodes"][:2] == ["6", "6"]
    assert rows["four steps"] == rows["modified Hausdorff distance"] == ["0.0"] * 3
    assert "Hausdorff" in (tmp_path / "out/concepts.html").read_text()


def test_practice_runs_come_from_alphabets_that_were_not_learned(tmp_path):
    data = Omniglot.read(zipped(tmp_path / "small.zip"))
    unlearned = {id(d) for character in data.backgrounds[1]["alphabet2"] for d in character}
    for run in data.practice(0, 10, np.random.default_rng(0)):
        used = {id(d) for d in run.examples + run.tests}
        assert len(used) == 20
        assert used <= unlearned
    assert hausdorff_answers(run) == list(range(10))


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("class_labels.txt", None, "needs the folders"),
        ("class_labels.txt", "odd", "pairs of files"),
        ("test/0.png", None, "no item named"),
        ("test/0.png", "not a picture", "not a drawing"),
        ("test/0.png", "0" * 200_000, "over 100000 bytes"),
    ],
    ids=range(5),
)
def test_a_damaged_zip_is_refused(tmp_path, name, data, reason):
    with pytest.raises(InputError, match=reason):
        Omniglot.read(zipped(tmp_path / "bad.zip", {f"one_shot_runs/run01/{name}": data}))


def test_a_missing_zip_is_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match=r"none\.zip is not a readable zip"):
        printed("bench", "concepts", "--out", tmp_path / "out", "--omniglot", tmp_path / "none.zip")
    assert not (tmp_path / "out").exists()


def test_every_fourth_official_run(data):
    whole = Omniglot.read(data / "papers/omniglot.zip")
    vocabulary = learn_strokes(whole.backgrounds[0], np.random.default_rng(0))
    answers = [concept_answers(vocabulary, run) for run in whole.runs[::4]]
    wrong = {name: np.array([a[name] for a in answers]) != np.arange(20) for name in answers[0]}
    assert wrong["four steps"].size == 100
    assert wrong["four steps"].mean() < 0.08 < 0.15 < wrong["relations off"].mean()
