"""Models that learned without labels, from their masks to the graph."""

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from support import SMALL

from ocl_ros.networks.feature_slots import FeatureSlots
from ocl_ros.networks.slot_models.files import build_model, save_model
from ocl_ros.perception.grouping import Reduction
from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.perception.unlabelled import Backdrop, slots_of
from ocl_ros.pipeline import Pipeline
from ocl_ros.sim.render import Renderer
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import path
from ocl_ros.values.configs import PerceptionConfig
from ocl_ros.values.errors import ModelError
from ocl_ros.values.frame import Frame
from ocl_ros.values.slot_models import SlotModelConfig

COLOURS = np.array([[0.2, 0.2, 0.2], [1, 0, 0], [0, 0, 1]])


def one_hot(ids):
    return (ids == np.arange(ids.max() + 1)[:, None, None]).astype(np.float32)


class Squares:
    """A model with a background, a mask in two pieces and a speck, and a mask in one."""

    device, batch = "cpu", 1

    def __init__(self):
        self.ids = np.zeros((48, 48), int)
        self.ids[6:14, 6:14] = self.ids[30:42, 6:18] = self.ids[24, 24] = 1
        self.ids[0:20, 30:46] = 2

    def encode(self, pictures, grid):
        return [grid]

    def predict(self, grid, hints):
        objects = np.broadcast_to(COLOURS[:, None, None], (3, 48, 48, 3))
        return slots_of(one_hot(self.ids), np.eye(3, 8, dtype=np.float32) * 5, grid, objects)


@pytest.fixture
def weights(tmp_path):
    save_model(build_model(SlotModelConfig(width=8, hidden=8)), tmp_path / "own.safetensors")
    return str(tmp_path / "own.safetensors")


def test_pieces_become_slots_each_with_its_tile_and_the_background_does_not(weights):
    model = Squares()
    bgr = cv2.resize((255 * COLOURS[model.ids]).astype(np.uint8), (96, 96), interpolation=0)
    pipeline = Pipeline(PerceptionConfig(model=weights, teaching="none"), runtime=model)
    sight = pipeline.step(Frame(bgr))
    slots = sight.slots.slots
    boxes = [(12, 60, 36, 84), (12, 12, 28, 28), (60, 0, 92, 40)]  # the one at the border is last
    np.testing.assert_allclose([slot.box for slot in slots], boxes, atol=1.5)
    assert [slot.latent.tolist().index(1) for slot in slots] == [1, 1, 2]
    assert [node.label for node in pipeline.scene().of_kind("object")] == ["unknown"] * 3
    assert sight.slot_image()[[70, 20, 20, 90], [20, 20, 70, 90]].tolist() == [1, 2, 3, 0]

    assert (sight.reconstruction.picture() == bgr[::2, ::2]).all()
    tiles = np.hsplit(sight.reconstruction.tiles(), 4)
    for tile, source in zip(tiles, (0, 1, 1, 2), strict=True):
        assert (tile.any(2) == (model.ids == source)).all()


def test_with_no_least_score_the_background_is_a_slot_and_the_spares_are_not(weights):
    config = PerceptionConfig(model=weights, min_score=0, teaching="none")
    sight = Pipeline(config, runtime=Squares()).step(Frame(np.zeros((96, 96, 3), np.uint8)))
    assert len(sight.slots.slots) == 4
    assert sight.slots.slots[-1].score == pytest.approx(0.01)


@pytest.mark.parametrize("posed", [True, False])
def test_with_depth_scraps_of_floor_and_wall_are_background(posed):
    room = furnish("lounge", 1)
    pose = next(iter(path(room, 8, np.random.default_rng(0))))
    view = Renderer(room, SMALL)(pose)
    rows, columns = np.indices(view.items.shape) // 20
    ids = np.where(view.items > 0, 0, 1 + rows * 8 + columns)  # the furniture is the first mask
    found = slots_of(one_hot(ids), np.eye(ids.max() + 1, dtype=np.float32), (30, 40))
    frame = Frame(view.bgr, 0, "lens", SMALL, view.depth, *(("map", pose) if posed else ()))
    before, after = found.scores[:, 0], Backdrop()(found, frame).scores[:, 0]
    furniture = found.latents[:, 0] == 1
    assert (before[~furniture] > 0.3).sum() > 20
    assert (after[~furniture] > 0.3).sum() <= 3
    assert after[furniture].max() == before[furniture].max() > 0.3


def test_like_patches_seed_one_slot_and_the_slots_learn_to_reconstruct_them():
    rng, ids = np.random.default_rng(0), np.zeros((9, 12), int)
    ids[1:4, 1:6], ids[5:8, 6:10] = 1, 2
    kinds = rng.normal(size=(200, 1152))
    reduce = Reduction.fit(kinds)
    tokens, groups = reduce((kinds[ids] + 0.3 * rng.normal(size=(9, 12, 1152))).astype("f"))
    assert (groups[..., 0] == ids + 1).all()
    assert tokens.var() == pytest.approx(1, abs=0.1)

    torch.manual_seed(0)
    model, inputs = FeatureSlots(), [torch.from_numpy(each)[None] for each in (tokens, groups)]
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)

    for _ in range(25):
        optimiser.zero_grad()
        sum(model.losses(*inputs).values()).backward()
        optimiser.step()
    masks, _ = model(*inputs)
    assert model.losses(*inputs)["reconstruction"] < 0.5
    torch.testing.assert_close(masks[0, :3].sum(0), torch.ones(9, 12))  # the others have no seed


def test_a_file_from_a_later_version_is_refused(tmp_path):
    save_file({}, tmp_path / "new.safetensors", {"kind": "feature_slots", "version": "99"})
    with pytest.raises(ModelError, match="upgrade"):
        ModelFiles.of(str(tmp_path / "new.safetensors"))
