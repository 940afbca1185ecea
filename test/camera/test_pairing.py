import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import compressed, image, info, tf

from ocl_ros.camera.pairing import PATIENCE, Pairing
from ocl_ros.camera.topics import CameraTopics, choose_topics
from ocl_ros.camera.transforms import Transforms
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import make_pose

MS = SECOND // 1000


def turned(yaw, x=0.0):
    return make_pose(np.array([x, 0, 0]), Rotation.from_euler("z", yaw).as_quat())


def depth(millimetres=1, **more):
    return image("16UC1", 1, 1, millimetres.to_bytes(2, "little"), **more)


def paired(depth_topic=""):
    transforms = Transforms()
    pairing = Pairing(CameraTopics("/c", depth_topic, "/i"), transforms, "")
    pairing.add("/i", info(), 0)
    return pairing, transforms


def test_an_image_waits_for_the_transform_at_its_own_stamp():
    pairing, transforms = paired()
    transforms.add(tf(0, "/base", "/lens", turned(0, x=1)), static=True)
    transforms.add(tf(1000 * MS, "odom", "base", turned(0)), static=False)
    pairing.add("/c", image(stamp=1050 * MS), 0)
    assert pairing.ready(100 * MS) == []
    transforms.add(tf(1200 * MS, "odom", "base", turned(0.2)), static=False)
    (capture,) = pairing.ready(150 * MS)
    assert capture.world == "odom"
    assert capture.pose[:2, 3] == pytest.approx((math.cos(0.05), math.sin(0.05)), abs=1e-4)


def test_a_transform_that_never_comes_is_not_replaced_by_the_latest():
    pairing, transforms = paired()
    transforms.add(tf(SECOND, "map", "lens", turned(0)), static=False)
    pairing.add("/c", image(stamp=2 * SECOND), 0)
    (capture,) = pairing.ready(PATIENCE)
    assert (capture.world, capture.pose) == ("", None)
    assert "no TF from lens to map" in capture.lacking[0]


def test_the_nearest_depth_is_taken_even_if_it_comes_later():
    pairing, _ = paired("/d")
    pairing.add("/c", image(stamp=1), 0)
    pairing.ready(PATIENCE)
    pairing.add("/d", depth(1000, stamp=970 * MS), 990 * MS)
    pairing.add("/c", image(stamp=1000 * MS), 1000 * MS)
    assert pairing.ready(1001 * MS) == []
    pairing.add("/d", depth(2000, stamp=1003 * MS), 1010 * MS)
    assert pairing.ready(1010 * MS)[0]().depth[0, 0] == pytest.approx(2)


def test_a_loop_restarts_the_history_but_one_late_transform_does_not():
    transforms = Transforms()
    for second in (120, 125, 130, 100):
        transforms.add(tf(second * SECOND, "map", "lens", turned(0, x=second)), static=False)
    assert transforms.lookup("map", "lens", 128 * SECOND)[0, 3] == pytest.approx(128)
    transforms.add(tf(101 * SECOND, "map", "lens", turned(0, x=101)), static=False)
    assert transforms.lookup("map", "lens", 128 * SECOND) is None
    assert transforms.lookup("lens", "map", 100_500 * MS)[0, 3] == pytest.approx(-100.5)


@pytest.mark.parametrize(
    ("period", "xs", "held"), [(1000, (1, 1), True), (1000, (1, 2), False), (20, (1, 1), False)]
)
def test_only_a_seldom_sent_unchanging_link_is_held(period, xs, held):
    transforms = Transforms()
    for index, x in enumerate(xs):
        transforms.add(tf(index * period * MS, "base", "lens", turned(0, x)), static=False)
    assert (transforms.lookup("base", "lens", (period + 600) * MS) is not None) == held


REALSENSE = {
    "/camera/camera/infra1/image_rect_raw": image("mono8", frame="ir"),
    "/camera/camera/color/image_raw": image(),
    "/camera/camera/color/image_raw/compressed": compressed("rgb8; jpeg", b""),
    "/camera/camera/color/camera_info": info(),
    "/camera/camera/depth/image_rect_raw": depth(frame="ir"),
    "/camera/camera/depth/camera_info": info(frame="ir"),
}


def test_topics_are_chosen_by_what_they_carry():
    names = list(REALSENSE)
    assert choose_topics(REALSENSE, CameraConfig()) == CameraTopics(
        names[1], names[4], names[3], names[5]
    )
    aligned = "/camera/camera/aligned_depth_to_color/image_raw"
    assert choose_topics(REALSENSE | {aligned: depth()}, CameraConfig()).depth == aligned
    oak = {"/oak/rgb/image_raw": image(), "/oak/stereo/image_raw": depth()}
    assert choose_topics(oak, CameraConfig()).depth == "/oak/stereo/image_raw"


def test_another_cameras_calibration_is_not_borrowed():
    first = {"/front/image": image(), "/rear/camera_info": info(frame="rear")}
    assert choose_topics(first, CameraConfig()).info == ""


def test_a_missing_topic_is_named_with_those_that_exist():
    with pytest.raises(
        InputError, match=r"no colour images on /zed/.*/camera/camera/color/image_raw"
    ):
        choose_topics(REALSENSE, CameraConfig(camera="zed"))
