import cv2
import numpy as np
import pytest

from ocl_ros.perception.lifting import nearest_surface
from ocl_ros.perception.masks import sharpen
from ocl_ros.perception.tracking import Tracker


@pytest.mark.parametrize("edge", [37, 43])
@pytest.mark.parametrize("cue", ["colour", "depth"])
def test_a_doubtful_border_moves_onto_the_real_edge(edge, cue):
    logits = np.tile(np.array([4, 4, 4, 1.2, 0.4, -0.4, -1.2, -4, -4, -4], np.float32), (6, 1))
    bgr, depth = np.full((48, 80, 3), 90, np.uint8), np.full((48, 80), 3, np.float32)
    if cue == "colour":
        bgr[:, :edge] = (90, 20, 200)
    else:
        depth[:, :edge] = 2.5
    ids = sharpen((logits > 0).view(np.uint8), np.abs(logits), bgr, depth)
    assert np.abs(ids.sum(1).astype(int) - edge).max() <= 1


def test_the_wall_behind_the_slats_is_left_out_even_when_it_is_most_of_the_mask():
    ranges = np.concatenate([np.linspace(3.4, 3.5, 120), np.linspace(2, 2.3, 80), [0.6, 0.61]])
    assert sorted(nearest_surface(ranges, 0.2)) == list(range(120, 200))


def test_tracks_hold_while_the_picture_jumps_by_more_than_their_spacing():
    scenery = cv2.resize(
        np.random.default_rng(0).integers(0, 255, (20, 40, 3), np.uint8), (320, 120)
    )
    tracker, latents, named = Tracker(), np.ones((3, 1)), []
    for shift in (0, 16, 32):
        boxes = np.array([(x - shift, 40, x - shift + 18, 80) for x in (80, 100, 120)]) / (
            160,
            120,
            160,
            120,
        )
        tracker.follow(scenery[:, shift : shift + 160])
        named.append(
            tracker.keep(tracker.match(boxes, latents, np.ones(3)), boxes, latents).tolist()
        )
    assert named == [[1, 2, 3]] * 3
