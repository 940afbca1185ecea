"""Every form of a recording gives the same frames."""

import itertools
import json
import math
import zlib

import numpy as np
import pytest
from bagging import (
    FORMATS,
    calibration,
    depth_forms,
    link,
    lossless_colours,
    lossy_colours,
    picture,
    plain_mcap,
    raw,
    rosbag2,
    split,
    yuv_colours,
)
from support import SMALL

from ocl_ros.camera.recordings import open_recording
from ocl_ros.camera.topics import IMAGE
from ocl_ros.pipeline import Pipeline
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import OPTICAL, inverse


def frames_of(path, **settings):
    with open_recording(path, CameraConfig(**settings)) as recording:
        return [source() for source in recording]


def millimetres(frame):
    return np.rint(frame.depth * 1000).astype(np.uint16)


def records_of(frames, colour=None, depth=None):
    records = [link(frames[0].stamp, "body", "lens", OPTICAL, topic="/tf_static")]
    for frame in frames:
        time = frame.stamp
        records += [
            link(time, "map", "body", frame.pose @ inverse(OPTICAL)),
            calibration("/cam/color/camera_info", time, frame.intrinsics),
            picture("/cam/color/image", time, colour or raw("bgr8", frame.bgr)),
            picture("/cam/depth/image", time, depth or raw("16UC1", millimetres(frame))),
        ]
    return records


def assert_same(frame, truth, *, colour=0, depth=1e-6):
    assert np.abs(frame.bgr - truth.bgr.astype(int)).mean() <= colour
    assert np.allclose(frame.depth, truth.depth, atol=depth)
    assert np.allclose(frame.pose, truth.pose)
    assert (frame.stamp, frame.world, frame.intrinsics) == (truth.stamp, "map", truth.intrinsics)


@pytest.fixture(scope="module", params=["tour", "kitchen"])
def frames(request):
    bag = request.getfixturevalue("tour_bag" if request.param == "tour" else "data")
    with open_recording(
        bag if request.param == "tour" else bag / "bags/kitchen", CameraConfig()
    ) as r:
        return [source() for source in itertools.islice(r, 3)]


@pytest.mark.parametrize("form", FORMATS)
def test_each_bag_format_gives_the_same_frames(frames, form, tmp_path):
    read = frames_of(FORMATS[form](tmp_path / "bag", records_of(frames)))
    for frame, truth in zip(read, frames, strict=True):
        assert_same(frame, truth)


def test_each_encoding_and_depth_form_gives_the_same_frame(frames, tmp_path):
    truth = frames[0]
    cases = [
        *(({"colour": form}, {}) for form in lossless_colours(truth.bgr)),
        *(({"colour": form}, {"colour": 3}) for form in lossy_colours(truth.bgr)),
        *(({"depth": form}, {"depth": 0.003}) for form in depth_forms(millimetres(truth))),
    ]
    for number, (form, tolerance) in enumerate(cases):
        (frame,) = frames_of(rosbag2(tmp_path / str(number), records_of([truth], **form)))
        assert_same(frame, truth, **tolerance)


def remembering(encode):
    """The backbone keeps no state, so a picture that comes again need not go through it again."""
    known = {}

    def encode_once(pictures, grid):
        key = grid, *(zlib.crc32(bgr.tobytes()) for bgr in pictures)
        if key not in known:
            known[key] = encode(pictures, grid)
        return known[key]

    return encode_once


