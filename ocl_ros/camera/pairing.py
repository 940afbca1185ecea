"""Joins each colour image with its depth, calibration and pose. Live topics and bags share this."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocl_ros.camera.calibration import intrinsics_of, is_rectified, is_same_view, shape_of
from ocl_ros.camera.depth import decode_depth, depth_size, register
from ocl_ros.camera.depth_queue import Arrival, DepthQueue
from ocl_ros.camera.detections import DETECTOR_PATIENCE, DetectorQueue, read_detections
from ocl_ros.camera.headers import frame_of, stamp_of
from ocl_ros.camera.images import colour_size, decode_colour
from ocl_ros.camera.placement import Place, Placement
from ocl_ros.camera.topics import CameraTopics
from ocl_ros.camera.transforms import JUMP, Moment, Transforms
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND, Frame
from ocl_ros.values.geometry import Intrinsics

PATIENCE = SECOND // 2  # how long an image waits for the rest, by the clock of arrival
_QUEUE = 64
_SAME_SHAPE = 0.03  # the difference in aspect that rounding a size can make


@dataclass(frozen=True)
class _Depth:
    message: Any
    lens: tuple[Intrinsics, np.ndarray] | None = None  # and its pose, if it is not the colour's

    def seen_by(self, camera: Intrinsics) -> np.ndarray:
        depth = decode_depth(self.message)
        return register(depth, self.lens[0], camera, self.lens[1]) if self.lens else depth


@dataclass(frozen=True)
class Capture:
    """A frame not yet decoded, so that dropping it is free and decoding can run elsewhere."""

    stamp: int  # the time of arrival, if the image has none
    colour: Any
    camera: Intrinsics | None
    depth: _Depth | None
    place: Place
    lacking: tuple[str, ...]  # what it has to do without, in words
    detections: Any = None

    def __call__(self) -> Frame:
        bgr, place = decode_colour(self.colour), self.place
        return Frame(
            bgr,
            self.stamp,
            place.camera or "camera",
            self.camera,
            self.depth.seen_by(self.camera) if self.depth and self.camera else None,
            place.world,
            place.pose,
            place.correction,
            read_detections(self.detections) if self.detections else (),
        )


class Pairing:
    def __init__(self, topics: CameraTopics, transforms: Transforms, config: CameraConfig) -> None:
        self.topics = topics
        self._placement = Placement(transforms, config)
        self._colours: deque[Arrival] = deque()
        self._depths = DepthQueue(_QUEUE)
        self._detector, self._detections = config.detector_topic, DetectorQueue(_QUEUE)
        self._infos: dict[str, Any] = {}
        self._began: int | None = None
        self._last_stamp = 0

    def add(self, topic: str, message: Any, time: int) -> None:
        arrival = Arrival(time, stamp_of(message), message)
        if topic == self.topics.colour:
            self._colours.append(arrival)
            self._began = time if self._began is None else self._began
        elif topic == self.topics.depth:
            self._depths.add(arrival)
        elif topic == self._detector:
            self._detections.add(arrival)
        else:
            self._infos[topic] = message

    def ready(self, time: int) -> list[Capture]:
        """The images, in order, that have all they need or have waited long enough."""
        captures = []
        while self._colours:
            colour = self._colours[0]
            waited = time - colour.time
            if len(self._colours) < _QUEUE and (
                (0 <= waited < PATIENCE and self._waits(colour, time))
                or (0 <= waited < DETECTOR_PATIENCE and self._detections.may_answer(colour))
            ):
                break
            detections = self._detections.take(self._colours.popleft())
            # Its things would count as missed in each image that a slow detector passes over.
            if detections or not self._detections.is_working(colour.time):
                captures.append(self._capture(colour, detections))
        return captures

    def _waits(self, colour: Arrival, time: int) -> bool:
        starting = time - (self._began or 0) < PATIENCE
        if starting and (self.topics.info not in self._infos or self._detector):
            return True
        if 0 < colour.stamp < self._last_stamp - JUMP:  # until TF too has gone back
            return True
        flowing = self.topics.depth and (starting or self._depths.flowing(time))
        if flowing and not self._depths.has_passed(colour):
            return True
        moment = Moment(colour.stamp, colour.time)
        return self._placement.waits(frame_of(colour.message), moment, starting=starting)

    def _capture(self, colour: Arrival, detections: Any) -> Capture:
        self._last_stamp, lacking = colour.stamp, list(filter(None, [self.topics.missing]))
        if not colour.stamp and colour.time:
            lacking.append(f"{self.topics.colour} has no stamps, so it is paired by arrival")
        if self._detector and not detections:
            lacking.append(f"nothing on {self._detector} has the image's stamp, within 2 s")
        camera = depth = None
        with suppress(InputError):  # decoding it says why, and the frame is skipped
            camera = self._camera(colour_size(colour.message), lacking)
            depth = self._depth(colour, camera, lacking) if camera and self.topics.depth else None
        place = self._placement.place(frame_of(colour.message), Moment(colour.stamp, colour.time))
        stamp = colour.stamp or colour.time
        return Capture(
            stamp, colour.message, camera, depth, place, (*lacking, *place.lacking), detections
        )

    def _camera(self, size: tuple[int, int], lacking: list[str]) -> Intrinsics | None:
        topics, info = self.topics, self._infos.get(self.topics.info)
        camera = info and intrinsics_of(info, size, rectified=is_rectified(topics.colour))
        if info is None:
            others = ", ".join(topics.calibrations)
            why = f"there is only {others}" if others else "there is no CameraInfo topic at all"
        elif camera is None:
            why = f"K and P on {topics.info} are both empty"
        elif not _same_shape(shape_of(info) or size, size):
            why = f"{topics.info} is for {info.width}x{info.height}, not {size[0]}x{size[1]}"
        else:
            return camera
        lacking.append(f"no calibration for {topics.colour}, so 3D is off: {why}")
        return None

    def _depth(self, colour: Arrival, camera: Intrinsics, lacking: list[str]) -> _Depth | None:
        topics = self.topics
        message, amiss = self._depths.take(colour, topics.depth)
        lacking += filter(None, [amiss])
        if message is None:
            return None
        try:
            size = depth_size(message)
        except InputError:
            return _Depth(message)  # to be refused when it is decoded
        frame, info = frame_of(colour.message), self._infos.get(topics.depth_info)
        own = info and intrinsics_of(info, size, rectified=is_rectified(topics.depth))
        if frame_of(message) not in (frame, ""):
            moment = Moment(colour.stamp, colour.time)
            pose = self._placement.between(frame, frame_of(message), moment)
            if own and pose is not None:
                return _Depth(message, (own, pose))
            missing = f"TF to {frame}; {self._placement.listing()}" if own else "calibration"
            lacking.append(f"depth is in {frame_of(message)}, with no {missing}")
            return None
        # Beside aligned depth, a driver may still publish the calibration of the depth's own lens.
        if (
            own
            and frame_of(info) in (frame, "")
            and not is_same_view(info, self._infos[topics.info])
        ):
            return _Depth(message, (own, np.eye(4)))
        if _same_shape(size, (camera.width, camera.height)):
            return _Depth(message)
        lacking.append(
            f"{topics.depth} is {size[0]}x{size[1]}, another shape than the colour, "
            "and has no calibration of its own, so it is not used"
        )
        return None


def _same_shape(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) < _SAME_SHAPE
