"""A drawing as parts: small pieces of stroke, each with the look of the ink around it."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

SIDE = 78  # pixels of the centred drawing
RADIUS = 15.0  # its ink's rms distance from the centre, in those pixels
SQUARING = 0.15  # of the way to being as wide as it is tall
CELL = 3  # pixels to a part
WAYS = np.arange(4, dtype=np.float32) * np.float32(np.pi / 4)  # in which an edge can run
TURNS = np.arange(8) * np.pi / 4
AROUND = np.r_[[[0, 0]], 3.5 * np.c_[np.cos(TURNS), np.sin(TURNS)]]  # where a part's look is read


def framed(drawing: np.ndarray) -> np.ndarray:
    points = np.argwhere(drawing)[:, ::-1]
    spreads = points.std(0) + 2
    size = np.hypot(*spreads)
    scales = RADIUS / size * (size / 2**0.5 / spreads) ** SQUARING
    warp = np.c_[np.diag(scales), SIDE / 2 - scales * points.mean(0)]
    soft = cv2.GaussianBlur(drawing.astype(np.float32), (0, 0), 0.8)
    return cv2.warpAffine(soft, warp, (SIDE, SIDE))


def stroke_points(picture: np.ndarray) -> np.ndarray:
    """(n, 2) pixels: the centre of the ink in each cell that has some."""
    ys, xs = np.indices(picture.shape, np.float32)
    ink, x, y = (
        cv2.resize(picture * w, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
        for w in (1, xs, ys)
    )
    return (np.stack([x, y], -1) / np.maximum(ink, 1e-6)[..., None])[ink > 0.25 * ink.max()]


def stroke_looks(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Unit vectors: how much edge runs each way, at each point and on a ring around it."""
    soft = cv2.GaussianBlur(picture, (0, 0), 1)
    strength, angle = cv2.cartToPolar(*(cv2.Sobel(soft, -1, x, 1 - x) for x in (1, 0)))
    edges = cv2.GaussianBlur(
        strength[..., None] * np.cos(angle[..., None] - WAYS) ** 6, (0, 0), 1.5
    )
    spots = (points[:, None] + AROUND).astype(np.float32)
    looks = np.sqrt(cv2.remap(edges, spots, None, cv2.INTER_LINEAR))
    looks[:, 0] *= 1.5
    looks = looks.reshape(len(points), -1)
    return looks / np.maximum(np.linalg.norm(looks, axis=1, keepdims=True), 1e-6)


def parts(drawing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features, and places in radii."""
    picture = framed(drawing)
    points = stroke_points(picture)
    return stroke_looks(picture, points), points / RADIUS


def stroke_episodes(
    drawings: Sequence[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each drawing's parts, before and after a small turn, stretch and shear; and their episodes."""
    before, after = [], []
    for picture in map(framed, drawings):
        turn, wide, tall, shear = rng.uniform(-0.2, 0.2, 4)
        linear = np.array([[1 + wide, shear - turn], [shear + turn, 1 + tall]])
        shift = (np.eye(2) - linear) @ (SIDE / 2, SIDE / 2)
        points = stroke_points(picture)
        before.append(stroke_looks(picture, points))
        moved = cv2.warpAffine(picture, np.c_[linear, shift], (SIDE, SIDE))
        after.append(stroke_looks(moved, points @ linear.T + shift))
    episodes = np.repeat(np.arange(len(before)), [len(looks) for looks in before])
    return np.concatenate(before), np.concatenate(after), episodes
