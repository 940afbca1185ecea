import contextlib
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin
from support import compressed, image, info

from ocl_ros.camera.calibration import intrinsics_of, is_rectified
from ocl_ros.camera.depth import decode_depth, register
from ocl_ros.camera.images import decode_colour
from ocl_ros.camera.photos import read_photo
from ocl_ros.camera.recordings import open_recording
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.geometry import Intrinsics


def png(values, dtype=np.uint16):
    return cv2.imencode(".png", np.array(values, dtype))[1].tobytes()


@pytest.mark.parametrize(
    "message",
    [
        image("rgb8", 1, 1, [255, 0, 0]),
        image("bgr8", 1, 1, [0, 0, 255]),
        image("8UC3", 1, 1, [0, 0, 255]),
        image("rgba8", 1, 1, [255, 0, 0, 9]),
        image("bgra16", 1, 1, struct.pack("<4H", 0, 0, 65535, 9)),
        image("rgb16", 1, 1, struct.pack(">3H", 65280, 0, 0), is_bigendian=1),
        image("rgb8", 2, 2, [255, 0, 0, 255, 0, 0, 7, 7] * 2),
        image("yuyv", 2, 1, [81, 90, 81, 240]),
        image("yuv422", 2, 1, [90, 81, 240, 81]),
        image("nv12", 2, 2, [81, 81, 81, 81, 90, 240], step=2),
        image("nv21", 2, 2, [81, 81, 81, 81, 240, 90], step=2),
        image("bayer_rggb8", 4, 4, ([255, 0] * 2 + [0] * 4) * 2),
        image("bayer_grbg8", 4, 4, ([0, 255] * 2 + [0] * 4) * 2),
        image("bayer_gbrg8", 4, 4, ([0] * 4 + [255, 0] * 2) * 2),
        image("bayer_bggr8", 4, 4, ([0] * 4 + [0, 255] * 2) * 2),
        compressed("rgb8; png compressed bgr8", png([[[0, 0, 255]]], np.uint8)),
        compressed("", png([[[0, 0, 255]]], np.uint8)),
    ],
    ids=lambda message: getattr(message, "encoding", "compressed"),
)
def test_red_is_red(message):
    assert np.abs(decode_colour(message) - np.array([0, 0, 255])).max() <= 2


@pytest.mark.parametrize(
    "message",
    [
        image("32FC1", 4, 1, struct.pack("<4f", 2, np.nan, np.inf, -np.inf)),
        image("16UC1", 3, 1, struct.pack("<3H", 2000, 0, 65535)),
        image("mono16", 2, 1, [0x07, 0xD0, 0, 0], is_bigendian=1),
        compressed("16UC1; compressedDepth", b"\xff" * 12 + png([[2000, 0]])),
        compressed(
            "32FC1; compressedDepth png", struct.pack("<iff", 0, 10100, -1009) + png([[4041, 0]])
        ),
        compressed("16UC1; png compressed", png([[2000, 0]])),
    ],
)
def test_two_metres_and_then_nothing(message):
    first, *rest = decode_depth(message)[0]
    assert first == pytest.approx(2)
    assert not any(rest)


