"""Depth messages as metres along z, with 0 where nothing was measured."""

from __future__ import annotations

import struct
from typing import Any

import cv2
import numpy as np

from ocl_ros.camera.images import colour_size, encoding_of, is_compressed, raw_pixels
from ocl_ros.camera.pictures import decompress, read_header
from ocl_ros.camera.rvl import decode_rvl, rvl_size
from ocl_ros.values.errors import InputError
from ocl_ros.values.geometry import Intrinsics, pixel_rays, transform

DEPTH_ENCODINGS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
_HEADER = struct.Struct("<iff")  # compressedDepth: a format code, then A and B of A / (q - B)
_FARTHEST = 65.5  # metres; 65535 mm means "too far"
_REGISTERED_WIDTH = 160  # all that lifting uses


def decode_depth(message: Any) -> np.ndarray:
    encoding = encoding_of(message)
    if is_compressed(message):
        pixels = _decompress_depth(message, encoding)
    elif encoding in DEPTH_ENCODINGS:
        pixels = raw_pixels(message, DEPTH_ENCODINGS[encoding], 1, message.height)[..., 0]
    else:
        raise InputError(f"{message.encoding!r} is not a depth encoding (16UC1, mono16, 32FC1)")
    if pixels.dtype == np.uint16:
        return np.asarray(
            cv2.threshold(pixels, 1000 * _FARTHEST, 0, cv2.THRESH_TOZERO_INV)[1] * np.float32(0.001)
        )
    with np.errstate(invalid="ignore", over="ignore"):
        metres = pixels.astype(np.float32)
        return np.where((metres > 0) & (metres < _FARTHEST), metres, np.float32(0))


def depth_size(message: Any) -> tuple[int, int]:
    """Without decoding it."""
    if not is_compressed(message):
        return colour_size(message)
    payload = _payload(message)
    return rvl_size(payload) if "rvl" in message.format.lower() else read_header(payload)[0]


def is_compressed_depth(message: Any) -> bool:
    return is_compressed(message) and "compresseddepth" in message.format.lower()


def _payload(message: Any) -> np.ndarray:
    return np.frombuffer(message.data, np.uint8)[_HEADER.size * is_compressed_depth(message) :]


def _decompress_depth(message: Any, encoding: str) -> np.ndarray:
    payload, rvl = _payload(message), "rvl" in message.format.lower()
    pixels = decode_rvl(payload) if rvl else decompress(payload, cv2.IMREAD_UNCHANGED)
    if pixels.dtype != np.uint16 or pixels.ndim != 2:
        raise InputError(f"depth as {message.format!r} has lost its range; use /compressedDepth")
    if not is_compressed_depth(message) or encoding != "32fc1":
        return pixels
    _, scale, shift = _HEADER.unpack(bytes(message.data[: _HEADER.size]))
    with np.errstate(all="ignore"):
        return np.where(pixels > 0, scale / (pixels.astype(np.float32) - shift), 0)


def register(
    depth: np.ndarray, source: Intrinsics, target: Intrinsics, pose: np.ndarray
) -> np.ndarray:
    """The depth that camera `target` would see; `pose` is that of `source` in its frame."""
    width = min(_REGISTERED_WIDTH, target.width)
    target = target.resized(width, max(1, round(width * target.height / target.width)))
    # Sampled more finely than the target, so that no gaps open.
    scale = min(1.5 * target.fx / source.fx, depth.shape[1] / source.width)
    source = source.resized(
        max(1, round(source.width * scale)), max(1, round(source.height * scale))
    )
    depth = cv2.resize(depth, (source.width, source.height), interpolation=cv2.INTER_NEAREST_EXACT)
    points = transform(pose, pixel_rays(source)[depth > 0] * depth[depth > 0, None])
    points = points[np.argsort(-points[:, 2])]  # the nearest is written last
    x, y = np.rint(target.project(points)).astype(int).T
    seen = (x >= 0) & (x < target.width) & (y >= 0) & (y < target.height) & (points[:, 2] > 0)
    registered = np.zeros((target.height, target.width), np.float32)
    registered[y[seen], x[seen]] = points[seen, 2]
    return registered
