"""Where a look would teach the most."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ocl_ros.context.gist import Gist
from ocl_ros.context.layout import BEARINGS, walled
from ocl_ros.values.scene import SceneGraph

Point = tuple[float, float, float]
Interest = tuple[Point, float]

_AHEAD = math.cos(math.radians(28))
_SAME_PLACE = 0.5  # metres
_RETURN = 6.0  # seconds in which a place that was asked for becomes interesting again


class Gaze:
    """Prefers what is ahead, and has inhibition of return, so that an empty gap is not stared at."""

    def __init__(self) -> None:
        self._asked: list[tuple[Point, float]] = []

    def choose(self, interests: Iterable[Interest], scene: SceneGraph, now: float) -> Point | None:
        listed = list(interests)
        if not listed or scene.observer is None:
            return None
        points, interest = (np.array(column) for column in zip(*listed, strict=True))
        ways = points - scene.observer[:3, 3]
        ahead = ways @ scene.observer[:3, 2] > _AHEAD * np.linalg.norm(ways, axis=1)
        interest = interest * np.where(ahead, 1, 0.3)
        self._asked = [(point, time) for point, time in self._asked if now - time < _RETURN]
        for point, time in self._asked:
            interest[np.linalg.norm(points - point, axis=1) < _SAME_PLACE] *= (
                0.3 + 0.7 * (now - time) / _RETURN
            )
        return listed[int(interest.argmax())][0]

    def ask(self, point: Point, now: float) -> None:
        self._asked = [*self._asked[-50:], (point, now)]


def unseen(gist: Gist, scene: SceneGraph) -> list[Interest]:
    """Level with the camera, in each direction from it in which no wall is known yet."""
    if scene.observer is None:
        return []
    eye = scene.observer[:3, 3]
    spots = eye[:2] @ (1, 1j) + 3 * BEARINGS[~walled(gist.walls, eye[:2])]
    return [((spot.real, spot.imag, float(eye[2])), 1.0) for spot in spots.tolist()]