@pytest.mark.parametrize(
    ("decode", "message", "cause"),
    [
        (decode_colour, image("rgb8", 2, 2, [0] * 6, step=6), "only 6 bytes"),
        (decode_colour, image("yuyv", 3, 1, [0] * 6), "cannot be 3x1"),
        (decode_colour, image("h264"), "'h264' is not"),
        (decode_colour, compressed("jpeg", b"\xff\xd8 no"), "broken"),
        (
            decode_depth,
            compressed("16UC1; jpeg compressed", png([[1]], np.uint8)),
            "/compressedDepth",
        ),
        (decode_depth, compressed("16UC1; compressedDepth rvl", b"\xff" * 15), "RVL"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(decode, message, cause):
    with pytest.raises(InputError, match=cause):
        decode(message)


@given(st.binary(max_size=14), st.integers(0, 90))
def test_any_header_and_any_cut_gives_finite_depth_or_a_refusal(header, cut):
    message = compressed(
        "32FC1; compressedDepth", header.ljust(12, b"\1") + png([[5, 0, 900]])[:cut]
    )
    with contextlib.suppress(InputError):
        assert np.isfinite(decode_depth(message)).all()


@given(
    st.integers(0, 5),
    st.integers(0, 20),
    st.binary(max_size=60),
    st.sampled_from(["rgb8", "mono16", "nv12"]),
)
def test_any_raw_image_gives_its_stated_size_or_a_refusal(width, step, data, encoding):
    with contextlib.suppress(InputError):
        assert decode_colour(image(encoding, width, 2, data, step=step)).shape == (2, width, 3)


def test_binning_and_a_region_of_interest():
    roi = {"x_offset": 200, "y_offset": 100, "width": 800, "height": 600}
    message = info(Intrinsics(1280, 960, 1000, 1000, 640, 480), binning_x=2, binning_y=2, roi=roi)
    assert intrinsics_of(message, (400, 300), rectified=False) == Intrinsics(
        400, 300, 500, 500, 220, 190
    )


@pytest.mark.parametrize(("rectified", "x"), [(False, 1.275), (True, 1.12)])
def test_only_a_raw_picture_is_undistorted(rectified, x):
    message = info(Intrinsics(640, 480, 500, 500, 320, 240, (-0.3, 0, 0, 0, 0)))
    camera = intrinsics_of(message, (640, 480), rectified=rectified)
    assert 2 * camera.unproject(np.array([[600, 240]]))[0, 0] == pytest.approx(x, abs=0.005)


def test_either_matrix_will_do_but_not_neither():
    k, p = {"k": [0.0] * 9}, {"p": [0.0] * 12}
    assert intrinsics_of(info(**k), (640, 480), rectified=False).fx == 525
    assert intrinsics_of(info(**p), (640, 480), rectified=True).fx == 525
    assert intrinsics_of(info(**k, **p), (640, 480), rectified=True) is None


def test_depth_from_another_lens_is_moved_onto_the_colour():
    camera, pose = Intrinsics(160, 120, 100, 100, 79.5, 59.5), np.eye(4)
    depth, pose[0, 3] = np.full((240, 320), 4, np.float32), 0.05
    depth[:, 160:200] = 1
    row = register(depth, camera.resized(320, 240), camera, pose)[60]
    assert np.flatnonzero(row == 1).tolist() == list(range(85, 105))


@pytest.mark.parametrize("encoding", ["mono8", "mono16", "8UC1"])
def test_grey_is_grey(encoding):
    data = [90] * (2 if encoding == "mono16" else 1)
    assert decode_colour(image(encoding, 1, 1, data)).tolist() == [[[90] * 3]]
    assert decode_colour(compressed("rgb8; png", png([[90]], np.uint8))).tolist() == [[[90] * 3]]


def test_a_jpeg_that_is_cut_short_is_refused():
    jpeg = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8))[1]
    with pytest.raises(InputError, match="broken"):
        decode_colour(compressed("jpeg", jpeg[: len(jpeg) // 2]))


def claiming(side):
    """A PNG of one pixel whose header says otherwise."""
    data = png([[1]])
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 12_000, 30_000])
def test_a_picture_over_the_limit_never_reaches_the_decoder(side, monkeypatch, tmp_path):
    (tmp_path / "big.png").write_bytes(claiming(side))
    monkeypatch.delattr(cv2, "imdecode")
    for decode, source in (
        (decode_colour, image("rgb8", side, side)),
        (decode_colour, compressed("png", claiming(side))),
        (decode_depth, image("16UC1", side, side)),
        (decode_depth, compressed("16UC1; compressedDepth", bytes(12) + claiming(side))),
        (read_photo, tmp_path / "big.png"),
    ):
        with pytest.raises(InputError, match="over the limit of 80 megapixels"):
            decode(source)


def test_a_video_over_the_limit_is_refused_on_opening(monkeypatch, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 8, (64, 48))
    video.write(np.zeros((48, 64, 3), np.uint8))
    video.release()
    monkeypatch.setattr("ocl_ros.camera.pictures.MAX_PIXELS", 3000)
    with pytest.raises(InputError, match="64x48 is over the limit"):
        open_recording(tmp_path / "a.avi", CameraConfig()).__enter__()


def test_a_photo_with_megabytes_of_metadata_is_read(tmp_path):
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("history", "edit " * 10**6, zip=True)
    Image.new("RGB", (1, 1), "red").save(tmp_path / "a.png", pnginfo=metadata)
    assert read_photo(tmp_path / "a.png").tolist() == [[[0, 0, 255]]]


def test_a_photo_is_turned_as_its_exif_says(tmp_path):
    upright = np.zeros((32, 16, 3), np.uint8)
    upright[:16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.fromarray(np.rot90(upright)).save(tmp_path / "a.JPG", exif=exif)
    assert np.abs(read_photo(tmp_path / "a.JPG") - upright.astype(int)).max() <= 2


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("rational_polynomial", [0.4, 0.1, 0, 0, 0.02, 0.7, 0.2, 0.05]),
        ("equidistant", [-0.05, 0.01, 0, 0]),
        ("equidistant", [0, 0, 0, 0]),
    ],
)
def test_other_lens_models_follow_their_equations(model, d):
    r, angle = 0.5, np.arctan(0.5)
    if model == "equidistant":
        bent = angle * (1 + d[0] * angle**2 + d[1] * angle**4)
    else:
        powers = r ** np.array([2, 4, 6])
        bent = r * (1 + powers @ [d[0], d[1], d[4]]) / (1 + powers @ d[5:])
    message = info(Intrinsics(640, 480, 500, 500, 320, 240), distortion_model=model, d=d)
    camera = intrinsics_of(message, (640, 480), rectified=False)
    assert camera.unproject(np.array([[320 + 500 * bent, 240]]))[0, 0] == pytest.approx(r, abs=1e-3)


def test_only_a_whole_word_means_rectified():
    topics = ("/a/image_rect_color", "/zed/rect/image", "/direct/image_raw", "/corrected/image")
    assert [is_rectified(topic) for topic in topics] == [True, True, False, False]
