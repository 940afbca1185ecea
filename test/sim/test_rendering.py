import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SMALL

from ocl_ros.camera.recordings import open_recording
from ocl_ros.sim.furniture import BLACK
from ocl_ros.sim.render import Renderer
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.solids import Solid
from ocl_ros.sim.tours import path, tour
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.geometry import pixel_rays, transform
from ocl_ros.values.labels import SEATED_ROOMS
from ocl_ros.values.scene_file import read_scene


@given(st.sampled_from(["box", "cylinder", "ball"]), st.floats(-0.95, 0.95), st.floats(1.05, 3))
def test_rays_meet_solids_where_geometry_says(shape, inside, outside):
    solid = Solid(shape, (0, 0, 0), (2, 2, 2), BLACK)
    ray = np.array([[1], [0], [0]], np.float32)
    front = 1 if shape == "box" else np.sqrt(1 - inside**2)
    assert solid.distances(np.array([-5, inside, 0]), ray) == pytest.approx([5 - front], abs=1e-3)
    assert solid.distances(np.array([-5, outside, 0]), ray) == [np.inf]


@pytest.mark.parametrize("kind", SEATED_ROOMS)
def test_every_pixel_of_a_mask_lies_in_its_true_box(kind):
    room, rng = furnish(kind, 5), np.random.default_rng(0)
    pose = path(room, 1, rng)[0]
    view = Renderer(room, SMALL)(pose)
    points = transform(pose, pixel_rays(SMALL) * view.depth[..., None])
    assert len(np.unique(view.items)) > 3
    for number in np.unique(view.items[view.items > 0]):
        assert room.items[number - 1].box.outside(points[view.items == number]).max() < 1e-3


def test_the_bag_holds_what_was_rendered_with_a_sensors_faults(tour_bag):
    room = furnish("boardroom", 3)
    shot = next(tour(room, frames=45, seed=3))
    with open_recording(tour_bag, CameraConfig()) as recording:
        frame = next(iter(recording))()
    assert frame.pose == pytest.approx(shot.pose)
    np.testing.assert_allclose(frame.depth, shot.depth, rtol=0, atol=0.001)
    assert 0.005 < (frame.depth == 0).mean() < 0.4
    assert 0.002 < np.median(np.abs(frame.depth - shot.truth.depth)) < 0.05
    assert np.array_equal(cv2.imread(str(tour_bag / "masks/00000.png"), -1), shot.truth.items)
    assert len(read_scene(tour_bag / "truth.json").of_kind("object")) == len(room.items)
