"""Image messages as pixels. A message is rclpy's or a bag's: only its fields are used."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import cv2
import numpy as np

from ocl_ros.camera.pictures import check_size, decompress, read_header
from ocl_ros.values.errors import InputError

_CHANNEL_ORDERS = {
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgr": (3, None),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # ROS names a mosaic by its first row, OpenCV by its second.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
# Encoding: type, channels, and the conversion to BGR.
_COLOUR = {
    **{f"{name}{8 * n}": (f"u{n}", *way) for name, way in _CHANNEL_ORDERS.items() for n in (1, 2)},
    **{
        f"{8 * size}uc{n}": (f"u{size}", *_CHANNEL_ORDERS[name])
        for size in (1, 2)
        for n, name in ((1, "mono"), (3, "bgr"), (4, "bgra"))
    },
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    "nv12": ("u1", 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": ("u1", 1, cv2.COLOR_YUV2BGR_NV21),
}


def is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def encoding_of(message: Any) -> str:
    """In lower case; for a compressed image, that of the picture before compression, if stated."""
    return re.split(r"[;\s]", message.format if is_compressed(message) else message.encoding)[
        0
    ].lower()


def raw_pixels(message: Any, kind: str, channels: int, rows: int) -> np.ndarray:
    """(rows, width, channels) in the machine's byte order, without the padding of each row."""
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    data, pixel = np.frombuffer(message.data, np.uint8), channels * dtype.itemsize
    check_size(message.width, message.height)
    if message.step < message.width * pixel or data.size < message.step * rows:
        raise InputError(
            f"a {message.width}x{message.height} {message.encoding} image with step {message.step} "
            f"has only {data.size} bytes"
        )
    strides = (message.step, pixel, dtype.itemsize)
    view: np.ndarray = np.ndarray((rows, message.width, channels), dtype, data, strides=strides)
    return np.ascontiguousarray(view, kind)


def colour_size(message: Any) -> tuple[int, int]:
    """Without decoding it."""
    if is_compressed(message):
        return read_header(message.data)[0]
    check_size(message.width, message.height)
    return message.width, message.height


def decode_colour(message: Any) -> np.ndarray:
    """8-bit BGR from a sensor_msgs Image or CompressedImage."""
    encoding = encoding_of(message)
    if is_compressed(message):
        data = np.frombuffer(message.data, np.uint8)
        bgr = decompress(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        mosaic = (
            encoding.startswith("bayer") and encoding in _COLOUR and np.ptp(bgr, axis=2).max() == 0
        )
        return cv2.cvtColor(bgr[..., 0], _COLOUR[encoding][2]) if mosaic else bgr
    if encoding not in _COLOUR:
        raise InputError(f"{message.encoding!r} is not a colour encoding that ocl_ros reads")
    kind, channels, conversion = _COLOUR[encoding]
    rows = message.height * 3 // 2 if encoding.startswith("nv") else message.height
    pixels = raw_pixels(message, kind, channels, rows)
    if kind == "u2":
        pixels = cv2.convertScaleAbs(pixels, alpha=1 / 257)
    with suppress(cv2.error):
        if channels != 2 or message.width % 2 == 0:  # OpenCV 4.5 would read past the row's end
            return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    raise InputError(f"{encoding} cannot be {message.width}x{message.height}")
