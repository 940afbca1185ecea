"""Flat shapes that slide and turn, with their true factors."""

from __future__ import annotations

import cv2
import numpy as np

FACTORS = ("x", "y", "rotation")  # each from 0 to 1: rightwards, upwards, anticlockwise
SIDE = 32  # pixels
TRAVEL = 12.0  # pixels, over the range of x or y
TURN = 80.0  # degrees, over the range of rotation
STEP = 1 / 8  # the most that a factor changes between neighbouring frames
NOISE = 0.02  # of full ink, on every pixel
ZOOM = 8


def _shape(strokes: list[np.ndarray], *, filled: bool = False) -> np.ndarray:
    """Strokes are points in pixels from the centre."""
    large = np.zeros((SIDE * ZOOM, SIDE * ZOOM), np.uint8)
    points = [np.rint((stroke + SIDE / 2) * ZOOM).astype(np.int32) for stroke in strokes]
    if filled:
        cv2.fillPoly(large, points, 255)
    else:
        cv2.polylines(large, points, False, 255, 3 * ZOOM)
    small = cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small.astype(np.float32) / 255, (0, 0), 0.7)


def heart() -> np.ndarray:
    t = np.linspace(0, 2 * np.pi, 80)
    height = 13 * np.cos(t) - 5 * np.cos(2 * t) - 2 * np.cos(3 * t) - np.cos(4 * t)
    return _shape([np.c_[16 * np.sin(t) ** 3, -height - 1] / 2], filled=True)


def lines() -> list[np.ndarray]:
    """The vertical one, then the horizontal."""
    return [_shape([np.outer((-7, 7), way)]) for way in ((0, 1), (1, 0))]


def scribble(rng: np.random.Generator) -> np.ndarray:
    """Three joined strokes, between points on a circle."""
    angles = rng.permutation(8)[:4] * np.pi / 4 + rng.uniform(0, np.pi / 4)
    return _shape([7 * np.c_[np.cos(angles), np.sin(angles)]])


def render(shape: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """(n, SIDE²) pictures of a shape at (n, 3) factors."""
    pictures = np.empty((len(factors), SIDE, SIDE), np.float32)
    for picture, (x, y, turn) in zip(pictures, (factors - 0.5).tolist(), strict=True):
        warp = cv2.getRotationMatrix2D(((SIDE - 1) / 2,) * 2, TURN * turn, 1)
        warp[:, 2] += TRAVEL * x, -TRAVEL * y
        cv2.warpAffine(shape, warp, (SIDE, SIDE), picture)
    return pictures.reshape(len(factors), -1)


def noisy(pictures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return pictures + NOISE * (2 * rng.random(pictures.shape, np.float32) - 1)


def draw_steps(count: int, rng: np.random.Generator) -> np.ndarray:
    """All factors change at once, each by its own amount."""
    return rng.uniform(-STEP, STEP, (count, len(FACTORS)))


def draw_starts(steps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Anywhere from which the step stays in range."""
    return rng.uniform(np.maximum(-steps, 0), 1 - np.maximum(steps, 0))


def film(
    shape: np.ndarray, steps: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The two frames of an episode for each step. No episode continues another."""
    starts = draw_starts(steps, rng)
    return noisy(render(shape, starts), rng), noisy(render(shape, starts + steps), rng)
