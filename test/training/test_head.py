"""`ocl train head` and `ocl train look`."""

import json
import shutil

import pytest
import torch
from sparing import printed

from ocl_ros.networks.head import Head
from ocl_ros.training import head, look
from ocl_ros.training.coco_files import read_coco, write_coco
from ocl_ros.training.feature_cache import cache_views
from ocl_ros.values.errors import InputError
from ocl_ros.values.weights import SHIPPED_HEAD


@pytest.fixture(scope="module")
def work(model, tmp_path_factory):
    """Shared, so that the backbone sees each view once."""
    return tmp_path_factory.mktemp("work")


@pytest.fixture
def train_head(rendered, work, monkeypatch):
    monkeypatch.setattr(head, "BATCH", 2)
    return lambda *words: printed("train", "head", f"{rendered}=1", "--work", work, *words)


def test_a_head_is_trained_from_renders_and_on_with_a_new_class_and_then_runs(
    train_head, rendered, out, tmp_path
):
    start = tmp_path / "start.safetensors"
    assert "step 2 " in train_head("--steps", 2, "--out", start)
    Head.load(start).with_labels(["pallet"]).save(start)
    train_head("--steps", 1, "--start", start, "--out", out)
    assert "pallet" in Head.load(out).card.labels
    photo = read_coco(rendered)[0]["path"]
    printed("photos", photo, "--model", out, "--min-score", 0, "--out", tmp_path)
    nodes = json.loads((tmp_path / "00000.json").read_text())["nodes"]
    assert sum(node["kind"] == "object" for node in nodes) == 48
    with pytest.raises(InputError, match="different labels"):
        train_head("--start", start, "--start", SHIPPED_HEAD, "--out", out)


def test_a_run_resumes_only_from_the_same_start(train_head, out, tmp_path):
    start = shutil.copy(SHIPPED_HEAD, tmp_path)
    words = "--steps", 1, "--start", start, "--out", out
    assert "step 1 " in train_head(*words)
    assert "step 1 " not in train_head(*words)
    shutil.copy(out, start)
    assert "step 1 " in train_head(*words)


def test_new_labels_keep_the_cached_features_but_a_new_photo_does_not(model, rendered, tmp_path):
    first, second, _ = read_coco(rendered)
    photo = shutil.copy(first["path"], tmp_path)

    def cached(annotations):
        write_coco(tmp_path / "a.json", [first | {"path": photo, "annotations": annotations}])
        ((view,),) = cache_views({tmp_path / "a.json": 1}, tmp_path).held_out.values()
        return view

    # Some tools write no `iscrowd`.
    bare = [{k: v for k, v in each.items() if k != "iscrowd"} for each in first["annotations"]]
    (features, targets), (same_features, other_targets) = cached(bare), cached([])
    assert same_features == features
    assert other_targets.read_bytes() != targets.read_bytes()
    shutil.copy(second["path"], photo)
    assert cached([])[0].read_bytes() != features.read_bytes()


def test_only_the_look_is_fitted_and_only_to_photos_that_name_their_room(
    rendered, work, out, tmp_path, monkeypatch
):
    monkeypatch.setattr(look, "_BLANKS", 2)
    words = "--start", SHIPPED_HEAD, "--work", work, "--out", out
    printed("train", "look", f"{rendered}=1", *words)
    old, new = (Head.load(path).state_dict() for path in (SHIPPED_HEAD, out))
    assert {n for n in old if not torch.equal(old[n], new[n])} == {"room.weight", "room.bias"}
    write_coco(tmp_path / "train.json", [each | {"room": ""} for each in read_coco(rendered)])
    with pytest.raises(InputError, match="no look to learn"):
        printed("train", "look", f"{tmp_path}/train.json=1", *words)


@pytest.mark.parametrize("share", ["0", "-1", "nan", "inf", "half"])
def test_a_share_is_a_number_above_0(train_head, out, share):
    with pytest.raises(InputError, match=f"above 0, not '{share}'"):
        train_head("--start", f"{SHIPPED_HEAD}={share}", "--out", out)


def test_renders_are_refused_a_name_that_their_folder_needs(tmp_path):
    with pytest.raises(InputError, match=r"add \.json"):
        printed("train", "render", "--out", tmp_path / "set")
