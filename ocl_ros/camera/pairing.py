"""Joins each colour image with its depth, calibration and pose. Live topics and bags share this."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocl_ros.camera.calibration import intrinsics_of
from ocl_ros.camera.depth import decode_depth, register
from ocl_ros.camera.headers import frame_of, stamp_of
from ocl_ros.camera.images import decode_colour
from ocl_ros.camera.topics import CameraTopics
from ocl_ros.camera.transforms import Transforms
from ocl_ros.values.configs import NONE
from ocl_ros.values.frame import SECOND, Frame

WORLD_FRAMES = ("map", "world", "odom")
PATIENCE = SECOND // 2  # how long an image waits for the rest, by the clock of arrival
_SAME_MOMENT = SECOND // 500
_NEAR_ENOUGH = SECOND // 20
_QUEUE = 64


@dataclass(frozen=True)
class Capture:
    """A frame not yet decoded, so that dropping it is free and decoding can run elsewhere."""

    topics: CameraTopics
    stamp: int
    colour: Any
    info: Any
    depth: Any
    depth_info: Any
    depth_pose: np.ndarray | None  # in the colour camera's frame, where the two differ
    world: str
    pose: np.ndarray | None
    lacking: tuple[str, ...]  # what it has to do without, in words

    def __call__(self) -> Frame:
        bgr, depth = decode_colour(self.colour), None
        size, rectified = (bgr.shape[1], bgr.shape[0]), "rect" in self.topics.colour
        camera = self.info and intrinsics_of(self.info, size, rectified=rectified)
        if camera and self.depth:
            depth = decode_depth(self.depth)
            if self.depth_pose is not None:
                own = intrinsics_of(
                    self.depth_info, (depth.shape[1], depth.shape[0]), rectified=True
                )
                depth = register(depth, own, camera, self.depth_pose) if own else None
        name = frame_of(self.colour) or "camera"
        return Frame(bgr, self.stamp, name, camera, depth, self.world, self.pose)


@dataclass(frozen=True)
class _Arrival:
    time: int
    stamp: int
    message: Any


class Pairing:
    def __init__(self, topics: CameraTopics, transforms: Transforms, world_frame: str) -> None:
        self.topics = topics
        self._transforms = transforms
        self._worlds = (
            () if world_frame == NONE else (world_frame,) if world_frame else WORLD_FRAMES
        )
        self._colours: deque[_Arrival] = deque(maxlen=_QUEUE)
        self._depths: deque[_Arrival] = deque(maxlen=_QUEUE)
        self._infos: dict[str, Any] = {}
        self._began: int | None = None

    def add(self, topic: str, message: Any, time: int) -> None:
        arrival = _Arrival(time, stamp_of(message) or time, message)
        if topic == self.topics.colour:
            self._colours.append(arrival)
            self._began = time if self._began is None else self._began
        elif topic == self.topics.depth:
            self._depths.append(arrival)
        else:
            self._infos[topic] = message

    def ready(self, time: int) -> list[Capture]:
        """The images, in order, that have all they need or have waited long enough."""
        captures = []
        while self._colours:
            colour = self._colours[0]
            if (
                time - colour.time < PATIENCE
                and len(self._colours) < _QUEUE
                and self._waits(colour, time)
            ):
                break
            captures.append(self._capture(self._colours.popleft()))
        return captures

    def _world(self, camera: str) -> str:
        return next((w for w in self._worlds if self._transforms.connected(w, camera)), "")

    def _waits(self, colour: _Arrival, time: int) -> bool:
        camera = frame_of(colour.message)
        world, starting = self._world(camera), time - (self._began or 0) < PATIENCE
        if starting and ((self._worlds and not world) or self.topics.info not in self._infos):
            return True
        if self.topics.depth:
            latest = self._depths[-1] if self._depths else None
            flowing = starting or (latest is not None and time - latest.time < 2 * PATIENCE)
            if flowing and (latest is None or latest.stamp < colour.stamp - _SAME_MOMENT):
                return True
        return bool(world) and self._transforms.lookup(world, camera, colour.stamp) is None

    def _capture(self, colour: _Arrival) -> Capture:
        camera, stamp, lacking = frame_of(colour.message), colour.stamp, []
        info, depth_info = (
            self._infos.get(self.topics.info),
            self._infos.get(self.topics.depth_info),
        )
        if info is None or intrinsics_of(info, (1, 1), rectified=True) is None:
            lacking.append(f"no calibration for {self.topics.colour}, so 3D is off")
        nearest = min(reversed(self._depths), key=lambda d: abs(d.stamp - stamp), default=None)
        depth = nearest.message if nearest and abs(nearest.stamp - stamp) <= _NEAR_ENOUGH else None
        if self.topics.depth and depth is None:
            lacking.append(f"nothing on {self.topics.depth} is stamped within 50 ms of the colour")
        depth_pose = None
        if depth and frame_of(depth) != camera:
            depth_pose = self._transforms.lookup(camera, frame_of(depth), stamp)
            if depth_pose is None or depth_info is None:
                lacking.append(
                    f"depth is in {frame_of(depth)}, with no calibration or TF to {camera}"
                )
                depth = None
        world = self._world(camera)
        pose = self._transforms.lookup(world, camera, stamp) if world else None
        if self._worlds and pose is None:
            wanted = f"{world} at the image's stamp" if world else " or ".join(self._worlds)
            lacking.append(f"no TF from {camera or 'the image'} to {wanted}, so no lasting map")
        world = "" if pose is None else world
        return Capture(
            self.topics,
            stamp,
            colour.message,
            info,
            depth,
            depth_info,
            depth_pose,
            world,
            pose,
            tuple(lacking),
        )
