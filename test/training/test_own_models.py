"""`ocl train slots`, in each of its ways."""

import json
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from sparing import printed
from support import SMALL

from ocl_ros.cli import train_slots
from ocl_ros.networks.head import Head
from ocl_ros.networks.slot_models.files import load_model
from ocl_ros.sim.recording import record
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import tour
from ocl_ros.training import augment, budget
from ocl_ros.training.budget import Budget, train_within
from ocl_ros.training.coco_files import read_coco
from ocl_ros.training.coco_folders import find_annotations, read_labelled, sized
from ocl_ros.training.site_photos import site_photos, views
from ocl_ros.training.trainer import Course, Schedule
from ocl_ros.values.errors import InputError
from ocl_ros.values.weights import SHIPPED_HEAD, ModelCard

HURRIED = "--minutes", 0.001  # which still gives a view and a step


def test_a_course_fills_its_time_at_any_pace_and_resumes_with_what_is_left(tmp_path, monkeypatch):
    clock, shares, network = SimpleNamespace(now=0.0), [], torch.nn.Linear(1, 1)
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def draw(rng, progress):
        clock.now += 0.5 if len(shares) < 60 else 2.0
        shares.append(progress)
        if len(shares) == 40:
            raise KeyboardInterrupt
        return (torch.ones(1),)

    def run():
        course = Course(
            network, lambda x: {"fit": network(x[0])[0] ** 2}, Schedule(1), tmp_path / "c", draw
        )
        return train_within(course, Budget(120, tmp_path, clock.now))

    with pytest.raises(KeyboardInterrupt):
        run()
    steps = run()
    assert 120 - 3 < clock.now < 120 + 12  # with the leg that was lost
    assert len(shares) - 21 < steps < len(shares)
    assert shares[-1] > 0.97
    taken = len(shares)
    assert (run(), len(shares)) == (steps, taken)


@pytest.mark.parametrize("name", ["clock.json", "views.safetensors", "checkpoint.safetensors"])
def test_damaged_work_is_named(tmp_path, name):
    def resume():
        time = Budget(1, tmp_path, 0)
        time.kept(dict)
        time.steps_taken(time.checkpoint)

    (tmp_path / name).write_bytes(b"cut short")
    with pytest.raises(InputError, match=f"{name} is damaged: delete {tmp_path}$"):
        resume()


