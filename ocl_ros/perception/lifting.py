"""Slots in 3D: from depth where there is some, otherwise from parallax or from the floor."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from ocl_ros.perception.inference import Inference, spread_over
from ocl_ros.perception.masks import enlarge, fitted
from ocl_ros.perception.planes import FloorFinder, Patches, find_up, find_walls, levelling
from ocl_ros.values.frame import Frame
from ocl_ros.values.geometry import Intrinsics, pixel_rays, transform
from ocl_ros.values.labels import STANDING, SURFACES, best
from ocl_ros.values.sizes import RADII, densest
from ocl_ros.values.slots import Slot, Slots

LONGEST = 160  # pixels along the longer side of the picture that is lifted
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
_LEAST_DEPTH = 0.15  # of a mask


class Lifter:
    def __init__(self) -> None:
        self._world = ""
        self._floor, self._infer = FloorFinder(), Inference()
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
        lifted = self._infer(
            replace(slots, slots=tuple(lifted)), camera, pose, floor, fixed=frame.pose is not None
        )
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
            correction=frame.correction,
            floor=finder.floor,
            walls=find_walls(patches),
        )

    def _orient(self, frame: Frame, patches: Patches) -> tuple[np.ndarray, FloorFinder]:
        if frame.pose is None:
            self._up = find_up(patches, self._up + 0.1 * _LEVEL_UP)
            return levelling(self._up), FloorFinder()
        if frame.world != self._world:
            self._world, self._floor, self._infer = frame.world, FloorFinder(), Inference()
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
        # At a black chair's rim the mask catches what is behind it, so only its inside is asked.
        inner = (
            cv2.morphologyEx(slots.owners, cv2.MORPH_GRADIENT, np.ones((3, 3))).ravel()[owned] == 0
        )
        share = np.bincount(ids, usable * (inner + 0.02), len(areas)) / (
            np.bincount(ids, inner + 0.02, len(areas)) + 1e-9
        )
        lifted = []
        for slot in slots.slots:
            own = np.flatnonzero((ids == slot.id) & usable)
            if floor is not None and best(slot.raw)[0] in STANDING:  # seen between its legs
                own = own[points[own, 2] > floor + 0.06]
            if len(own) < 3 or share[slot.id] < _LEAST_DEPTH:
                lifted.append(slot)
                continue
            own = own[nearest_surface(ranges[own], np.sqrt(areas[slot.id]) / camera.fx)]
            label, middle = best(slot.raw)[0], ranges[own[len(own) // 2]]
            if label in RADII:
                own = own[densest(points[own], np.ones(len(own)), RADII[label])]
            elif label not in _LONG:  # a cup's mask spills onto the table behind it, with no gap
                width = max(slot.box[2] - slot.box[0], slot.box[3] - slot.box[1]) / focal * middle
                own = own[np.abs(ranges[own] - middle) <= 0.5 * width]
            spread = spread_over(np.sort(own))
            error = 0.02 + 0.003 * float(middle) ** 2
            lifted.append(
                replace(slot, points=points[spread].astype(np.float32), error=error, measured=True)
            )
        return lifted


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
