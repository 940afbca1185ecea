"""A bag or a video file, as frames to be decoded."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2

from ocl_ros.camera.bags import Bag, BagCamera
from ocl_ros.camera.pictures import check_size
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND, Frame

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".ts")


class Video:
    description = "a video: no depth, calibration or poses"

    def __init__(self, capture: cv2.VideoCapture) -> None:
        self._capture = capture
        self.count = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        self.partial = ""
        self.lacking: dict[str, int] = {}

    def __iter__(self) -> Iterator[Callable[[], Frame]]:
        frames = 0
        while (read := self._capture.read())[0]:
            stamp = round(self._capture.get(cv2.CAP_PROP_POS_MSEC) * SECOND / 1000)
            yield partial(Frame, read[1], stamp)
            frames += 1
        if frames < 0.9 * self.count:  # some containers only estimate the count
            self.partial = f"the video is partial ({frames} of its {self.count} frames were read)"


@contextmanager
def open_recording(path: Path, config: CameraConfig) -> Iterator[BagCamera | Video]:
    if not path.is_file() or path.suffix.lower() not in VIDEO_SUFFIXES:
        with Bag(path) as bag:
            yield BagCamera(bag, config)
        return
    capture = cv2.VideoCapture(str(path.resolve()))
    try:
        if not capture.isOpened():
            raise InputError(f"{path} is not a readable video")
        sides = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        check_size(*(int(capture.get(side)) for side in sides))
        yield Video(capture)
    finally:
        capture.release()
