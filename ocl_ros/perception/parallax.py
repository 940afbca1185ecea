"""Where a tracked thing is, from the lines of sight to it as the camera moves."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import numpy as np

from ocl_ros.values.geometry import Intrinsics
from ocl_ros.values.labels import MOVING, best
from ocl_ros.values.slots import Slot

_VIEWS = 40
_NEW_VIEW = 0.03  # metres
_LEAST_SPREAD = 0.05  # radians: the deviation of the lines' directions
_MOST_MISS = 0.04  # radians: by how much the lines may miss their crossing


class Parallax:
    def __init__(self) -> None:
        self._lines: dict[int, deque[np.ndarray]] = {}  # an eye and a direction each

    def watch(self, slots: Sequence[Slot], camera: Intrinsics, pose: np.ndarray) -> None:
        for slot in slots:
            lines = self._lines.pop(slot.track, None) or deque(maxlen=_VIEWS)
            self._lines[slot.track] = lines
            x0, y0, x1, y1 = slot.box
            cut = (
                min(x0, camera.width - x1) < 0.02 * camera.width
            )  # so its middle is not the thing's
            moved = not lines or np.linalg.norm(lines[-1][:3] - pose[:3, 3]) > _NEW_VIEW
            if moved and not cut and not slot.measured and best(slot.raw)[0] not in MOVING:
                ray = pose[:3, :3] @ camera.unproject(np.array([[x0 + x1, y0 + y1]]) / 2)[0]
                lines.append(np.concatenate([pose[:3, 3], ray]))
        for track in list(self._lines)[:-200]:
            del self._lines[track]

    def locate(self, track: int) -> np.ndarray | None:
        """The crossing on the floor plan, since a box's top and bottom move as a thing is hidden."""
        lines = np.array(self._lines.get(track, ()))
        if len(lines) < 3:
            return None
        eyes, across = lines[:, :2], lines[:, [4, 3]] * (-1, 1)
        across /= np.linalg.norm(across, axis=1, keepdims=True) + 1e-9
        if np.linalg.eigvalsh(across.T @ across / len(lines))[0] < _LEAST_SPREAD**2:
            return None
        crossing = np.linalg.lstsq(across, (across * eyes).sum(1), rcond=None)[0]
        misses = ((crossing - eyes) * across).sum(1) / (
            np.linalg.norm(crossing - eyes, axis=1) + 1e-9
        )
        return np.append(crossing, 0) if misses.std() < _MOST_MISS else None
