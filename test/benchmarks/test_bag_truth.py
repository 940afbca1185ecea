"""The truth that benchmarks draw from a bag's depth, round what a file lists."""

import json

import numpy as np
import pytest
from bagging import calibration, link, picture, raw, rosbag2
from support import SMALL

from ocl_ros.benchmarks.bag_clip import bag_clip
from ocl_ros.benchmarks.films import BACKGROUND, recorded_film
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """Two frames from 2 m above a plane at a table's height, the second 16 pixels along x."""
    bgr = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    records = [calibration("/camera_info", SECOND, SMALL)]
    for time, pixels in ((SECOND, 0), (2 * SECOND, 16)):
        pose = np.diag([1.0, -1, -1, 1])
        pose[:3, 3] = 2 * pixels / SMALL.fx, 0, 2.71
        records += [
            link(time, "map", "lens", pose),
            picture("/image", time, raw("bgr8", np.roll(bgr, -pixels, 1))),
            picture("/depth", time, raw("32FC1", np.full((120, 160), 2, np.float32))),
        ]
    return rosbag2(tmp_path_factory.mktemp("plane") / "bag", records)


def written(folder, **document):
    (folder / "listed.json").write_text(json.dumps(document))
    return folder / "listed.json"


def test_a_box_is_carried_into_the_other_frames(bag, tmp_path):
    things = written(tmp_path, things=[{"name": "mat", "frame": 0, "box": [60, 40, 100, 80]}])
    (target,) = bag_clip(bag, things, step=1).targets
    assert target.due.all()
    assert target.boxes == pytest.approx(np.array([[60, 40, 100, 80], [44, 40, 84, 80]]), abs=4)


@pytest.mark.parametrize("box", [[1, 2, 3], ["a", 2, 3, 4], [5, 5, 5, 9]])
def test_a_faulty_box_is_refused(bag, tmp_path, box):
    things = written(tmp_path, things=[{"name": "mat", "frame": 0, "box": box}])
    with pytest.raises(InputError, match="does not list things"):
        bag_clip(bag, things, step=1)


def test_a_tables_mask_is_its_top(bag, tmp_path):
    table = {"label": "table", "xy": [0, 0], "size": [1, 0.5]}
    mask = recorded_film(bag, written(tmp_path, objects=[table])).masks[0]
    assert (mask != BACKGROUND).sum() == pytest.approx(1.2 * 0.7 * (SMALL.fx / 2) ** 2, rel=0.05)


@pytest.mark.parametrize(
    "item", [{"label": "table", "xy": [0, 0]}, {"label": "chair", "xy": [0] * 3}]
)
def test_a_faulty_inventory_is_refused(bag, tmp_path, item):
    with pytest.raises(InputError, match="is not an inventory"):
        recorded_film(bag, written(tmp_path, objects=[item]))
