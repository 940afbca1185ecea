"""The small messages that the others are made of."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import Box, make_pose, quaternion_of
from ocl_ros.values.labels import Distribution
from ocl_ros.wire.building import Fields

NOWHERE: Fields = {"position": dict.fromkeys("xyz", math.nan)}  # a pose that is not known


def time_fields(stamp: int) -> Fields:
    return {"sec": stamp // SECOND, "nanosec": stamp % SECOND}


def header_fields(stamp: int, frame: str) -> Fields:
    return {"stamp": time_fields(stamp), "frame_id": frame}


def vector_fields(values: Sequence[float] | np.ndarray) -> Fields:
    """For a Point, a Vector3 or a Quaternion."""
    return dict(zip("xyzw", map(float, values), strict=False))


def read_vector(message: Any) -> tuple[float, float, float]:
    return message.x, message.y, message.z


def pose_fields(pose: np.ndarray | None) -> Fields:
    if pose is None:
        return {}
    return {
        "position": vector_fields(pose[:3, 3]),
        "orientation": vector_fields(quaternion_of(pose)),
    }


def read_pose(message: Any) -> np.ndarray:
    quaternion = (*read_vector(message.orientation), message.orientation.w)
    return make_pose(np.array(read_vector(message.position)), np.array(quaternion))


def box_fields(box: Box | None) -> Fields:
    if box is None:
        return {}
    turned = (0, 0, math.sin(box.yaw / 2), math.cos(box.yaw / 2))
    pose = {"position": vector_fields(box.centre), "orientation": vector_fields(turned)}
    return {"pose": pose, "size": vector_fields(box.size)}


def read_box(message: Any) -> Box | None:
    size, turned = read_vector(message.size), message.pose.orientation
    yaw = 2 * math.atan2(turned.z, turned.w)
    return Box(read_vector(message.pose.position), size, yaw) if any(size) else None


def distribution_fields(distribution: Distribution) -> Fields:
    labels = sorted(distribution, key=lambda label: -distribution[label])
    return {"labels": labels, "scores": np.array([distribution[k] for k in labels], np.float32)}


def read_distribution(message: Any) -> Distribution:
    return dict(zip(message.labels, message.scores.tolist(), strict=True))
