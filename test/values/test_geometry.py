import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance
from scipy.spatial.transform import Rotation

from ocl_ros.values.frame import SECOND, DataClock
from ocl_ros.values.geometry import Box, Intrinsics, inverse, make_pose, transform, wrap

metres, angles = st.floats(-20, 20), st.floats(-7, 7)
points = st.tuples(metres, metres, metres)
boxes = st.builds(Box, points, st.tuples(*[st.floats(0.01, 8)] * 3), angles)


@given(points, st.tuples(angles, angles, angles), points)
def test_a_pose_is_undone_by_its_inverse(shift, spin, point):
    pose = make_pose(np.array(shift), Rotation.from_rotvec(spin).as_quat())
    assert transform(inverse(pose), transform(pose, np.array(point))) == pytest.approx(
        point, abs=1e-9
    )


@given(angles)
def test_wrapping_keeps_the_direction(angle):
    assert abs(wrap(angle)) <= math.pi
    assert np.exp(1j * wrap(angle)) == pytest.approx(np.exp(1j * angle))


@given(boxes)
def test_a_box_is_the_box_around_its_corners(box):
    again = Box.around(box.corners(), box.yaw)
    assert (*again.centre, *again.size) == pytest.approx((*box.centre, *box.size), abs=1e-9)
    assert box.outside(box.corners()) == pytest.approx(0, abs=1e-9)


@given(boxes, boxes)
def test_the_gap_is_symmetric_and_never_overstated(first, second):
    gap = first.gap_at_least(second)
    assert gap == pytest.approx(second.gap_at_least(first))
    assert gap <= distance.cdist(first.corners(), second.corners()).min() + 1e-9


def test_the_gap_between_aligned_boxes_is_exact():
    assert Box((0, 0, 0), (1, 1, 1)).gap_at_least(
        Box((2, 0, 0), (3, 1, 1), math.pi / 2)
    ) == pytest.approx(1)


@pytest.mark.parametrize(
    ("lens", "fisheye"), [((), False), ((-0.1, 0.02, 0.001, 0, 0), False), ((0.05, 0, 0, 0), True)]
)
@given(st.floats(0, 639), st.floats(0, 479), st.floats(0.2, 20))
def test_projection_undoes_unprojection(lens, fisheye, x, y, depth):
    camera = Intrinsics(640, 480, 500, 510, 320, 240, lens, fisheye)
    point = camera.unproject(np.array([[x, y]])) * depth
    assert camera.project(point)[0] == pytest.approx((x, y), abs=0.1)


def test_resizing_keeps_the_edges_of_the_picture():
    camera = Intrinsics(640, 480, 500, 500, 300, 250)
    corner = camera.unproject(np.array([[639.5, -0.5]]))
    assert camera.resized(80, 60).project(corner)[0] == pytest.approx((79.5, -0.5))


def test_the_clock_runs_on_through_a_loop_and_ignores_a_late_stamp():
    clock = DataClock()
    times = [clock.advance(round(s * SECOND)) for s in (100, 101, 100.8, 102, 130, 100, 101)]
    assert times == [0, 1, 1, 2, 30, 30, 31]
