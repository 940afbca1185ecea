"""A camera that drives along x at 1 m/s towards a wall, with each fault of clocks and frames."""

from dataclasses import replace

import numpy as np
import pytest
from bagging import calibration, link, picture, raw, rosbag2
from support import SMALL

from ocl_ros.camera.recordings import open_recording
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.frame import SECOND, DataClock
from ocl_ros.values.geometry import OPTICAL, Intrinsics

START, PERIOD, COUNT = 100 * SECOND, SECOND // 10, 70
BLACK = raw("bgr8", np.zeros((12, 16, 3), np.uint8))


def shifted(x, pose=None):
    pose = np.eye(4) if pose is None else pose.copy()
    pose[0, 3] += x
    return pose


def wall(metres, shape=(12, 16)):
    return raw("32FC1", np.full(shape, metres, np.float32))


def drive(*, colour=None, depth=None, tf=None, delay=(0, 0, 0), start=START, frame="lens", speed=1):
    """`colour`, `depth` and `tf` give each stream's stamp from the true time."""
    records = [
        link(start, "base", "lens", OPTICAL, topic="/tf_static"),
        calibration("/camera_info", start, SMALL, frame=frame),
    ]
    for n in range(COUNT):
        time, x = start + n * PERIOD, speed * n / 10
        stamps = [clock(time) if clock else time for clock in (colour, depth, tf)]
        records += [
            picture("/image", time + delay[0], BLACK, stamp=stamps[0], frame=frame),
            picture("/depth", time + delay[1], wall(9 - x), stamp=stamps[1], frame=frame),
            link(time + delay[2], "odom", "base", shifted(x), stamp=stamps[2]),
        ]
    return records


@pytest.fixture
def read(tmp_path_factory):
    def frames_and_notes(records, **settings):
        path = rosbag2(tmp_path_factory.mktemp("drive") / "bag", records)
        with open_recording(path, CameraConfig(**settings)) as recording:
            return [source() for source in recording], list(recording.lacking)

    return frames_and_notes


def walls(frames):
    return [frame.pose[0, 3] + frame.depth[0, 0] for frame in frames]


def zero(_):
    return 0


def ahead(seconds):
    return lambda time: time + round(seconds * SECOND)


@pytest.mark.parametrize(
    ("fault", "note"),
    [
        ({}, None),
        ({"delay": (0, 3 * PERIOD, PERIOD)}, None),
        ({"delay": (7 * PERIOD, 0, 0)}, None),
        ({"colour": zero, "depth": zero, "tf": zero}, "/image has no stamps"),
        ({"colour": zero, "depth": zero, "tf": ahead(-90)}, "/image has no stamps"),
        ({"colour": zero}, "/image has no stamps"),
        ({"depth": zero, "tf": zero}, "/depth has no stamps"),
        ({"depth": ahead(5)}, "/depth is stamped 5.0 s ahead of the colour"),
        ({"depth": ahead(0.3)}, "/depth is stamped 0.3 s ahead of the colour"),
        ({"depth": ahead(-2)}, "/depth is stamped 2.0 s behind the colour"),
    ],
)
def test_the_wall_stays_where_it_is(read, fault, note):
    frames, notes = read(drive(**fault))
    assert walls(frames) == pytest.approx([9] * COUNT)
    assert np.diff([frame.stamp for frame in frames]).tolist() == [PERIOD] * (COUNT - 1)
    assert [note in text for text in notes] == [True] * bool(note)


