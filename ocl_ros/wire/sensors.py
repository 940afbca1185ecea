"""The standard messages of a camera: images, calibration and transforms."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from ocl_ros.camera.headers import stamp_of
from ocl_ros.values.geometry import Intrinsics
from ocl_ros.wire.building import Fields
from ocl_ros.wire.common import header_fields, pose_fields, read_vector, vector_fields


def image_fields(header: Fields, pixels: np.ndarray) -> Fields:
    """For BGR bytes, or for one channel of 16 bits."""
    return {
        "header": header,
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": "bgr8" if pixels.ndim == 3 else "16UC1",
        "step": pixels[0].nbytes,
        "data": np.frombuffer(pixels.tobytes(), np.uint8),
    }


def jpeg_fields(header: Fields, bgr: np.ndarray) -> Fields:
    data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
    return {"header": header, "format": "bgr8; jpeg compressed bgr8", "data": data}


def compressed_depth_fields(header: Fields, metres: np.ndarray) -> Fields:
    png = cv2.imencode(".png", np.rint(metres * 1000).astype(np.uint16))[1].ravel()
    data = np.concatenate([np.zeros(12, np.uint8), png])
    return {"header": header, "format": "16UC1; compressedDepth png", "data": data}


def camera_info_fields(header: Fields, camera: Intrinsics) -> Fields:
    return {
        "header": header,
        "width": camera.width,
        "height": camera.height,
        "distortion_model": "equidistant" if camera.fisheye else "plumb_bob",
        "d": np.array(camera.distortion or (0.0,) * 5),
        "k": camera.matrix.ravel().tolist(),
        "r": np.eye(3).ravel().tolist(),
        "p": np.column_stack([camera.matrix, np.zeros(3)]).ravel().tolist(),
    }


def tf_fields(stamp: int, parent: str, child: str, pose: np.ndarray) -> Fields:
    """A TFMessage with the pose of `child` in `parent`."""
    motion = dict(zip(("translation", "rotation"), pose_fields(pose).values(), strict=True))
    link = {"header": header_fields(stamp, parent), "child_frame_id": child, "transform": motion}
    return {"transforms": [link]}


def merged_tf_fields(messages: Iterable[Any]) -> Fields:
    """One TFMessage with the last transform that any of these gives for each child."""
    links = {}
    for link in (link for message in messages for link in message.transforms):
        shift, turn = link.transform.translation, link.transform.rotation
        links[link.child_frame_id.lstrip("/")] = {
            "header": header_fields(stamp_of(link), link.header.frame_id),
            "child_frame_id": link.child_frame_id,
            "transform": {
                "translation": vector_fields(read_vector(shift)),
                "rotation": vector_fields((*read_vector(turn), turn.w)),
            },
        }
    return {"transforms": list(links.values())}
