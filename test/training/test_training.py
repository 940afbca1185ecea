import gzip
import json

import numpy as np
import pytest
import torch

from ocl_ros.context.stage import Context
from ocl_ros.training import activation, augment, room_views
from ocl_ros.training.coco_files import encode_mask
from ocl_ros.training.detections import Detections, additions
from ocl_ros.training.memory import build_memory
from ocl_ros.training.references import read_references
from ocl_ros.training.room_views import read_layouts
from ocl_ros.training.trainer import Course, Schedule, train
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.scene_file import parse_scene


def test_an_interrupted_run_resumes_exactly(tmp_path):
    def fit(checkpoint, stop_after=99):
        torch.manual_seed(0)
        network, calls = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(64, 64)), []

        def losses(rng):
            if len(calls) == stop_after:
                raise KeyboardInterrupt
            calls.append(torch.from_numpy(rng.random((4, 64), np.float32)))
            return {"fit": ((network(calls[-1]) - 1) ** 2).mean()}

        train(Course(network, losses, Schedule(8, checkpoint_every=3), tmp_path / checkpoint))
        return network[1].weight, len(calls)

    with pytest.raises(KeyboardInterrupt):
        fit("broken", stop_after=4)
    (resumed, steps), (whole, _) = fit("broken"), fit("whole")
    assert steps == 5
    assert torch.equal(resumed, whole)


def test_a_checkpoint_that_cannot_be_resumed_is_named(tmp_path):
    def fit(width):
        network = torch.nn.Linear(1, width)
        train(Course(network, lambda _: {"fit": network.bias.sum()}, Schedule(1), tmp_path / "c"))

    fit(1)
    with pytest.raises(InputError, match="another network's: delete it"):
        fit(2)
    (tmp_path / "c").write_bytes(b"cut short")
    with pytest.raises(InputError, match="c is damaged"):
        fit(1)


def test_a_mirrored_crop_moves_boxes_and_masks_alike():
    mask = np.zeros((100, 200), bool)
    mask[20:60, 40:80] = True
    things = [
        {"label": "chair", "bbox": [40, 20, 40, 40], "segmentation": encode_mask(mask)},
        {"label": "zebra", "bbox": [0, 0, 30, 30]},
        {"label": "cup", "bbox": [150, 0, 30, 30]},
    ]
    annotations = [thing | {"isthing": 1, "iscrowd": 0} for thing in things]
    image = {"width": 200, "height": 100, "complete": ["chair"], "annotations": annotations}
    found = augment.targets(image, np.array([100.0, 0, 0, 100]), 10, 10)
    rows, columns = np.nonzero(found["masks"][0] > 127)
    assert found["boxes"][0].tolist() == [2, 2, 6, 6]
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == (8, 8, 23, 23)
    assert found["crowd"].tolist() == [False, True]


def test_the_teacher_adds_only_what_people_did_not_label():
    boxes = np.array([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 70, 10]], float)
    found = Detections(["cup", "chair", "cup", "cup"], np.array([0.99, 0.99, 0.9, 0.5]), boxes)
    added = additions(found, [{"bbox": [0, 0, 10, 10], "isthing": 1}], {"chair"}, (0.35, 0.8))
    assert [(a["bbox"][0], a["iscrowd"]) for a in added] == [(40, 0), (60, 1)]


def test_a_memory_is_built_from_layouts_and_then_recalled(tmp_path, monkeypatch):
    monkeypatch.setattr(activation, "_STEPS", 20)
    every = room_views.simulated_layouts
    monkeypatch.setattr(room_views, "simulated_layouts", lambda n, *a, **k: every(n // 40, *a, **k))

    def scene(label):
        return {
            "version": 1,
            "nodes": [{"id": 1, "kind": "object", "label": label, "position": [0, 0, 0]}],
        }

    with gzip.open(tmp_path / "layouts.gz", "wt") as file:
        for number in range(20):
            room, label = (("library", "couch"), ("corridor", "fridge"))[number % 2]
            print(
                json.dumps({"scan": f"s{number}_0", "room": room, "scene": scene(label)}), file=file
            )
    build_memory(read_layouts(tmp_path / "layouts.gz")).save(tmp_path / "memory.safetensors")
    context = Context(ContextConfig(memory=str(tmp_path / "memory.safetensors")))
    assert context(parse_scene(scene("refrigerator"))).scene_class.label == "corridor"


@pytest.mark.parametrize("read", [read_layouts, read_references])
def test_a_corrupt_gzip_file_is_refused(tmp_path, read):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"")[:10] + b"\xff" * 20)
    with pytest.raises(InputError, match="is not a file of"):
        read(tmp_path / "a.gz")
