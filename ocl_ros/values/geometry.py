"""Cameras and rigid motion. A pose is a 4x4 matrix; a camera looks along z, with y down."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
# The optical frame as seen from a level frame with x forward and z up (REP 103).
OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True)
class Intrinsics:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()  # OpenCV's order; empty for a rectified image
    fisheye: bool = False

    def resized(self, width: int, height: int) -> Intrinsics:
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return Intrinsics(
            width, height, self.fx * sx, self.fy * sy, cx, cy, self.distortion, self.fisheye
        )

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1.0]])

    def unproject(self, pixels: np.ndarray) -> np.ndarray:
        """The point at z = 1 behind each of (n, 2) pixels."""
        if self.distortion:
            undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
            column = pixels.astype(np.float64)[:, None]
            flat = undistort(column, self.matrix, np.array(self.distortion))[:, 0]
        else:
            flat = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return np.column_stack([flat, np.ones(len(flat))])

    def project(self, points: np.ndarray) -> np.ndarray:
        """The pixels of (..., 3) points; those behind the camera land far outside the image."""
        flat = points[..., :2] / np.maximum(points[..., 2:], 1e-3)
        pixels: np.ndarray = flat * (self.fx, self.fy) + (self.cx, self.cy)
        # A lens polynomial folds back far outside the picture, so it bends only what is near it.
        near = np.abs(flat).max(-1, initial=0) < self.width / self.fx if self.distortion else None
        if near is not None and near.any():
            bend = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
            column, still = points[near].astype(np.float64)[:, None], np.zeros((3, 1))
            pixels[near] = bend(column, still, still, self.matrix, np.array(self.distortion))[0][
                :, 0
            ]
        return pixels


@lru_cache(maxsize=16)
def pixel_rays(camera: Intrinsics) -> np.ndarray:
    """(height, width, 3): the point at z = 1 behind each pixel."""
    pixels = np.mgrid[: camera.height, : camera.width][::-1].reshape(2, -1).T
    return camera.unproject(pixels).astype(np.float32).reshape(camera.height, camera.width, 3)


def make_pose(translation: np.ndarray, quaternion: np.ndarray) -> np.ndarray:
    """`quaternion` is (x, y, z, w), as in ROS."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(quaternion).as_matrix(), translation
    return pose


def quaternion_of(pose: np.ndarray) -> np.ndarray:
    return np.asarray(Rotation.from_matrix(np.array(pose[:3, :3])).as_quat())


def inverse(pose: np.ndarray) -> np.ndarray:
    back = np.eye(4)
    back[:3, :3] = pose[:3, :3].T
    back[:3, 3] = -back[:3, :3] @ pose[:3, 3]
    return back


def transform(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3])


def turn(yaw: float) -> np.ndarray:
    """The 3x3 rotation about z."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def wrap(angle: np.ndarray | float) -> np.ndarray:
    """The same angle in [-pi, pi)."""
    return np.asarray((angle + np.pi) % (2 * np.pi) - np.pi)


@dataclass(frozen=True)
class Box:
    """An upright box, in metres."""

    centre: tuple[float, float, float]
    size: tuple[float, float, float]  # along its own x, y and z
    yaw: float = 0.0

    @classmethod
    def around(cls, points: np.ndarray, yaw: float = 0.0) -> Box:
        local = points @ turn(yaw)
        return cls.between(local.min(0), local.max(0), yaw)

    @classmethod
    def between(cls, low: np.ndarray, high: np.ndarray, yaw: float = 0.0) -> Box:
        """From two opposite corners, given along the box's own axes."""
        centre = turn(yaw) @ (low + high) / 2
        return cls(tuple(centre.tolist()), tuple((high - low).tolist()), float(yaw))

    @property
    def bottom(self) -> float:
        return self.centre[2] - self.size[2] / 2

    @property
    def top(self) -> float:
        return self.centre[2] + self.size[2] / 2

    def corners(self) -> np.ndarray:
        return np.asarray((CORNERS * self.size) @ turn(self.yaw).T + self.centre)

    def outside(self, points: np.ndarray) -> np.ndarray:
        """How far each of (n, 3) points lies beyond the box along its axes; negative inside."""
        axes = turn(-self.yaw)  # points go in columns, since numpy is slow along rows of three
        along = axes @ points.T - (axes @ self.centre)[:, None]
        return np.asarray(np.abs(along) - np.array(self.size)[:, None] / 2).T

    def is_within(self, reach: float, other: Box) -> bool:
        span = (math.hypot(*self.size) + math.hypot(*other.size)) / 2
        return (
            math.dist(self.centre, other.centre) < span + reach and self.gap_at_least(other) < reach
        )

    def gap_at_least(self, other: Box) -> float:
        """The widest gap along their axes: at most their distance, and not above 0 if they meet."""
        gaps = [abs(self.centre[2] - other.centre[2]) - (self.size[2] + other.size[2]) / 2]
        dx, dy = other.centre[0] - self.centre[0], other.centre[1] - self.centre[1]
        along, across = abs(math.cos(other.yaw - self.yaw)), abs(math.sin(other.yaw - self.yaw))
        for own, far in ((self, other), (other, self)):
            cos, sin = math.cos(own.yaw), math.sin(own.yaw)
            reach = (
                along * far.size[0] + across * far.size[1],
                across * far.size[0] + along * far.size[1],
            )
            gaps.append(abs(dx * cos + dy * sin) - (own.size[0] + reach[0]) / 2)
            gaps.append(abs(dy * cos - dx * sin) - (own.size[1] + reach[1]) / 2)
        return max(gaps)
