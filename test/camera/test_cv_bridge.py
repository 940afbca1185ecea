"""Debian's python3-cv-bridge, under the system's Python, is the oracle both ways."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from bagging import depth_forms, kind_of, lossless_colours, lossy_colours, raw
from support import TYPES

from ocl_ros.camera.depth import decode_depth
from ocl_ros.camera.images import decode_colour
from ocl_ros.wire.building import bag_message
from ocl_ros.wire.sensors import image_fields

PYTHON = "/usr/bin/python3"
ORACLE = """
import json, sys
from cv_bridge import CvBridge, CvBridgeError
from sensor_msgs.msg import CompressedImage, Image

def read(fields, wanted):
    fields["data"] = bytes(fields["data"])
    try:
        if "format" in fields:
            return CvBridge().compressed_imgmsg_to_cv2(CompressedImage(**fields), wanted).tolist()
        return CvBridge().imgmsg_to_cv2(Image(**fields), wanted).tolist()
    except CvBridgeError:
        return None

json.dump([read(*case) for case in json.load(sys.stdin)], sys.stdout)
"""
RNG = np.random.default_rng(0)
BGR = RNG.integers(0, 256, (6, 8, 3), np.uint8)


@pytest.fixture(scope="module")
def bridge():
    def python(code, text=""):
        command = [PYTHON, "-I", "-c", code]
        return subprocess.run(
            command, input=text, capture_output=True, text=True, env={}, check=False
        )

    if not Path(PYTHON).exists() or python("import cv_bridge, sensor_msgs.msg").returncode:
        pytest.skip("no oracle: apt-get install python3-cv-bridge python3-sensor-msgs")

    def read(forms, wanted):
        cases = [(form | {"data": form["data"].tolist()}, wanted) for form in forms]
        result = python(ORACLE, json.dumps(cases))
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return read


def test_colour_is_decoded_as_cv_bridge_decodes_it(bridge):
    deep = RNG.integers(0, 65536, (6, 8, 3), np.uint16)
    greys = [raw("mono8", BGR[..., 0]), raw("mono16", deep[..., 0]), raw("rgb16", deep)]
    forms, compared = [*lossless_colours(BGR), *lossy_colours(BGR), *greys], set()
    forms = [form for form in forms if form.get("step", 0) % 2 == 0]  # its Python ignores padding
    for form, theirs in zip(forms, bridge(forms, "bgr8"), strict=True):
        name = form.get("encoding", "compressed")
        if theirs is not None:
            ours = decode_colour(bag_message(TYPES, kind_of(form), form))
            # It scales a 16-bit mosaic after interpolating, and we before.
            slack = name.startswith("bayer") and name.endswith("16")
            assert np.abs(ours - np.array(theirs)).max() <= slack, name
            compared.add(name)
    families = ["mono", "rgb", "bgr", "rgba", "bgra"]
    families += [f"bayer_{pattern}" for pattern in ("rggb", "bggr", "gbrg", "grbg")]
    assert compared >= {"yuv422", "compressed", *(f"{f}{b}" for f in families for b in (8, 16))}


def test_depth_is_decoded_as_cv_bridge_decodes_it(bridge):
    millimetres = RNG.integers(500, 9000, (6, 8), np.uint16)
    forms = [form for form in depth_forms(millimetres) if form.get("step", 1) % 2 == 0]
    assert len(forms) == 3
    for form, theirs in zip(forms, bridge(forms, "passthrough"), strict=True):
        metres = np.array(theirs) / (1 if form["encoding"] == "32FC1" else 1000)
        assert np.allclose(decode_depth(bag_message(TYPES, kind_of(form), form)), metres)


def test_cv_bridge_reads_the_images_that_we_publish(bridge):
    pictures = [BGR, RNG.integers(0, 65536, (5, 7), np.uint16)]
    forms = [image_fields(None, pixels) for pixels in pictures]
    assert bridge(forms, "passthrough") == [pixels.tolist() for pixels in pictures]
