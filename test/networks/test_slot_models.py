import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from ocl_ros.networks.export import export
from ocl_ros.networks.slot_models.files import build_model, load_model, save_model
from ocl_ros.perception.onnx_runtime import open_session
from ocl_ros.values.configs import ARCHITECTURES
from ocl_ros.values.errors import InputError, ModelError
from ocl_ros.values.slot_models import SlotModelConfig

TINY = SlotModelConfig(
    size=19,
    slots=3,
    width=8,
    hidden=8,
    latent=4,
    backgrounds=2,
    starts=2,
    iterations=2,
    unrolled=2,
    merging=1,
)
IMAGES = torch.from_numpy(np.random.default_rng(0).integers(256, size=(2, 19, 19, 3), dtype="u1"))


@pytest.fixture(params=ARCHITECTURES)
def slot_model(request):
    return build_model(replace(TINY, architecture=request.param), seed=1).eval()


def test_the_masks_share_out_each_pixel_whatever_else_is_in_the_batch(slot_model):
    masks, objects, latents = slot_model(IMAGES)
    assert (masks.shape, objects.shape) == ((2, 3, 19, 19), (2, 3, 19, 19, 3))
    assert latents.shape[:2] == (2, 3)
    assert masks.min() >= 0 <= objects.min() <= objects.max() <= 1
    torch.testing.assert_close(masks.sum(1), torch.ones(2, 19, 19))
    torch.testing.assert_close(slot_model(IMAGES[1:]).masks, masks[1:])


@pytest.mark.parametrize("bf16", [False, True])
def test_the_loss_reaches_every_weight(slot_model, bf16):
    with torch.autocast("cpu", torch.bfloat16, bf16):
        losses = slot_model.train().losses(IMAGES, torch.tensor(0.5))
    sum(losses.values()).backward()
    for name, weights in slot_model.named_parameters():
        assert weights.grad.isfinite().all(), name


def test_a_saved_and_exported_model_answers_as_before(slot_model, tmp_path):
    save_model(slot_model, tmp_path / "model.safetensors")
    loaded = load_model(tmp_path / "model.safetensors")
    assert loaded.config == slot_model.config
    export(loaded, {"image": IMAGES[:1]}, tmp_path / "model.onnx", int8=False)
    answers = open_session(tmp_path / "model.onnx", 1).run(None, {"image": IMAGES[1:].numpy()})
    for answer, expected in zip(answers, slot_model(IMAGES[1:]), strict=True):
        np.testing.assert_allclose(answer, expected.detach(), atol=5e-3)


@pytest.mark.parametrize(
    ("header", "complaint"),
    [
        ({"kind": "head"}, "not an ocl_ros slots file"),
        ({"version": "2"}, "upgrade"),
        ({"config": "{"}, "not a readable"),
        ({"config": json.dumps({"size": 10**6})}, "size is 1000000"),
        ({"config": json.dumps({"slots": 2.5})}, "slots is 2.5"),
        ({"config": json.dumps({"architecture": "monet"})}, "does not hold the weights"),
    ],
)
def test_a_wrong_header_is_named(header, complaint, tmp_path):
    path = tmp_path / "model.safetensors"
    save_model(build_model(TINY), path)
    save_file(load_file(path), tmp_path / "other.safetensors", TINY.metadata() | header)
    with pytest.raises(ModelError, match=complaint):
        load_model(tmp_path / "other.safetensors")


def test_more_starts_never_reconstruct_worse():
    def errors(starts):
        made = build_model(replace(TINY, starts=starts, merging=0)).eval()(IMAGES).reconstruction()
        return (made - IMAGES / 255).square().mean((1, 2, 3))

    assert (errors(4) <= errors(1)).all()
    assert (errors(4) < errors(1)).any()


def test_the_backgrounds_must_leave_a_slot():
    with pytest.raises(InputError, match="leave none"):
        SlotModelConfig("space", slots=3, backgrounds=3)
