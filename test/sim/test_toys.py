import numpy as np
import pytest

from ocl_ros.sim.toys.flat import PIECES
from ocl_ros.sim.toys.sets import TOY_SETS

COUNTS = {
    "tetrominoes": {3},
    "multi_dsprites": {2, 3, 4, 5},
    "objects_room": {1, 2, 3},
    "clevr": {3, 4, 5, 6},
}


@pytest.mark.parametrize("name", TOY_SETS)
def test_a_scene_depends_on_its_split_and_number_alone(name):
    own = TOY_SETS[name]
    scenes = own.scenes("test", range(25))
    assert {len(scene.toys) for scene in scenes} == COUNTS[name]
    assert all(scene.ids.max() <= len(scene.toys) < own.parts for scene in scenes)
    assert (scenes[0].image.shape, scenes[0].image.dtype) == ((own.size, own.size, 3), np.uint8)
    np.testing.assert_array_equal(own.scenes("test", [7])[0].image, scenes[7].image)
    trained = {scene.image.tobytes() for scene in own.scenes("train", range(25))}
    assert not trained & {scene.image.tobytes() for scene in scenes}


def test_a_tetromino_shows_whole_in_its_shape_and_colour():
    assert len(PIECES) == 19
    for scene in TOY_SETS["tetrominoes"].scenes("test", range(20)):
        np.testing.assert_array_equal(scene.image.any(-1), scene.ids > 0)
        for number, toy in enumerate(scene.toys, 1):
            places = np.argwhere(scene.ids == number)
            (top, left), (bottom, right) = places.min(0), places.max(0) + 1
            blocks = scene.ids[top:bottom:5, left:right:5] == number
            np.testing.assert_array_equal(blocks, PIECES[toy.shape])
            np.testing.assert_array_equal(scene.image[scene.ids == number].max(0) / 255, toy.rgb)
            assert len(places) == 100


def test_a_sprite_has_its_colour_just_where_its_mask_is():
    for scene in TOY_SETS["multi_dsprites"].scenes("test", range(20)):
        for number, toy in enumerate(scene.toys, 1):
            coloured = (scene.image == np.round(255 * np.array(toy.rgb))).all(-1)
            np.testing.assert_array_equal(coloured, scene.ids == number)


@pytest.mark.parametrize("name", ["objects_room", "clevr"])
def test_a_matt_solid_keeps_its_hue_under_the_lamps(name):
    for scene in TOY_SETS[name].scenes("test", range(10)):
        for number, toy in enumerate(scene.toys, 1):
            pixels = scene.image[scene.ids == number].astype(float)
            cosines = pixels @ toy.rgb / np.linalg.norm(pixels, axis=1) / np.linalg.norm(toy.rgb)
            assert toy.shiny or (cosines > 0.99).all()


def test_only_shiny_things_glint_and_none_of_clevrs_is_hidden():
    paleness = {True: [], False: []}
    for scene in TOY_SETS["clevr"].scenes("test", range(20)):
        assert len(np.unique(scene.ids)) == len(scene.toys) + 1
        for number, toy in enumerate(scene.toys, 1):
            palest = scene.image[scene.ids == number].min(1).max()
            paleness[toy.shiny].append(palest / 255 - min(toy.rgb))
    assert max(paleness[False]) < 0.2 < max(paleness[True])
