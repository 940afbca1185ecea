"""Slots in 3D: from depth where there is some, otherwise from parallax or from the floor."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from ocl_ros.perception.masks import enlarge, fitted
from ocl_ros.perception.parallax import Parallax
from ocl_ros.perception.planes import FloorFinder, Patches, find_up, find_walls, levelling
from ocl_ros.values.frame import Frame
from ocl_ros.values.geometry import Box, Intrinsics, pixel_rays, transform
from ocl_ros.values.labels import STANDING, SURFACES, best
from ocl_ros.values.sizes import RADII, densest, plausible
from ocl_ros.values.slots import Slot, Slots

LONGEST = 160  # pixels along the longer side of the picture that is lifted
POINTS = 128  # a slot
_LEVEL_UP = np.array([0.0, -1, 0])  # in the frame of a camera held level
# These may be seen end on, and so be far deeper than they look wide.
_LONG = SURFACES | {
    "bed",
    "bench",
    "board",
    "cabinet",
    "curtain",
    "door",
    "picture",
    "rug",
    "shelf",
    "sofa",
    "window",
}
_FARTHEST = 10.0  # metres
_LEAST_DEPTH = 0.2  # of a mask; less is likely the wall behind a black chair, at the mask's rim


class Lifter:
    def __init__(self) -> None:
        self._world = ""
        self._floor, self._parallax = FloorFinder(), Parallax()
        self._up = _LEVEL_UP

    def __call__(self, slots: Slots, frame: Frame) -> Slots:
        """`slots.owners` comes at the lifted size, and leaves at half that."""
        height, width = slots.owners.shape
        coarse = fitted(width, height, LONGEST // 2)
        flat = replace(slots, owners=enlarge(slots.owners, coarse))
        if frame.intrinsics is None or (frame.depth is None and frame.pose is None):
            return flat
        camera = frame.intrinsics.resized(width, height)
        depth = np.zeros((height, width), np.float32)
        if frame.depth is not None:
            depth = enlarge(frame.depth, (width, height))
            depth = np.where(depth < _FARTHEST, depth, np.float32(0))
        patches = Patches.of(pixel_rays(camera) * depth[..., None], slots.owners)
        pose, finder = self._orient(frame, patches)
        patches = patches.moved(pose)
        finder.update(patches, pose[2, 3])
        floor = finder.floor.top if finder.floor else None
        lifted = self._measure(slots, depth, camera, pose, floor)
        if frame.pose is not None:
            self._parallax.watch(lifted, frame.intrinsics, pose)
        lifted = [s if s.measured else self._infer(s, slots, camera, pose, floor) for s in lifted]
        nearest = cv2.erode(np.where(depth > 0, depth, np.float32(np.inf)), np.ones((2, 2)))
        nearest = enlarge(nearest, coarse)
        return replace(
            flat,
            slots=tuple(lifted),
            depth=None
            if frame.depth is None
            else np.where(nearest < _FARTHEST, nearest, np.float32(0)),
            frame=frame.world or level_frame(frame.camera),
            fixed=frame.pose is not None,
            pose=pose,
            floor=finder.floor,
            walls=find_walls(patches),
        )

    def _orient(self, frame: Frame, patches: Patches) -> tuple[np.ndarray, FloorFinder]:
        if frame.pose is None:
            self._up = find_up(patches, self._up + 0.1 * _LEVEL_UP)
            return levelling(self._up), FloorFinder()
        if frame.world != self._world:
            self._world, self._floor, self._parallax = frame.world, FloorFinder(), Parallax()
        return frame.pose, self._floor

    @staticmethod
    def _measure(
        slots: Slots,
        depth: np.ndarray,
        camera: Intrinsics,
        pose: np.ndarray,
        floor: float | None,
    ) -> list[Slot]:
        owned, focal = np.flatnonzero(slots.owners), camera.fx * slots.size[0] / camera.width
        ids, ranges = slots.owners.ravel()[owned], depth.ravel()[owned]
        areas = np.bincount(ids, minlength=len(slots.slots) + 1)
        points = transform(pose, pixel_rays(camera).reshape(-1, 3)[owned] * ranges[:, None])
        usable = ranges > 0
        lifted = []
        for slot in slots.slots:
            own = np.flatnonzero((ids == slot.id) & usable)
            if floor is not None and best(slot.raw)[0] in STANDING:  # seen between its legs
                own = own[points[own, 2] > floor + 0.06]
            if len(own) < max(_LEAST_DEPTH * areas[slot.id], 3):
                lifted.append(slot)
                continue
            own = own[nearest_surface(ranges[own], np.sqrt(areas[slot.id]) / camera.fx)]
            label, middle = best(slot.raw)[0], ranges[own[len(own) // 2]]
            if label in RADII:
                own = own[densest(points[own], np.ones(len(own)), RADII[label])]
            elif label not in _LONG:  # a cup's mask spills onto the table behind it, with no gap
                width = max(slot.box[2] - slot.box[0], slot.box[3] - slot.box[1]) / focal * middle
                own = own[np.abs(ranges[own] - middle) <= 0.5 * width]
            spread = np.sort(own)[np.linspace(0, len(own) - 1, min(len(own), POINTS)).astype(int)]
            error = 0.02 + 0.003 * float(middle) ** 2
            lifted.append(
                replace(slot, points=points[spread].astype(np.float32), error=error, measured=True)
            )
        return lifted

    def _infer(
        self, slot: Slot, slots: Slots, camera: Intrinsics, pose: np.ndarray, floor: float | None
    ) -> Slot:
        """The mask as a flat cut-out, standing where parallax or its foot on the floor puts it."""
        rays = pixel_rays(camera)[slots.owners == slot.id] @ pose[:3, :3].T
        if not len(rays):
            return slot
        eye, ahead = pose[:3, 3], rays.mean(0) * (1, 1, 0)
        ahead /= np.linalg.norm(ahead) + 1e-9
        reach = rays @ ahead  # level metres along the line of sight, for each metre of z
        place, error = self._parallax.locate(slot.track), 0.06
        if place is not None:
            distance = float((place - eye) @ ahead)
        elif (
            floor is not None
            and best(slot.raw)[0] in STANDING
            and slot.box[3] < 0.97 * slots.size[1]
        ):
            descent = float(np.max(-rays[:, 2] / np.maximum(reach, 1e-3)))
            distance, error = (eye[2] - floor) / max(descent, 1e-3) + 0.15, 0.12
        else:
            return slot
        if not 0.3 < distance < _FARTHEST or reach.min() < 0.2:
            return slot
        spread = np.linspace(0, len(rays) - 1, min(len(rays), POINTS)).astype(int)
        points = eye + rays[spread] * (distance / reach[spread, None])
        cut_out = Box.around(points)
        if not plausible(best(slot.raw)[0], cut_out, floor) or (
            floor is not None and cut_out.bottom < floor - 0.25
        ):
            return slot
        return replace(slot, points=points.astype(np.float32), error=error * distance)


def level_frame(camera: str) -> str:
    """The name of the camera's frame turned upright, which stands in for a missing world frame."""
    return f"{camera}_level"


def nearest_surface(ranges: np.ndarray, span: float) -> np.ndarray:
    """Indices, near to far, of the nearest sizeable run of ranges without a gap.

    A mask also catches the wall between a chair's slats. `span` is the thing's size in radians: the
    larger it is, the wider the gaps that its own parts may leave.
    """
    order = np.argsort(ranges, kind="stable")
    ordered = ranges[order]
    gaps = np.diff(ordered) > 0.03 + ordered[:-1] * (0.015 + 0.25 * min(span, 0.3))
    bounds = np.concatenate([[0], np.flatnonzero(gaps) + 1, [len(order)]])
    sizes = np.diff(bounds)
    run = int(np.argmax(sizes >= 0.4 * sizes.max()))
    return order[bounds[run] : bounds[run + 1]]
