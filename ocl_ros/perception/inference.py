"""Places the slots that have no depth: black things, and everything if the camera gives none."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

import numpy as np

from ocl_ros.perception.parallax import Parallax
from ocl_ros.values.geometry import Box, Intrinsics, pixel_rays
from ocl_ros.values.labels import STANDING, SURFACES, best
from ocl_ros.values.sizes import CHAIR_HEIGHT, TABLE_HEIGHT, plausible
from ocl_ros.values.slots import Slot, Slots

POINTS = 128  # a slot
_RANGE = (0.45, 10.0)  # metres
_TABLEWARE = frozenset({"bottle", "bowl", "cup", "laptop", "vase"})


def spread_over(items: np.ndarray) -> np.ndarray:
    """At most POINTS of them, evenly."""
    if len(items) <= POINTS:
        return items
    return np.asarray(items[np.arange(POINTS) * (len(items) - 1) // (POINTS - 1)])


class Inference:
    def __init__(self) -> None:
        self._parallax = Parallax()
        self._feet: deque[float] = deque(maxlen=60)  # the heights at which tableware has stood
        self._chairs: deque[float] = deque(maxlen=60)  # the heights of measured chairs

    def __call__(
        self,
        slots: Slots,
        camera: Intrinsics,
        pose: np.ndarray,
        floor: float | None,
        *,
        fixed: bool,
    ) -> list[Slot]:
        """`camera` is at the size of `slots.owners`."""
        if fixed and slots.intrinsics:
            self._parallax.watch(slots.slots, slots.intrinsics, pose)
        placed = []
        for slot in slots.slots:
            label, score = best(slot.raw)
            if slot.measured and label == "chair" and score > 0.6 and floor is not None:
                self._chairs.append(float(slot.points[:, 2].max()) - floor)
            pixels = np.zeros(0) if slot.measured else np.flatnonzero(slots.owners == slot.id)
            if not len(pixels):
                placed.append(slot)
                continue
            rays = pixel_rays(camera).reshape(-1, 3)[spread_over(pixels)] @ pose[:3, :3].T
            if label in SURFACES:
                placed.append(self._lay_flat(slot, rays, pose[:3, 3], floor))
            else:
                whole = _whole(slot.id, pixels, slots.owners)
                placed.append(self._stand_up(slot, rays, pose[:3, 3], floor, whole))
        return placed

    def _lay_flat(self, slot: Slot, rays: np.ndarray, eye: np.ndarray, floor: float | None) -> Slot:
        """A table's mask is mostly its top: as high as what stands on it, or as tables usually are."""
        if floor is None and len(self._feet) < 3:
            return slot
        drop = (np.median(self._feet) if floor is None else floor + TABLE_HEIGHT) - eye[2]
        rays = rays[rays[:, 2] < -0.1]
        if drop > -0.2 or len(rays) < 8:
            return slot
        points = eye + rays * drop / rays[:, 2:]
        return replace(slot, points=points.astype(np.float32), error=0.1)

    def _stand_up(
        self,
        slot: Slot,
        rays: np.ndarray,
        eye: np.ndarray,
        floor: float | None,
        whole: tuple[bool, bool],
    ) -> Slot:
        """The mask as an upright cut-out, at the distance on which its cues agree."""
        label, ahead = best(slot.raw)[0], rays.mean(0) * (1, 1, 0)
        ahead /= np.linalg.norm(ahead) + 1e-9
        reach = rays @ ahead  # level metres along the line of sight, for each metre of z
        if reach.min() < 0.2:
            return slot
        descents, cues = -rays[:, 2] / reach, []  # a distance, and its relative error
        if (place := self._parallax.locate(slot.track)) is not None:
            cues.append((float((place - eye) @ ahead), 0.08))
        if floor is not None and label == "chair" and whole[0] and descents.min() > 0.05:
            # The chairs of one room are mostly alike.
            alike = len(self._chairs) >= 5
            drop = eye[2] - floor - (np.percentile(self._chairs, 70) if alike else CHAIR_HEIGHT)
            if drop > 0.25:
                cues.append((drop / descents.min(), (0.05 if alike else 0.09) / drop))
        if floor is not None and label in STANDING and whole[1] and descents.max() > 0.05:
            cues.append(((eye[2] - floor) / descents.max() + 0.15, 0.15))
        # A foot hidden in shadow or behind something puts it too far away, never too near.
        cues = [cue for cue in cues if _RANGE[0] < cue[0] < _RANGE[1]]
        cues = [cue for cue in cues if cue is cues[0] or cue[0] < 1.3 * cues[0][0]]
        if not cues:
            return slot
        distances, errors = np.array(cues).T
        distance, error = float(np.average(distances, weights=errors**-2)), float(errors.min())
        points = eye + rays * (distance / reach[:, None])
        cut_out = Box.around(points)
        if not plausible(label, cut_out, floor) or (
            floor is not None and cut_out.bottom < floor - 0.25
        ):
            return slot
        if label in _TABLEWARE:
            self._feet.append(cut_out.bottom + 0.2 * cut_out.size[2])  # its near rim hangs lower
        return replace(slot, points=points.astype(np.float32), error=error * distance)


def _whole(slot: int, pixels: np.ndarray, owners: np.ndarray) -> tuple[bool, bool]:
    """Whether a mask's top, and its foot, end neither at the picture's edge nor behind another slot."""
    top, foot = pixels[[0, -1]] // owners.shape[1]
    beneath = owners[foot + 1 : foot + 4, owners[foot] == slot]
    return bool(top > 1), bool(len(beneath) == 3 and not beneath.any())
