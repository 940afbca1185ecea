import contextlib
import struct
import tracemalloc

import cv2
import numpy as np
import pytest
from bagging import rvl
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import compressed

from ocl_ros.camera.depth import decode_depth, depth_size
from ocl_ros.camera.rvl import decode_rvl
from ocl_ros.values.errors import InputError

PIXELS = arrays.arrays(np.uint16, arrays.array_shapes(min_dims=2, max_dims=2, max_side=12))


def test_a_stream_worked_by_hand():
    # One zero, two others; +2000 is 4000, or 7640 in octal, lowest digit first; -1 is 1; one zero.
    stream = struct.pack("<4I", 4, 1, 0x128CE711, 0)
    assert decode_rvl(np.frombuffer(stream, np.uint8)).tolist() == [[0, 2000, 1999, 0]]


@given(PIXELS)
def test_any_picture_comes_back(pixels):
    assert np.array_equal(decode_rvl(np.frombuffer(rvl(pixels), np.uint8)), pixels)


@pytest.mark.parametrize("size", [(8000, 8000), (2**32 - 1, 2**32 - 1), (0, 5), (3, 1)])
def test_a_false_size_allocates_nothing(size):
    data = bytes(12) + struct.pack("<II", *size) + rvl(np.ones((2, 2), np.uint16))[8:]
    message = compressed("16UC1; compressedDepth rvl", data)
    tracemalloc.start()
    with pytest.raises(InputError, match="{}x{}".format(*size)):
        decode_depth(message)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


@settings(max_examples=400)
@given(
    PIXELS,
    st.sampled_from(["16UC1", "32FC1"]),
    st.binary(min_size=12, max_size=12),
    st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), max_size=4),
    st.none() | st.integers(0, 60),
    st.booleans(),
)
def test_any_damage_gives_sound_depth_or_a_refusal(pixels, encoding, header, flips, cut, as_rvl):
    data = bytearray(
        header + (rvl(pixels) if as_rvl else cv2.imencode(".png", pixels)[1].tobytes())
    )
    for place, value in flips:
        data[place % len(data)] = value
    message = compressed(f"{encoding}; compressedDepth {'rvl' if as_rvl else 'png'}", data[:cut])
    with contextlib.suppress(InputError):
        depth = decode_depth(message)
        assert depth.shape[::-1] == depth_size(message)
        assert depth.dtype == np.float32
        assert ((depth >= 0) & (depth < 66)).all()


@settings(max_examples=300)
@given(st.integers(0, 6), st.integers(0, 3), st.binary(max_size=24))
def test_any_bytes_give_the_stated_size_or_a_refusal(width, height, stream):
    data = np.frombuffer(struct.pack("<II", width, height) + stream, np.uint8)
    with contextlib.suppress(InputError):
        assert decode_rvl(data).shape == (height, width)
