"""The renderer: exact colour, depth and item ids, by casting a ray through each pixel."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ocl_ros.sim.rooms import Room
from ocl_ros.sim.solids import Solid
from ocl_ros.values.geometry import Intrinsics, inverse, pixel_rays, transform

_SHADOW_CELL = 0.03  # metres


@dataclass(frozen=True)
class View:
    bgr: np.ndarray  # (h, w, 3) uint8
    depth: np.ndarray  # (h, w) metres along z
    items: np.ndarray  # (h, w) uint16 item ids; 0 is the room's shell


class Renderer:
    def __init__(self, room: Room, camera: Intrinsics) -> None:
        self._room, self._camera = room, camera
        owned = [(0, solid) for solid in room.shell]
        owned += [(n, solid) for n, item in enumerate(room.items, 1) for solid in item.solids]
        self._owners = np.array([owner for owner, _ in owned], np.uint16)
        self._solids = [solid for _, solid in owned]
        self._corners = np.array([solid.corners() for solid in self._solids])
        self._shadows = self._floor_shadows()

    def __call__(self, pose: np.ndarray) -> View:
        """`pose` is the optical frame's, in the room."""
        eye = pose[:3, 3]
        rays = pixel_rays(self._camera) @ pose[:3, :3].T.astype(np.float32)
        planar = np.ascontiguousarray(rays.transpose(2, 0, 1))
        depth = np.full(rays.shape[:2], 50, np.float32)
        nearest = np.zeros(rays.shape[:2], np.int16)
        for index, window in self._windows(pose):
            distances = self._solids[index].distances(eye, planar[:, window[0], window[1]])
            nearer = distances < depth[window]
            depth[window][nearer], nearest[window][nearer] = distances[nearer], index
        points = rays * depth[..., None] + eye.astype(np.float32)
        return View(self._shade(points, nearest, eye), depth, self._owners[nearest])

    def _windows(self, pose: np.ndarray) -> list[tuple[int, tuple[slice, slice]]]:
        """The part of the image that each solid can cover."""
        corners = transform(inverse(pose), self._corners)
        pixels, limit = self._camera.project(corners), (self._camera.width, self._camera.height)
        low = np.clip(np.floor(pixels.min(1)), 0, limit).astype(int)
        high = np.clip(np.ceil(pixels.max(1)) + 1, 0, limit).astype(int)
        seen = (corners[..., 2].max(1) > 0) & (high > low).all(1)
        return [
            (int(n), (slice(low[n, 1], high[n, 1]), slice(low[n, 0], high[n, 0])))
            for n in np.flatnonzero(seen)
        ]

    def _shade(self, points: np.ndarray, nearest: np.ndarray, eye: np.ndarray) -> np.ndarray:
        order = np.argsort(nearest.ravel(), kind="stable")
        indices, starts = np.unique(nearest.ravel()[order], return_index=True)
        surfaces = np.split(points.reshape(-1, 3)[order], starts[1:])
        colours = np.empty((nearest.size, 3), np.float32)
        colours[order] = np.vstack(
            [
                self._colour(self._solids[n], own, eye)
                for n, own in zip(indices, surfaces, strict=True)
            ]
        )
        cells = (points[..., :2] + np.array(self._room.half, np.float32)) / np.float32(_SHADOW_CELL)
        shadow = cv2.remap(self._shadows, cells, None, cv2.INTER_LINEAR)
        shadow *= np.clip(1 - points[..., 2] / 0.42, 0, 1)
        bgr = colours.reshape(points.shape) * (1 - 0.5 * shadow)[..., None]
        return cv2.convertScaleAbs(bgr, alpha=255)

    def _colour(self, solid: Solid, points: np.ndarray, eye: np.ndarray) -> np.ndarray:
        paint = solid.paint
        x, y, z = (points * np.array(paint.scale, np.float32)).T
        texel = _texture()[(x + z).astype(np.int32) & 255, (y + 2 * z).astype(np.int32) & 255]
        brightness = np.maximum(1 + paint.grain * texel, 0)
        if paint.glow:
            return np.asarray(brightness[:, None] * np.array(paint.bgr, np.float32))
        normals = solid.normals(points)
        lit = 0.5 + normals @ np.array([0.07, 0.04, 0.06], np.float32)
        for lamp in self._room.lamps.astype(np.float32):
            towards = lamp - points
            distance = np.sqrt(np.einsum("ni,ni->n", towards, towards))
            facing = np.einsum("ni,ni->n", towards, normals) / distance
            lit += np.maximum(facing, 0) * 0.55 / (1 + 0.18 * distance)
        colours = (brightness * lit)[:, None] * np.array(paint.bgr, np.float32)
        if paint.shine:
            colours = self._polished(colours, points, normals, eye)
        return np.asarray(colours * np.array(self._room.light, np.float32))

    def _polished(
        self, colours: np.ndarray, points: np.ndarray, normals: np.ndarray, eye: np.ndarray
    ) -> np.ndarray:
        """Dark but where the mirrored ray passes near a lamp, and whitest where it meets one."""
        rays = _unit(points - eye)
        mirrored = rays - 2 * (rays * normals).sum(1, keepdims=True) * normals
        facing = np.maximum((_unit(self._room.lamps[:, None] - points) * mirrored).sum(2), 0)
        sheen, glint = (facing**4).sum(0)[:, None], (facing**40).sum(0)[:, None]
        return np.asarray(colours * (0.55 + 0.7 * sheen) + 0.5 * glint)

    def _floor_shadows(self) -> np.ndarray:
        """How much stands over each cell of the floor."""
        half = np.array(self._room.half)
        cover = np.zeros(np.ceil(2 * half[::-1] / _SHADOW_CELL).astype(int), np.float32)
        for corners in self._corners[(self._owners > 0) & (self._corners[..., 2].min(1) < 0.8)]:
            outline = cv2.convexHull(((corners[:, :2] + half) / _SHADOW_CELL).astype(np.int32))
            cv2.fillConvexPoly(cover, outline, 1)
        return cv2.GaussianBlur(cover, (0, 0), 3)


@cache
def _texture() -> np.ndarray:
    noise = np.random.default_rng(0).normal(size=(256, 256)).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(noise, (0, 0), 0.7) * 1.5)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
