"""Where the camera was: which world frame to use, and which way the images' frame points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ocl_ros.camera.transforms import Moment, Transforms
from ocl_ros.values.configs import NONE, CameraConfig
from ocl_ros.values.geometry import OPTICAL, inverse
from ocl_ros.values.listing import first_few

WORLD_FRAMES = ("map", "world", "odom")
_LISTED = 12  # frames in a warning


@dataclass(frozen=True)
class Place:
    camera: str  # the optical frame's id
    world: str = ""
    pose: np.ndarray | None = None
    correction: np.ndarray | None = None
    lacking: tuple[str, ...] = ()


class Placement:
    def __init__(self, transforms: Transforms, config: CameraConfig) -> None:
        self._transforms, self._axes, named = transforms, config.camera_axes, config.world_frame
        self._wanted = () if named == NONE else (named.lstrip("/"),) if named else WORLD_FRAMES

    def waits(self, frame: str, moment: Moment, *, starting: bool) -> bool:
        """Whether a better pose may yet come."""
        worlds = self._worlds(frame)
        if not worlds:
            return starting and bool(self._wanted)
        heard = [w for w in worlds if self._transforms.is_heard(w, frame, moment.time)]
        return self._transforms.lookup((heard or worlds)[0], frame, moment) is None

    def place(self, frame: str, moment: Moment) -> Place:
        camera, axes = self._optical(frame)
        lacking, worlds = [], self._worlds(frame)
        if camera != frame and self._axes == "auto":
            lacking.append(
                f"{frame} has an optical frame under it, so it is taken as x-forward; "
                "camera_axes settles this"
            )
        for world in worlds:
            pose = self._transforms.lookup(world, frame, moment, patient=False)
            if pose is None:
                continue
            if world != worlds[0]:
                lacking.append(f"no TF from {world} to {worlds[0]} at the image's stamp")
            if camera == frame and self._axes == "auto" and _looks_x_forward(pose):
                lacking.append(
                    f"z points up in {frame}, so the camera faces the ceiling or positions are "
                    "wrong: for an x-forward frame, set camera_axes to x_forward"
                )
            odometry = self._transforms.odometry_between(world, frame)
            correction = None
            if odometry:
                correction = self._transforms.lookup(world, odometry, moment, patient=False)
            return Place(camera, world, pose @ axes, correction, tuple(lacking))
        if self._wanted:
            wanted = f"{worlds[0]} at the image's stamp" if worlds else " or ".join(self._wanted)
            lacking.append(
                f"no TF from {frame or 'the image'} to {wanted}, so no lasting map; {self.listing()}"
            )
        return Place(camera, lacking=tuple(lacking))

    def between(self, target: str, source: str, moment: Moment) -> np.ndarray | None:
        """The pose of one lens in another."""
        pose = self._transforms.lookup(target, source, moment)
        if pose is None:
            return None
        return np.asarray(inverse(self._optical(target)[1]) @ pose @ self._optical(source)[1])

    def listing(self) -> str:
        frames = self._transforms.frames()
        return f"TF has {first_few(frames, _LISTED)}" if frames else "there is no TF at all"

    def _worlds(self, frame: str) -> list[str]:
        return [world for world in self._wanted if self._transforms.connected(world, frame)]

    def _optical(self, frame: str) -> tuple[str, np.ndarray]:
        """The optical frame's id, and its pose in `frame`. Names prove nothing, but a turn does."""
        if self._axes != "optical":
            for child, pose in self._transforms.mounted_on(frame):
                if np.abs(pose - OPTICAL).max() < 0.01:
                    return child, OPTICAL
        if self._axes == "x_forward":
            return f"{frame or 'camera'}_optical", OPTICAL
        return frame, np.eye(4)


def _looks_x_forward(pose: np.ndarray) -> bool:
    """Unrolled and pitched by less than 60 degrees, were it x-forward."""
    return bool(pose[2, 2] > 0.5 and abs(pose[2, 1]) < 0.3)
