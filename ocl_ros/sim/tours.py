"""A camera carried round a room, with a real sensor's faults."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ocl_ros.sim.render import Renderer, View
from ocl_ros.sim.rooms import Room
from ocl_ros.values.geometry import OPTICAL, Intrinsics, make_pose

CAMERA = Intrinsics(640, 480, 525.0, 525.0, 319.5, 239.5)
RATE = 7.5  # frames a second


@dataclass(frozen=True)
class Shot:
    time: float
    truth: View
    bgr: np.ndarray
    depth: np.ndarray  # noisy, with 0 in the holes
    pose: np.ndarray  # as a localiser would report it


def look(eye: np.ndarray, target: np.ndarray, roll: float = 0.0) -> np.ndarray:
    """The optical pose at `eye` that has `target` in the middle of the picture."""
    dx, dy, dz = target - eye
    angles = math.atan2(dy, dx), math.atan2(-dz, math.hypot(dx, dy)), roll
    return np.asarray(make_pose(eye, Rotation.from_euler("ZYX", angles).as_quat()) @ OPTICAL)


def path(room: Room, frames: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One lap of the aisle, looking in at the seating; in a suite, of each room in turn."""
    height, start = rng.uniform(1.25, 1.6), rng.uniform(0, 7)
    if not room.parts:
        return _lap(room, start + np.linspace(0, 2 * math.pi, frames, endpoint=False), height)
    poses = []
    for number, (x, part) in enumerate(room.parts):
        angles = np.linspace(-math.pi if number else 0, 2 * math.pi, frames // len(room.parts) + 1)
        poses += [
            make_pose(np.array([x, 0, 0]), np.eye(4)[3]) @ p for p in _lap(part, angles, height)
        ]
        if number + 1 < len(room.parts):  # straight on through the doorway
            for along in x + part.half[0] + np.linspace(-1.3, 0.8, 8):
                poses.append(look(np.array([along, 0, height]), np.array([along + 3, 0, 1.0])))
    return [poses[n] for n in np.linspace(0, len(poses) - 1, frames).astype(int)]


def _lap(room: Room, angles: np.ndarray, height: float) -> list[np.ndarray]:
    half, poses = np.array(room.half) - 0.7, []
    for angle in angles:
        outward = np.array([math.cos(angle), math.sin(angle)])
        spot = half * outward / np.linalg.norm(outward, 3)
        target = 0.25 * spot + 0.5 * math.sin(4 * angle) * outward[::-1] * (1, -1)
        poses.append(look(np.array([*spot, height]), np.array([*target, 0.5])))
    return poses


def photograph(view: View, rng: np.random.Generator) -> np.ndarray:
    grain = rng.standard_normal(view.bgr.shape, np.float32) * 2
    return cv2.convertScaleAbs(cv2.GaussianBlur(view.bgr, (0, 0), 0.7) + grain)


def sense_depth(view: View, rng: np.random.Generator) -> np.ndarray:
    """Noise that grows with range; holes at edges, on black surfaces, far away and at random."""
    shape = view.depth.shape

    def blotches(cell: int) -> np.ndarray:
        coarse = rng.standard_normal((shape[0] // cell, shape[1] // cell), np.float32)
        return cv2.resize(coarse, shape[::-1])

    step = cv2.morphologyEx(view.depth, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    black = (cv2.cvtColor(view.bgr, cv2.COLOR_BGR2GRAY) < 16) & (blotches(40) > -0.3)
    holes = (step > 0.1 * view.depth) | black | (view.depth > 8) | (blotches(12) > 1.6)
    return np.where(holes, 0, view.depth + blotches(3) * (0.002 + 0.002 * view.depth**2))


def tour(room: Room, *, frames: int, seed: int, camera: Intrinsics = CAMERA) -> Iterator[Shot]:
    rng, render = np.random.default_rng(seed), Renderer(room, camera)
    # A localiser's error wanders: about 1.5 cm and 0.3 degrees along each axis.
    errors = gaussian_filter1d(rng.normal(size=(frames, 6)), 3, axis=0) * 3.3
    for index, (pose, error) in enumerate(zip(path(room, frames, rng), errors, strict=True)):
        view = render(pose)
        slip = make_pose(0.015 * error[:3], Rotation.from_rotvec(0.005 * error[3:]).as_quat())
        yield Shot(index / RATE, view, photograph(view, rng), sense_depth(view, rng), pose @ slip)
