"""Objects taught to the real network."""

from collections import Counter
from functools import partial

import cv2
import numpy as np
import pytest
from sparing import printed
from support import ocl

from ocl_ros.camera.recordings import open_recording
from ocl_ros.perception import learning
from ocl_ros.perception.stage import Perception
from ocl_ros.pipeline import Pipeline
from ocl_ros.values.boxes import box_ious
from ocl_ros.values.configs import METHODS, CameraConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame
from ocl_ros.values.scene_file import read_scene

pytestmark = pytest.mark.usefixtures("model")
FRAME, CONTROLLER = 102, (221, 265, 320, 347)


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def kitchen(data):
    with open_recording(data / "bags/kitchen", CameraConfig()) as recording:
        return list(recording)


def labels(scene):
    return Counter(node.label for node in scene.of_kind("object") if node.label != "unknown")


def taught_slots(perception, bgr):
    perception.reset()
    return [slot for slot in perception(Frame(bgr, 0, "lens")).slots.slots if slot.taught]


def test_the_controller_is_taught_from_one_frame_and_mapped_once_on_the_table(kitchen):
    pipeline = Pipeline()
    pipeline.teach("Game controller", kitchen[FRAME]().bgr, CONTROLLER)
    results = pipeline.run(kitchen[::2])  # from end to end, at half the cost
    assert not any(isinstance(result, InputError) for result in results)
    scene = pipeline.scene()
    (controller,) = [node for node in scene.nodes if node.label == "game_controller"]
    names = {node.id: node.label for node in scene.nodes}
    resting = [[names[n] for n in edge.ids] for edge in scene.edges if edge.name == "on"]
    assert ["game_controller", "table"] in resting
    assert max(controller.extent.size) < 0.3
    assert labels(scene) >= Counter(chair=5, table=1, cup=2)
    assert pipeline.ask("how many game controllers are on the table?").text.startswith("1\n")
    assert "table" in pipeline.ask("where is the game controller?").text

    pipeline.forget("game controller")
    after = {node.id: node.label for node in pipeline.scene().nodes}
    assert "game_controller" not in after.values()
    assert all(after[n.id] == n.label for n in scene.of_kind("object") if n is not controller)


def test_it_is_known_after_a_restart_with_any_preset_or_method(kitchen):
    bgr, later = kitchen[FRAME]().bgr, kitchen[FRAME - 10]().bgr
    teacher = Perception(PerceptionConfig())
    teacher.teach("pad", bgr, CONTROLLER)
    (first,) = taught_slots(teacher, later)
    for config in (PerceptionConfig(preset="fast"), PerceptionConfig(preset="accurate")):
        (slot,) = taught_slots(Perception(config, teacher.runtime), later)
        assert box_ious(np.array([slot.box]), np.array([first.box])) > 0.4
    teacher.teach("lunch box", bgr, (96, 165, 282, 285))
    for method in METHODS:
        found = taught_slots(Perception(PerceptionConfig(teaching=method), teacher.runtime), bgr)
        assert "lunch_box" in [slot.label for slot in found]


def test_other_slots_stay_as_they_were_and_a_broken_example_is_named(kitchen):
    perception, frame = Perception(PerceptionConfig()), kitchen[FRAME - 10]()
    before = {slot.box: slot.raw for slot in perception(frame).slots.slots}
    perception.teach("pad", kitchen[FRAME]().bgr, CONTROLLER)
    (perception.learner.store.folder / "pad/junk.png").write_text("no")
    perception.reset()
    after = perception(frame).slots.slots
    assert [slot.taught for slot in after].count("pad") == 1
    assert before.items() <= {slot.box: slot.raw for slot in after}.items()
    assert "junk.png is not a readable example" in perception.learner.faults[0]


def test_a_folder_that_is_far_too_full_is_named_until_it_is_cleared(monkeypatch):
    monkeypatch.setattr(learning, "MOST_EXAMPLES", 1)
    learner = learning.Learner(None, "parts")
    (folder := learner.store.folder / "heap").mkdir(parents=True)
    for name in "abc":
        (folder / f"{name}.png").touch()
    learner.refresh()
    assert "far more than 1" in learner.faults[0]
    learner.store.forget("heap")
    learner.refresh()
    assert learner.faults == []


def test_a_bad_box_is_refused_and_a_blank_picture_is_not():
    perception, bgr = Perception(PerceptionConfig()), np.full((40, 60, 3), 90, np.uint8)
    teach = partial(perception.teach, "thing", bgr)
    for box, cause in (
        ((30, 5, 10, 30), "X0 below X1"),
        ((0, 0, np.nan, 9), "X0 below X1"),
        ((50, 0, 500, 30), "mostly outside the picture, which is 60x40"),
        ((5, 5, 9, 30), "8 pixels wide"),
    ):
        with pytest.raises(InputError, match=cause):
            teach(box)
    assert not perception.learner.store.files()
    assert "1 example" in teach((0, 0, 60, 40))
    assert len(taught_slots(perception, bgr)) <= 1


def test_the_commands_teach_a_main_object_and_list_and_forget_it(kitchen, tmp_path):
    cv2.imwrite("close.png", kitchen[FRAME]().bgr[230:390, 170:380])
    cv2.imwrite("room.png", kitchen[FRAME - 10]().bgr)
    assert "red_pad has 1 example" in ocl("teach", "Red pad", "close.png").stdout
    assert printed("taught") == "red_pad: 1 example\n"
    assert ocl("photos", "room.png").returncode == 0
    assert labels(read_scene(tmp_path / "out/room.json"))["red_pad"] == 1
    answer = printed("ask", "out/room.json", "how many red pads are there?")
    assert answer.startswith("1\nred pad")
    assert "forgotten" in printed("forget", "red pad")
    assert ocl("forget", "red pad").stderr == "ocl: nothing has been taught as red_pad\n"
