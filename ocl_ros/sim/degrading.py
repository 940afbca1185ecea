"""Video as a robot often gets it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from ocl_ros.values.frame import Frame

Degrade = Callable[[Frame, int], Frame]  # of a frame and its number


def _dark(frame: Frame, number: int) -> Frame:
    """A seventh of the light, and the sensor's noise."""
    grain = np.random.default_rng(number).standard_normal(frame.bgr.shape, np.float32) * 4
    return replace(frame, bgr=(frame.bgr / np.float32(7) + grain).clip(0, 255).astype(np.uint8))


def _blurred(frame: Frame, number: int) -> Frame:
    """Smeared over 5% of the width in any direction, as by a shaking camera."""
    half, angle = round(0.025 * frame.bgr.shape[1]), np.random.default_rng(number).uniform(0, np.pi)
    kernel, (dx, dy) = (
        np.zeros((2 * half + 1,) * 2, np.float32),
        np.rint(half * np.array([np.cos(angle), np.sin(angle)])).astype(int).tolist(),
    )
    cv2.line(kernel, (half - dx, half - dy), (half + dx, half + dy), 1)
    return replace(frame, bgr=cv2.filter2D(frame.bgr, -1, kernel / kernel.sum()))


def _hidden(frame: Frame, number: int) -> Frame:
    """Behind drifting bars that cover a third of the picture, too near the lens to have depth."""

    def bars(width: int) -> np.ndarray:
        return (np.arange(width) / width * 7 + 0.13 * number) % 1 < 1 / 3

    bgr = np.where(bars(frame.bgr.shape[1])[:, None], np.uint8(70), frame.bgr)
    depth = None if frame.depth is None else frame.depth * ~bars(frame.depth.shape[1])
    return replace(frame, bgr=bgr, depth=depth)


CONDITIONS: dict[str, Degrade] = {
    "clean": lambda frame, _: frame,
    "dark": _dark,
    "blurred": _blurred,
    "hidden": _hidden,
}
