import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from support import ocl

from ocl_ros.benchmarks.maps import Tally
from ocl_ros.camera.recordings import open_recording
from ocl_ros.camera.topics import COMPRESSED
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.scene_file import read_scene
from ocl_ros.wire.bag_writer import BagWriter
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.sensors import jpeg_fields

pytestmark = pytest.mark.usefixtures("model")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def pictures(tour_bag):
    with open_recording(tour_bag, CameraConfig()) as recording:
        return [source().bgr for source in list(recording)[:6]]


def score(data, *arguments):
    command = [sys.executable, data.parent / "tools/score.py", *arguments]
    return json.loads(subprocess.check_output(command))


def test_the_demo_maps_its_room_and_classify_names_it(tmp_path):
    assert ocl("demo").stdout.startswith("boardroom")
    truth, tally = read_scene(tmp_path / "out/demo_bag/truth.json"), Tally()
    tally.add(read_scene(tmp_path / "out/scene.json"), truth, {node.id for node in truth.nodes})
    assert tally.figures()["F1, %"] >= 90
    summary = json.loads((tmp_path / "out/run.json").read_text())
    assert (summary["frames"], summary["skipped"]) == (60, 0)
    page = (tmp_path / "out/report.html").read_text()
    assert page.count('src="data:image/jpeg') == page.count("src=") >= 6
    assert json.loads(ocl("classify", "out/scene.json").stdout)["room"] == "boardroom"


def test_the_real_kitchen_is_mapped(data, tmp_path):
    assert ocl("run", data / "bags/kitchen", "--out", "a").returncode == 0
    result = score(data, "inventory", data / "bags/kitchen.inventory.json", "a/scene.json")
    assert (result["matched"], result["room_ok"]) == (6, True)
    assert result["extra"] <= 1
    assert result["worst_heading_deg"] <= 30
    scene = read_scene(tmp_path / "a/scene.json")
    labels = {node.id: node.label for node in scene.nodes}
    resting = [[labels[n] for n in edge.ids] for edge in scene.edges if edge.name == "on"]
    assert resting.count(["cup", "table"]) >= 2


def test_real_photos_keep_their_accuracy(data):
    assert ocl("photos", data / "photos/voc/dev", "--min-score", 0.05).returncode == 0
    assert score(data, "photos", data / "photos/voc/dev.json", "out")["ap50"] >= 70


@pytest.mark.parametrize(
    ("bag", "frames", "lack"),
    [
        ("aruco_images.bag", 1, "no TF from raspicam"),
        ("compressed.bag", 1, "--color-topic can choose /spot/camera/frontleft"),
        ("compressedDepth.bag", 0, "no colour images; there are only /spot/depth"),
        ("images.bag", 3, "no calibration for /image"),
        ("single_depth_color_640x480.bag", 1, "stamped within 50 ms"),
        ("tiny.bag", 4, "there is no CameraInfo topic at all"),
        ("tiny.mcap", 4, "there is no CameraInfo topic at all"),
    ],
)
def test_other_projects_bags_run_or_say_what_they_lack(data, bag, frames, lack):
    result = ocl("run", data / "bags/third-party" / bag)
    assert result.returncode == (0 if frames else 1)
    assert f"{frames} frames at" in result.stdout or len(result.stderr.splitlines()) == 1
    assert lack in result.stderr


def test_a_broken_frame_is_skipped_and_a_name_stays_text(pictures, tmp_path):
    with BagWriter(tmp_path / "<b>bag") as bag:
        for index, picture in enumerate(pictures):
            fields = jpeg_fields(header_fields(index + 1, "lens"), picture)
            bag.write(
                "/image", COMPRESSED, index + 1, fields | ({"data": [1, 2]} if index == 2 else {})
            )
    assert "broken" in ocl("run", "<b>bag").stderr
    summary = json.loads((tmp_path / "out/run.json").read_text())
    assert (summary["frames"], summary["skipped"]) == (5, 1)
    assert "<b>bag" not in (tmp_path / "out/report.html").read_text()


def test_a_video_gives_objects_and_a_room(pictures, tmp_path):
    video = cv2.VideoWriter("a.avi", cv2.VideoWriter_fourcc(*"MJPG"), 8, (640, 480))
    for picture in pictures:
        video.write(picture)
    video.release()
    assert "chair" in ocl("run", "a.avi").stdout
    assert read_scene(tmp_path / "out/scene.json").of_kind("room")[0].label != "unknown"


def test_photos_saved_in_other_ways_give_the_same_slots(pictures, tmp_path):
    (tmp_path / "in").mkdir()
    cv2.imwrite("in/plain.png", pictures[0])
    cv2.imwrite("in/deep.png", pictures[0].astype(np.uint16) * 257)
    cv2.imwrite("alpha.png", cv2.cvtColor(pictures[0], cv2.COLOR_BGR2BGRA))
    shutil.move("alpha.png", "in/café 1.PNG")
    (tmp_path / "in/broken.jpg").write_text("no")
    result = ocl("photos", "in")
    assert (result.returncode, result.stderr) == (1, "ocl: in/broken.jpg is not a readable photo\n")
    plain, *others = (read_scene(tmp_path / f"out/{n}.json") for n in ("plain", "deep", "café 1"))
    assert others == [plain] * 2
    ids = cv2.imread("out/plain.png", cv2.IMREAD_UNCHANGED)
    assert ids.shape == (480, 640)
    assert 3 < len(set(np.unique(ids))) <= len({0, *(n.slot for n in plain.of_kind("object"))})
    assert "would overwrite" in ocl("photos", "in/plain.png", "--out", "in").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "missing"], "missing does not exist"),
        (["run", "junk.mcap"], "cannot read junk.mcap"),
        (["run", "junk.bag"], "cannot read junk.bag"),
        (["run", "."], "several bags"),
        (["run", "junk.bag", "--preset", "quick"], "takes fast, default, accurate"),
        (["classify", "junk.bag"], "junk.bag is not JSON"),
        (["classify", "missing"], "missing: No such file"),
        (["photos", "."], "holds no photos"),
        (["fetch", "--model", "junk.bag"], "not a readable safetensors"),
        (["sim", "attic", "--out", "x"], "choose from boardroom"),
        (["up", "speed:=2"], "'speed:=2' is not"),
        (["up", "nodes:=graph"], "takes any of perception,scene_graph,context"),
        (["run", "junk.mp4"], "not a readable video"),
        (["play", "missing"], "missing does not exist"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, arguments, cause):
    for name in ("junk.mcap", "junk.bag", "junk.mp4"):
        (tmp_path / name).write_text("not what it seems")
    result = ocl(*arguments)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr
