"""Which way is up, where the floor is, and which walls are in view, from depth."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from ocl_ros.values.geometry import Box, turn

_LEVEL = math.cos(math.radians(20))
_STEP = 0.04  # metres of height in one bin of the floor's votes
_BROAD = 0.15  # pictures' worth of votes that make a surface broad, whatever else is broader
_WALL_AREA = 0.04  # of the picture
_THICKNESS = 0.04


@dataclass(frozen=True)
class Patches:
    """Small flat pieces of the surfaces in view."""

    points: np.ndarray  # (n, 3)
    normals: np.ndarray  # (n, 3) towards the camera
    bare: np.ndarray  # (n,) whether no slot owns it
    share: float  # of the picture, that each stands for

    @classmethod
    def of(cls, cloud: np.ndarray, owners: np.ndarray) -> Patches:
        """From an (h, w, 3) cloud in the camera's frame, with zeros where there is no depth."""
        whole = cv2.erode((cloud[..., 2] > 0).view(np.uint8), np.ones((3, 3)))[1::4, 1::4] > 0
        grid = cv2.blur(cloud, (3, 3))[1::4, 1::4]
        middle, down, right = grid[1:-1, 1:-1], grid[2:, 1:-1], grid[1:-1, 2:]
        up, left = grid[:-2, 1:-1], grid[1:-1, :-2]
        bend = np.abs(down + up - 2 * middle)[..., 2] + np.abs(right + left - 2 * middle)[..., 2]
        flat = whole[1:-1, 1:-1] & (bend < 0.04 * middle[..., 2])
        normals = np.cross((down - up)[flat], (right - left)[flat])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
        bare = owners[1::4, 1::4][1:-1, 1:-1][flat] == 0
        return cls(middle[flat], normals, bare, 1 / max(flat.size, 1))

    def moved(self, pose: np.ndarray) -> Patches:
        rotation = pose[:3, :3].T
        return Patches(
            self.points @ rotation + pose[:3, 3], self.normals @ rotation, self.bare, self.share
        )


def find_up(patches: Patches, guess: np.ndarray) -> np.ndarray:
    """The direction near `guess` that level surfaces face and upright ones do not."""
    up = guess
    for degrees in (50, 30, 15, 10):
        along = patches.normals @ up
        level = patches.normals[np.abs(along) > math.cos(math.radians(degrees))]
        upright = patches.normals[np.abs(along) < math.sin(math.radians(min(degrees, 20)))]
        scatter = level.T @ level - upright.T @ upright + 5 * np.outer(up, up)
        found = np.linalg.eigh(scatter)[1][:, -1]
        up = found * np.sign(found @ up or 1)
    return up


def levelling(up: np.ndarray) -> np.ndarray:
    """The camera's pose in a frame at its own origin, with z up and x the way that it looks."""
    left = np.cross(up, [0, -0.01, 1])
    left /= np.linalg.norm(left)
    pose = np.eye(4)
    pose[:3, :3] = [np.cross(left, up), left, up]
    return pose


class FloorFinder:
    """The floor is the lowest broad level surface that no object owns, over recent frames."""

    def __init__(self) -> None:
        self.floor: Box | None = None
        self._votes: dict[int, float] = defaultdict(float)

    def update(self, patches: Patches, camera_height: float) -> None:
        below = patches.points[:, 2] < camera_height
        level = patches.points[patches.bare & below & (patches.normals[:, 2] > _LEVEL)]
        # A surface with much in view beneath it is a table top, even if no slot says so.
        lowest = np.sort(patches.points[:, 2])[round(0.02 / patches.share) :][:1]
        level = level[level[:, 2] < lowest.min(initial=np.inf) + 0.15]
        if len(level) * patches.share < 0.005:
            return
        self._votes = defaultdict(float, {k: v * 0.99 for k, v in self._votes.items() if v > 1e-3})
        for step, count in zip(
            *np.unique(np.rint(level[:, 2] / _STEP), return_counts=True), strict=True
        ):
            self._votes[int(step)] += count * patches.share
        near = {k: sum(self._votes.get(k + d, 0) for d in (-1, 0, 1)) for k in self._votes}
        broad = [k for k, votes in near.items() if votes >= min(0.2 * max(near.values()), _BROAD)]
        peak = max((k for k in broad if k <= min(broad) + 3), key=near.__getitem__)
        height = (
            sum(self._votes.get(peak + d, 0) * (peak + d) for d in (-1, 0, 1)) / near[peak] * _STEP
        )
        seen = level[np.abs(level[:, 2] - height) < 2 * _STEP]
        if len(seen):
            low, high = seen.min(0), seen.max(0)
            low[2], high[2] = height - _THICKNESS, height
            self.floor = Box.between(low, high)


def find_walls(patches: Patches) -> tuple[Box, ...]:
    """The large upright planes that no object owns."""
    upright = patches.bare & (np.abs(patches.normals[:, 2]) < 0.25)
    points, normals = patches.points[upright], patches.normals[upright]
    walls: list[Box] = []
    while len(points) * patches.share >= _WALL_AREA and len(walls) < 3:
        trials = slice(None, None, len(points) // 16 + 1)
        facing = normals[trials] @ normals.T > _LEVEL
        # The mean of the like normals is far less noisy than any one of them.
        across = (facing @ normals)[:, :2]
        across /= np.linalg.norm(across, axis=1, keepdims=True)
        offsets = across @ points[:, :2].T - (across * points[trials, :2]).sum(1, keepdims=True)
        fits = facing & (np.abs(offsets) < 0.1)
        best = int(fits.sum(1).argmax())
        on, yaw = fits[best], math.atan2(across[best, 1], across[best, 0])
        local = points[on] @ turn(yaw)
        if on.sum() * patches.share < _WALL_AREA:
            break
        low, high = local.min(0), local.max(0)
        low[0], high[0] = local[:, 0].mean() - _THICKNESS, local[:, 0].mean()
        if high[1] - low[1] > 0.6 and high[2] - low[2] > 0.8:
            walls.append(Box.between(low, high, yaw))
        points, normals = points[~on], normals[~on]
    return tuple(walls)