def test_frames_are_taken_from_all_along_a_video_and_cropped_for_more(tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "v.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (32, 24))
    for number in range(120):
        video.write(np.full((24, 32, 3), 10 + 2 * number, np.uint8))
    video.release()
    time, notes = Budget(10, tmp_path / "work", budget.time.monotonic()), []
    photos = site_photos(tmp_path / "v.avi", "", time, notes.append)
    levels = [cv2.imread(str(photo)).mean() for photo in photos]
    assert len(photos) < 60 < 240 < max(levels)
    photos[0].write_bytes(b"broken")
    seen = np.array(list(views(photos, (16, 16), 100, notes.append)))
    assert seen.shape == (100, 16, 16, 3)
    assert notes == [f"Left out: {photos[0]} is not a readable photo"]


def test_a_model_of_pixels_is_trained_from_a_bag_and_runs_without_torch(out, tmp_path):
    bag, room = tmp_path / "bag", furnish("boardroom", 3)
    record(room, tour(room, frames=3, seed=3, camera=SMALL), bag)
    options = "--arch", "monet", "--size", 16, "--slots", 2
    printed("train", "slots", bag, *options, *HURRIED, "--out", out)
    assert load_model(out).config.architecture == "monet"
    events = next(tmp_path.glob("own.safetensors.work/*/board/events*")).read_bytes()
    assert b"reconstruction" in events
    assert b"examples" in events
    words = ["run", bag, "--model", out, "--out", tmp_path, "--preset", "fast"]
    code = "import sys, ocl_ros.cli.main as m; m.app(standalone_mode=False); exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, *words], check=True)
    assert json.loads((tmp_path / "run.json").read_text())["frames"] == 3


def test_a_model_of_features_takes_photos_of_another_shape(rendered, out, tmp_path):
    printed("train", "slots", rendered.with_suffix(""), "--features", *HURRIED, "--out", out)
    cv2.imwrite(
        str(tmp_path / "tall.jpg"), cv2.imread(str(read_coco(rendered)[0]["path"]))[:, :200]
    )
    printed("photos", tmp_path / "tall.jpg", "--model", out, "--preset", "fast", "--out", tmp_path)
    ids = cv2.imread(str(tmp_path / "tall.png"), cv2.IMREAD_UNCHANGED)
    nodes = json.loads((tmp_path / "tall.json").read_text())["nodes"]
    assert ids.shape == (336, 200)
    assert sum(node["kind"] == "object" for node in nodes) == ids.max() > 1


def test_adapting_moves_only_the_seeds_and_the_head_still_finds_chairs(rendered, out):
    printed("train", "slots", rendered.with_suffix(""), "--adapt", *HURRIED, "--out", out)
    old, new = (Head.load(path).state_dict() for path in (SHIPPED_HEAD, out))
    moved = {name.split(".")[0] for name in old if not torch.equal(old[name], new[name])}
    assert moved == {"propose"}
    table = printed(
        "bench", "boxes", rendered, "--label", "chair", "--condition", "dark", "--model", out
    )
    assert float(table.split("|")[-2]) > 40


def test_a_picture_is_spoiled_in_each_way_and_a_dark_one_brightened():
    bgr = np.random.default_rng(0).integers(100, 240, (30, 40, 3), np.uint8)
    spoiled = np.array([augment.spoil(bgr, np.random.default_rng(seed)) for seed in range(20)])
    assert (spoiled.dtype, spoiled.shape[1:]) == (bgr.dtype, bgr.shape)
    assert spoiled.mean((1, 2, 3)).min() < 50 < 150 < spoiled.mean((1, 2, 3)).max()
    assert (augment.brighten(bgr) == bgr).all()
    assert augment.brighten(bgr // 6).mean() > 150


def test_a_new_class_is_added_and_the_old_ones_stay(rendered, out, tmp_path, monkeypatch):
    monkeypatch.setattr(train_slots, "prepare_model", Head.load)  # test_head.py runs such a head
    coco = json.loads(rendered.read_text())
    for category in coco["categories"]:
        category["name"] = category["name"].replace("chair", "Docking Station")
    for annotation in coco["annotations"]:
        del annotation["label"]
    (tmp_path / "export").mkdir()
    (tmp_path / "export/_annotations.coco.json").write_text(json.dumps(coco))
    printed("train", "slots", tmp_path / "export", "--classes", *HURRIED, "--out", out)
    old, new = Head.load(SHIPPED_HEAD), Head.load(out)
    assert new.card.labels == (*old.card.labels[:-1], "docking_station", "unknown")
    for name, weights in new.state_dict().items():
        if weights.shape != old.state_dict()[name].shape:
            assert weights[-2].abs().mean() > 1e-4
            weights = torch.cat([weights[:-2], weights[-1:]])
        assert torch.equal(weights, old.state_dict()[name]), name
    with pytest.raises(InputError, match="has all these classes"):
        printed("train", "slots", rendered, "--classes", "--out", out)


def test_a_class_that_the_shipped_head_ignores_is_taught_when_the_user_names_it():
    things = [
        {"label": label, "bbox": [0, 0, 50, 50], "isthing": 1, "iscrowd": 0}
        for label in ("zebra", "pipe", "people")
    ]
    image = {"width": 99, "height": 99, "complete": ["pipe"], "annotations": things}
    card = ModelCard(("people", "pipe", "zebra", "unknown"), ("unknown",))
    found = augment.targets(image, np.array([0.0, 0, 99, 99]), 10, 10, card)
    assert (found["labels"].tolist(), found["crowd"].any()) == ([2, 1, 0], False)
    assert found["complete"].tolist() == [0, 1, 0, 1]


def export(folder, name="a.json", photo="a.jpg", category="pallet", **annotation):
    for path in (folder / name, folder / photo):
        path.parent.mkdir(exist_ok=True, parents=True)
        path.touch()
    coco = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 20, "height": 10}],
        "categories": [{"id": 1, "name": category}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5]} | annotation],
    }
    (folder / name).write_text(json.dumps(coco))
    return read_labelled(find_annotations(folder))[0]


@pytest.mark.parametrize(
    ("name", "photo"),
    [
        ("train/_annotations.coco.json", "train/a.jpg"),
        ("annotations/instances_default.json", "images/default/a.jpg"),
        ("annotations/instances_train2017.json", "train2017/a.jpg"),
        ("result.json", "images/a.jpg"),
    ],
)
def test_the_usual_layouts_are_read(tmp_path, name, photo):
    assert export(tmp_path, name, photo)["path"] == tmp_path / photo


def test_bad_labels_are_named(tmp_path):
    with pytest.raises(InputError, match="is 10x20, but was labelled at 20x10"):
        sized(export(tmp_path), np.zeros((20, 10, 3)))
    for fields, cause in (
        ({"bbox": [1, "2", 3, 4]}, "no bbox"),
        ({"category": "<b>"}, "a name is"),
    ):
        with pytest.raises(InputError, match=cause):
            export(tmp_path, **fields)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--arch", "iodine"], "takes slot_attention, monet"),
        (["--minutes", "nan"], "minutes is nan"),
        (["--adapt", "--features"], "choose one"),
        (["--features", "--arch", "space"], "for models of pixels"),
        (["--start", SHIPPED_HEAD], "goes with"),
        (["--out", SHIPPED_HEAD], "head to start from"),
        (["--out", __file__], "is not a model"),
        (["--classes"], "no COCO-format"),
        ([], "holds no photos"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_nothing(tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        printed("train", "slots", tmp_path, "--out", tmp_path / "own.safetensors", *words)
    assert not list(tmp_path.iterdir())
