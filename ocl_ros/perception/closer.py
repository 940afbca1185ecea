"""A closer look: the network once more, on the part of the picture that the context asks about."""

from __future__ import annotations

import numpy as np

from ocl_ros.perception.masks import enlarge
from ocl_ros.perception.runtimes import Runtime
from ocl_ros.values.boxes import box_ious
from ocl_ros.values.frame import Frame
from ocl_ros.values.geometry import inverse, transform
from ocl_ros.values.weights import HINTS, MASK_ZOOM, Prediction
from ocl_ros.values.world_model import WorldModel

Window = tuple[int, int, int, int]  # x0, y0, x1, y1 in pixels

_PATCHES = 13  # along a side
_SPAN = 1.5  # metres round the place
_SIDES = (0.25, 0.5)  # of the picture's shorter side; a wider window would magnify nothing
_RIM = 0.3  # patches: a thing this near the window's edge may be cut off


class CloserLooks:
    def __init__(self) -> None:
        self._credit, self._answered = 1.0, -1

    def window(self, world: WorldModel | None, frame: Frame, share: float) -> Window | None:
        """Where to look in this frame: once a request, and in no more than a `share` of the frames."""
        self._credit = min(self._credit + share, 1)
        if not share or self._credit < 1 or world is None or world.stamp == self._answered:
            return None
        camera = frame.intrinsics
        if not (world.look_at and camera and world.holds_at(frame.stamp)):
            return None
        if frame.pose is None or world.frame != frame.world:
            return None
        point = transform(inverse(frame.pose), np.array([world.look_at]))
        pixel, size = camera.project(point)[0], np.array(frame.bgr.shape[1::-1])
        wanted = camera.fx * _SPAN / max(point[0, 2], 1e-3) / size.min()
        side = round(np.clip(wanted, *_SIDES) * size.min())
        if wanted > 2 * _SIDES[1] or side < _PATCHES or not ((pixel >= 0) & (pixel < size)).all():
            return None
        x, y = np.clip(np.rint(pixel - side / 2), 0, size - side).astype(int).tolist()
        self._credit, self._answered = 0.0, world.stamp
        return x, y, x + side, y + side


def look_closer(
    runtime: Runtime, frame: Frame, window: Window, prediction: Prediction, least: float
) -> Prediction:
    """With each whole thing in the window that scores `least`, where that beats the first look."""
    x0, y0, x1, y1 = window
    features = runtime.encode([frame.bgr[y0:y1, x0:x1]], (_PATCHES, _PATCHES))[0]
    close = runtime.predict(features, np.zeros((HINTS, 4), np.float32))
    cells = np.array(prediction.owners.shape[::-1]) / frame.bgr.shape[1::-1]  # mask pixels a pixel
    left, top, right, bottom = np.rint(np.array(window) * np.tile(cells, 2)).astype(int).tolist()
    placed = (close.boxes * (x1 - x0) / _PATCHES + (x0, y0) * 2) * np.tile(cells, 2) / MASK_ZOOM
    whole = (close.boxes[:, :2] > _RIM).all(1) & (close.boxes[:, 2:] < _PATCHES - _RIM).all(1)

    scores, boxes, owners, margins, latents = (part.copy() for part in prediction[:5])
    inside, size = np.s_[top:bottom, left:right], (max(right - left, 1), max(bottom - top, 1))
    for index in np.flatnonzero(whole & (close.scores.max(1) >= least)):
        strengths = scores.max(1)
        same = strengths * (box_ious(placed[index, None], boxes)[0] > 0.45)
        slot = same.argmax() if same.any() else strengths.argmin()
        if close.scores[index].max() <= strengths[slot] or right == left or bottom == top:
            continue
        scores[slot], boxes[slot], latents[slot] = (
            close.scores[index],
            placed[index],
            close.latents[index],
        )
        mask = enlarge(close.owners, size) == index + 1
        owners[owners == slot + 1] = 0
        owners[inside][mask], margins[inside][mask] = slot + 1, enlarge(close.margins, size)[mask]
    return prediction._replace(
        scores=scores, boxes=boxes, owners=owners, margins=margins, latents=latents
    )