@pytest.mark.usefixtures("model")
def test_the_kitchen_as_yuyv_in_a_ros1_bag_keeps_its_furniture_as_it_loops_twice(data, tmp_path):
    with open_recording(data / "bags/kitchen", CameraConfig()) as recording:
        frames = [source() for source in itertools.islice(recording, 0, None, 2)]
    records = [
        record for frame in frames for record in records_of([frame], yuv_colours(frame.bgr)[0])
    ]
    lap = frames[-1].stamp - frames[0].stamp + SECOND // 4
    runs = records, records, records[: len(records) // 5]
    looped = [(t, k, time + n * lap, f) for n, run in enumerate(runs) for t, k, time, f in run]
    pipeline, laps = Pipeline(PerceptionConfig()), []
    pipeline.perception.runtime.encode = remembering(pipeline.perception.runtime.encode)
    with open_recording(FORMATS["ROS 1"](tmp_path / "bag", looped), CameraConfig()) as recording:
        for number, sight in enumerate(pipeline.run(recording), 1):
            assert sight.slots.fixed
            if number % len(frames) == 0:
                laps.append(pipeline.scene().of_kind("object"))
    laps.append(pipeline.scene().of_kind("object"))
    assert {n.id for n in laps[1] + laps[2]} <= {n.id for n in laps[0]}
    furniture = [{n.id: n for n in lap if n.label in ("chair", "table")} for lap in laps]
    assert furniture[0].keys() == furniture[1].keys() == furniture[2].keys()
    wanted = json.loads((data / "bags/kitchen.inventory.json").read_text())["objects"]
    assert len(furniture[2]) <= len(wanted) + 1
    for item in wanted:
        places = [n.extent.centre[:2] for n in furniture[2].values() if n.label == item["label"]]
        assert min(math.dist(place, item["xy"]) for place in places) < item["within"]


def noise(count):
    pixels = np.random.default_rng(0).integers(0, 255, (count, 24, 32, 3), np.uint8)
    return [picture("/image", (n + 1) * SECOND, raw("bgr8", p)) for n, p in enumerate(pixels)]


@pytest.mark.parametrize("options", [{}, {"use_chunking": False}])
def test_an_mcap_that_is_cut_off_is_used_and_called_partial(tmp_path, options):
    path = plain_mcap(tmp_path / "bag", noise(20), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with open_recording(tmp_path, CameraConfig()) as recording:
        stamps = [source.stamp // SECOND for source in recording]
        assert "partial (bag.mcap: its end is missing)" in recording.partial
    assert stamps[:11] == list(range(1, 12))


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("")])
def test_a_lost_part_costs_only_its_own_frames(tmp_path, damage):
    damage(split(tmp_path / "bag", noise(11), metadata=True) / "run_3.mcap")
    with open_recording(tmp_path / "bag", CameraConfig()) as recording:
        assert [source.stamp // SECOND for source in recording] == [1, 2, 3, *range(5, 12)]
        assert "partial (run_3.mcap" in recording.partial


def test_unrelated_bags_in_one_folder_are_not_joined(tmp_path):
    for name in ("monday", "tuesday"):
        plain_mcap(tmp_path / name, noise(1))
    with pytest.raises(InputError, match=r"several bags; name one: monday\.mcap, tuesday\.mcap"):
        frames_of(tmp_path)


def test_a_message_that_does_not_parse_is_one_skipped_frame(tmp_path):
    path = rosbag2(tmp_path / "bag", [("/image", IMAGE, 1, b"\0\1\0\0 no"), *noise(2)])
    with open_recording(path, CameraConfig()) as recording:
        broken, *sound = recording
    with pytest.raises(InputError, match="/image is not a sensor_msgs/msg/Image"):
        broken()
    assert [source().stamp for source in sound] == [SECOND, 2 * SECOND]


def test_of_several_cameras_the_colour_one_is_taken_with_its_own_depth_and_tf(tmp_path):
    records, pose = [], OPTICAL.copy()
    for name, encoding, shape, range_ in (("a", "mono8", (), 1), ("b", "rgb8", (3,), 2)):
        pose[0, 3] = range_
        records += [
            link(SECOND, "map", "lens", pose, topic=f"/{name}/tf"),
            calibration(f"/{name}/camera_info", SECOND, SMALL),
            picture(f"/{name}/image", SECOND, raw(encoding, np.zeros((3, 4, *shape), np.uint8))),
            picture(f"/{name}/depth", SECOND, raw("32FC1", np.full((3, 4), range_, np.float32))),
        ]
    path = rosbag2(tmp_path / "bag", records)
    with open_recording(path, CameraConfig()) as recording:
        assert recording.description == (
            "colour /b/image, depth /b/depth, calibration /b/camera_info; "
            "--color-topic can choose /a/image"
        )
    for topic, range_ in (("", 2), ("/a/image", 1)):
        (frame,) = frames_of(path, color_topic=topic)
        assert (frame.depth[0, 0], frame.pose[0, 3]) == (range_, range_)


def test_static_transforms_and_calibration_count_wherever_they_are_in_the_bag(tmp_path):
    records = [
        link(1, "/map", "/body", np.eye(4), topic="/tf_static"),
        *noise(3),
        link(9 * SECOND, "body", "/lens", OPTICAL, topic="/tf_static"),
        calibration("/camera_info", 9 * SECOND, SMALL),
    ]
    first = frames_of(rosbag2(tmp_path / "bag", records))[0]
    assert (first.world, first.intrinsics) == ("map", SMALL.resized(32, 24))