def test_when_time_goes_back_nothing_of_the_first_run_is_used_but_static_tf(read):
    lap = COUNT * PERIOD
    back = dict.fromkeys(("colour", "depth", "tf"), lambda time: time - lap)
    again = drive(start=START + lap, speed=0.5, delay=(0, PERIOD // 5, PERIOD // 5), **back)[1:]
    frames, notes = read(drive() + again)
    assert (walls(frames), notes) == (pytest.approx([9] * 2 * COUNT), [])
    assert frames[COUNT + 10].pose[0, 3] == pytest.approx(0.5)


def test_one_late_image_is_no_loop(read):
    late = picture("/image", START + 60 * PERIOD + 1, BLACK, stamp=START + PERIOD)
    frames, _ = read([*drive(), late])
    clock = DataClock()
    assert [clock.advance(frame.stamp) for frame in frames][-1] == pytest.approx(6.9)
    assert frames.pop(61).depth is None
    assert walls(frames) == pytest.approx([9] * COUNT)


@pytest.mark.parametrize("every", [1, 10])
def test_map_is_used_while_it_is_there_with_the_correction_of_the_odometry(read, every):
    times = range(20, 41, every)
    frames, notes = read(
        drive() + [link(START + n * PERIOD, "map", "odom", shifted(n)) for n in times]
    )
    worlds = [frame.world for frame in frames]
    assert set(worlds[:15]) == set(worlds[61:]) == {"odom"}
    assert set(worlds[21:59]) == {"map"}
    assert frames[0].correction is frames[-1].correction is None
    assert [frames[n].correction[0, 3] for n in (31, 50)] == [30 + (every == 1), 40]
    mapped = frames[21:59]
    assert walls(mapped) == pytest.approx([9 + frame.correction[0, 3] for frame in mapped])
    assert notes == ["no TF from odom to map at the image's stamp"]


def test_a_base_with_a_moving_head_is_no_odometry(read):
    poses = [link(START, "map", "base", np.eye(4)), link(START, "base", "lens", OPTICAL)]
    (frame,), _ = read([*poses, picture("/image", START, BLACK)])
    assert (frame.world, frame.correction) == ("map", None)


def test_a_missing_transform_is_named_with_the_frames_that_exist(read):
    frames, notes = read(drive(), world_frame="site")
    assert frames[0].pose is None
    assert notes == ["no TF from lens to site, so no lasting map; TF has odom, base, lens"]


def test_an_x_forward_frame_is_warned_of_and_can_be_overridden(read):
    records = drive(frame="base")[1:]
    assert "set camera_axes to x_forward" in read(records)[1][0]
    frames, notes = read(records, camera_axes="x_forward")
    assert (notes, frames[10].camera) == ([], "base_optical")
    assert np.allclose(frames[10].pose, shifted(1, OPTICAL))
    assert read(records, camera_axes="optical")[1] == []


def test_an_optical_frame_under_the_images_frame_is_used(read):
    frames, notes = read(drive(frame="base"))
    assert np.allclose(frames[10].pose, shifted(1, OPTICAL))
    assert frames[10].camera == "lens"
    assert "camera_axes" in notes[0]


def post_seen_by(camera, x=0.0):
    """A post 1 m away, from 0.2 to 0.4 m right of the colour lens, before a wall at 4 m."""
    across = (np.arange(camera.width) - camera.cx) / camera.fx + x
    row = np.where((across > 0.2) & (across < 0.4), 1, 4).astype(np.float32)
    return raw("32FC1", np.tile(row, (camera.height, 1)))


COLOUR = Intrinsics(160, 120, 100, 100, 79.5, 59.5)
WIDE = Intrinsics(212, 120, 100, 100, 105.5, 59.5)


def rig(camera, *, frame="lens", x=0.0, calibrated=True):
    return [
        link(1, "lens", "ir", shifted(x), topic="/tf_static"),
        calibration("/color/camera_info", START, COLOUR),
        picture("/color/image", START, raw("bgr8", np.zeros((120, 160, 3), np.uint8))),
        picture("/depth/image", START, post_seen_by(camera, x), frame=frame),
        *[calibration("/depth/camera_info", START, camera, frame=frame)] * calibrated,
    ]


@pytest.mark.parametrize(
    "records",
    [
        rig(COLOUR.resized(80, 60), calibrated=False),
        rig(COLOUR.resized(80, 60)),
        rig(COLOUR, frame="ir", x=0.05),
        rig(WIDE, frame="ir", x=0.05),
        rig(WIDE),
        rig(replace(COLOUR, fx=120, fy=120)),
    ],
)
def test_any_depth_lens_puts_the_post_in_the_same_place(read, records):
    (frame,), _ = read(records)
    row = frame.depth[len(frame.depth) // 2]
    columns = np.flatnonzero(row == 1) * 160 / len(row)
    assert (columns.min(), columns.max()) == pytest.approx((100, 119), abs=1)


@pytest.mark.parametrize(
    ("records", "note"),
    [
        (rig(WIDE, calibrated=False), "212x120, another shape than the colour"),
        (rig(COLOUR, frame="ir", calibrated=False), "depth is in ir, with no calibration"),
        (rig(COLOUR, frame="other"), "depth is in other, with no TF to lens; TF has lens, ir"),
        ([*rig(COLOUR)[2:], calibration("/color/camera_info", 1, WIDE)], "212x120, not 160x120"),
        (
            [*rig(COLOUR)[2:], calibration("/color/camera_info", 1, replace(COLOUR, fx=0, fy=0))],
            "3D is off: K and P on /color/camera_info are both empty",
        ),
    ],
)
def test_depth_that_cannot_be_placed_is_left_out_and_said_so(read, records, note):
    (frame,), notes = read(records, world_frame="none")
    assert frame.depth is None
    assert [note in text for text in notes] == [True]
