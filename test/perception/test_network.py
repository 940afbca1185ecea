"""The real, shipped model."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from ocl_ros.camera.recordings import open_recording
from ocl_ros.networks.backbone import WIDTH, Backbone, standardise
from ocl_ros.networks.head import Head, whole_picture
from ocl_ros.perception import runtimes
from ocl_ros.perception.model_files import BACKBONE, ModelFiles, backbone_weights
from ocl_ros.perception.stage import Perception
from ocl_ros.perception.torch_runtime import TorchRuntime
from ocl_ros.pipeline import Pipeline
from ocl_ros.sim import furniture
from ocl_ros.sim.render import Renderer
from ocl_ros.sim.rooms import Item, Room, furnish
from ocl_ros.sim.tours import CAMERA, look, photograph
from ocl_ros.values.boxes import box_ious
from ocl_ros.values.configs import PRESETS, CameraConfig, PerceptionConfig
from ocl_ros.values.errors import ModelError
from ocl_ros.values.frame import Frame
from ocl_ros.values.weights import SHIPPED_HEAD, ModelCard

pytestmark = pytest.mark.usefixtures("model")


@pytest.fixture(scope="module")
def frames(tour_bag):
    with open_recording(tour_bag, CameraConfig()) as recording:
        return [source() for source in recording]


def test_our_backbone_is_the_published_one(frames):
    from transformers import AutoModel

    picture = torch.from_numpy(frames[0].bgr[:448, :630].copy())[None]
    with torch.no_grad():
        theirs = AutoModel.from_pretrained(BACKBONE)(
            standardise(picture).permute(0, 3, 1, 2), output_hidden_states=True
        )
        ours = Backbone.load(backbone_weights())(picture)[0].flatten(0, 2)[:, -WIDTH:]
    published = torch.nn.functional.layer_norm(theirs.hidden_states[-1][0, 1:], (WIDTH,))
    assert torch.cosine_similarity(ours, published).mean() > 0.995


@pytest.mark.parametrize("half", [False, True], ids=["fp32", "fp16"])
def test_the_gpu_code_on_cpu_tensors_agrees_with_onnx(model, frames, half):
    config = PerceptionConfig(device="cpu")
    onnx = Perception(config)(frames[0])
    torch_sight = Perception(config, TorchRuntime(model, "cpu", half=half))(frames[0])
    sure = [slot for slot in onnx.slots.slots if slot.score > 0.7]
    others = torch_sight.slots.slots
    overlaps = box_ious(np.array([s.box for s in sure]), np.array([s.box for s in others]))
    assert len(sure) >= 5
    assert overlaps.max(1).min() > 0.6  # int8 arithmetic can tip one box, as on older libraries
    assert np.median(overlaps.max(1)) > 0.9
    twins = [others[n] for n in overlaps.argmax(1)]
    assert [twin.label for twin in twins] == [slot.label for slot in sure]
    gaps = np.abs([twin.score - slot.score for slot, twin in zip(sure, twins, strict=True)])
    assert np.median(gaps) < 0.03
    assert gaps.max() < 0.3
    assert ((onnx.slot_image() > 0) == (torch_sight.slot_image() > 0)).mean() > 0.95


def test_batches_give_what_single_frames_give(model, frames):
    scores = []
    for batch in (1, 2):
        runtime = TorchRuntime(model, "cpu", half=False)
        runtime.batch = batch
        sights = Pipeline(PerceptionConfig(preset="fast"), runtime=runtime).run(
            lambda f=f: f for f in frames[:3]
        )
        scores.append([slot.score for sight in sights for slot in sight.slots.slots])
    assert len(scores[0]) > 10
    assert scores[1] == pytest.approx(scores[0], abs=1e-3)


def test_running_ahead_gives_what_stepping_gives(frames):
    stepped, streamed = Pipeline(), Pipeline()
    for frame in frames[:12]:
        stepped.step(frame)
    list(streamed.run(lambda f=f: f for f in frames[:12]))
    assert stepped.scene().of_kind("object")
    assert stepped.scene().nodes == streamed.scene().nodes


def test_ten_chairs_in_a_row_are_ten_slots():
    rng, shell = np.random.default_rng(0), furnish("cafe", 2)
    chair = furniture.chair(rng)
    items = tuple(Item.placed("chair", chair, (-2.5, (n - 4.5) * 0.56, 0), 0) for n in range(10))
    room = Room("theater", shell.half, shell.shell, items, shell.lamps, shell.light)
    view = Renderer(room, CAMERA)(look(np.array([2.7, 0, 1.4]), np.array([-2.5, 0, 0.5])))
    sight = Perception(PerceptionConfig())(Frame(photograph(view, rng)))
    owners = [np.bincount(sight.slot_image()[view.items == n]).argmax() for n in range(1, 11)]
    assert sorted(owners) == [slot.id for slot in sight.slots.slots if slot.label == "chair"]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("shape", [(2, 2), (1, 900), (720, 405), (2160, 3840)])
def test_a_blank_picture_of_any_size_has_no_slots(preset, shape):
    sight = Perception(PerceptionConfig(preset=preset))(Frame(np.full((*shape, 3), 200, np.uint8)))
    assert sight.slots.slots == ()
    assert sight.slot_image().shape == shape


def test_the_cpu_path_never_imports_torch():
    code = "import sys, ocl_ros.pipeline as p; p.Pipeline(p.PerceptionConfig('cpu'))"
    code += "; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_an_empty_cache_names_the_cure(monkeypatch, tmp_path):
    monkeypatch.setenv("OCL_CACHE", str(tmp_path))
    with pytest.raises(ModelError, match="run `ocl fetch`"):
        Perception(PerceptionConfig())


def test_other_files_are_not_taken_for_a_head():
    with pytest.raises(ModelError, match="not an ocl_ros head"):
        ModelFiles.of(str(backbone_weights()))


@pytest.mark.parametrize(
    ("build", "cure"), [(None, "install a CUDA build"), ("13.0", "update the NVIDIA driver")]
)
def test_a_gpu_that_torch_cannot_use_is_explained(monkeypatch, build, cure):
    monkeypatch.setattr(runtimes, "_GPU_FILES", (__file__,))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", build)
    device, note = runtimes.choose_device("auto")
    assert device == "cpu"
    assert cure in note
    with pytest.raises(ModelError, match=cure):
        runtimes.choose_device("cuda")


def test_a_head_of_version_1_keeps_its_look(tmp_path):
    weights = load_file(SHIPPED_HEAD)
    weights["room.weight"] = weights["room.weight"][:, :384].contiguous()
    save_file(weights, tmp_path / "old", ModelCard.read(SHIPPED_HEAD).metadata() | {"version": "1"})
    head, summary = Head.load(tmp_path / "old"), torch.randn(1, 384)
    wanted = summary @ weights["room.weight"].T.float() + weights["room.bias"]
    torch.testing.assert_close(
        head.room(whole_picture(torch.randn(1, 2, 2, 1152), summary)), wanted
    )
