import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import compressed, image, info, tf

from ocl_ros.camera.pairing import PATIENCE, Pairing
from ocl_ros.camera.topics import CameraTopics, choose_topics
from ocl_ros.camera.transforms import Moment, Transforms
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import Intrinsics, make_pose

MS = SECOND // 1000


def turned(yaw, x=0.0):
    return make_pose(np.array([x, 0, 0]), Rotation.from_euler("z", yaw).as_quat())


def depth(millimetres=1, **more):
    return image("16UC1", 1, 1, millimetres.to_bytes(2, "little"), **more)


def paired(depth_topic=""):
    transforms = Transforms()
    pairing = Pairing(CameraTopics("/c", depth_topic, "/i"), transforms, CameraConfig())
    pairing.add("/i", info(Intrinsics(1, 1, 2, 2, 0, 0)), 0)
    return pairing, transforms


def test_an_image_waits_for_the_transform_at_its_own_stamp():
    pairing, transforms = paired()
    transforms.add(tf(0, "/base", "/lens", turned(0, x=1)), static=True)
    transforms.add(tf(1000 * MS, "odom", "base", turned(0)), static=False)
    pairing.add("/c", image(stamp=1050 * MS), 0)
    assert pairing.ready(100 * MS) == []
    transforms.add(tf(1200 * MS, "odom", "base", turned(0.2)), static=False)
    (capture,) = pairing.ready(150 * MS)
    assert capture.place.world == "odom"
    assert capture.place.pose[:2, 3] == pytest.approx((math.cos(0.05), math.sin(0.05)), abs=1e-4)


def test_a_transform_that_never_comes_is_not_replaced_by_the_latest():
    pairing, transforms = paired()
    transforms.add(tf(SECOND, "map", "lens", turned(0)), static=False)
    pairing.add("/c", image(stamp=2 * SECOND), 0)
    (capture,) = pairing.ready(PATIENCE)
    assert (capture.place.world, capture.place.pose) == ("", None)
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
    assert transforms.lookup("map", "lens", Moment(128 * SECOND))[0, 3] == pytest.approx(128)
    transforms.add(tf(101 * SECOND, "map", "lens", turned(0, x=101)), static=False)
    assert transforms.lookup("map", "lens", Moment(128 * SECOND)) is None
    assert transforms.lookup("lens", "map", Moment(100_500 * MS))[0, 3] == pytest.approx(-100.5)


@pytest.mark.parametrize(
    ("period", "xs", "held"), [(1000, (1, 1), True), (1000, (1, 2), False), (20, (1, 1), False)]
)
def test_only_a_seldom_sent_unchanging_link_is_held(period, xs, held):
    transforms = Transforms()
    for index, x in enumerate(xs):
        transforms.add(tf(index * period * MS, "base", "lens", turned(0, x)), static=False)
    assert (transforms.lookup("base", "lens", Moment((period + 600) * MS)) is not None) == held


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


# Of each driver: the colour, depth and calibration to choose, then its other topics.
DRIVERS = {
    "realsense": [
        (name, REALSENSE[name]) for name in np.array(list(REALSENSE))[[1, 4, 3, 0, 2, 5]]
    ],
    "zed": [
        ("/zed/zed_node/rgb/color/rect/image", image("bgra8")),
        ("/zed/zed_node/depth/depth_registered", image("32FC1")),
        ("/zed/zed_node/rgb/color/rect/camera_info", info()),
        ("/zed/zed_node/rgb/color/raw/image", image("bgra8")),
        ("/zed/zed_node/left/color/rect/image", image("bgra8")),
        ("/zed/zed_node/confidence/confidence_map", image("32FC1")),
    ],
    "oak": [
        ("/oak/rgb/image_raw", image()),
        ("/oak/stereo/image_raw", depth()),
        ("/oak/rgb/camera_info", info(p=[0.0] * 12)),
        ("/oak/rgb/preview/image_raw", image()),
        ("/oak/stereo/camera_info", info()),
    ],
    "orbbec": [
        ("/camera/color/image_raw", image("rgb8")),
        ("/camera/depth/image_raw", depth(frame="ir")),
        ("/camera/color/camera_info", info()),
        ("/camera/ir/image_raw", depth(frame="ir")),
    ],
    "usb_cam": [("/image_raw", image("yuv422_yuy2")), ("", None), ("/camera_info", info())],
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_driver_is_found_alone_and_by_its_preset_among_the_others(driver):
    own = {name: message for name, message in DRIVERS[driver] if name}
    every = {name: message for topics in DRIVERS.values() for name, message in topics if name}
    for first, camera in ((own, "auto"), (every, driver)):
        chosen = choose_topics(first, CameraConfig(camera))
        assert [chosen.colour, chosen.depth, chosen.info] == [n for n, _ in DRIVERS[driver][:3]]


@pytest.mark.parametrize(
    ("camera", "topic"),
    [("zed", "/zed/zed_node/rgb/image_rect_color"), ("usb_cam", "/image_compressed")],
)
def test_a_preset_knows_its_drivers_other_name(camera, topic):
    assert choose_topics({topic: compressed("jpeg", b"")}, CameraConfig(camera)).colour == topic


def test_a_preset_says_when_its_depth_is_missing():
    chosen = choose_topics({"/oak/rgb/image_raw": image()}, CameraConfig("oak"))
    assert chosen.missing == "no depth on /oak/stereo/image_raw; there are only /oak/rgb/image_raw"


def test_neither_infrared_nor_a_jpeg_is_taken_for_the_depth():
    first = {
        "/depth_cam/rgb": image(),
        "/depth_cam/ir": depth(),
        "/depth_cam/depth/compressed": compressed("16UC1; jpeg compressed", b""),
        "/depth_cam/depth/compressedDepth": compressed("16UC1; compressedDepth", b""),
    }
    for config in (CameraConfig(), CameraConfig(depth_topic="/depth_cam/depth")):
        assert choose_topics(first, config).depth == "/depth_cam/depth/compressedDepth"


def test_a_node_takes_the_camera_in_its_own_namespace():
    first = {"/a/color/image": image(), "/a/depth/image": depth(), "/b/image": image("mono8")}
    assert choose_topics(first, CameraConfig(), "/b") == CameraTopics("/b/image")
