"""What the user's own detector says of each image: a vision_msgs/Detection2DArray with its stamp."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

from ocl_ros.camera.depth_queue import Arrival
from ocl_ros.values.frame import SECOND, Detection
from ocl_ros.values.labels import UNKNOWN, canonical

DETECTIONS = "vision_msgs/msg/Detection2DArray"
DETECTOR_PATIENCE = 2 * SECOND  # how long an image waits for its detections


class DetectorQueue:
    def __init__(self, length: int) -> None:
        self._arrivals: deque[Arrival] = deque(maxlen=length)
        self._answered: int | None = None  # when it last had an answer for an image

    def add(self, arrival: Arrival) -> None:
        self._arrivals.append(arrival)

    def is_working(self, time: int) -> bool:
        return self._answered is not None and abs(time - self._answered) < 2 * DETECTOR_PATIENCE

    def may_answer(self, colour: Arrival) -> bool:
        """Whether it has spoken lately, and not yet of this image or a later one."""
        if not self._arrivals:
            return False
        last = self._arrivals[-1]
        return last.stamp < colour.stamp and colour.time - last.time < DETECTOR_PATIENCE

    def take(self, colour: Arrival) -> Any:
        message = next(
            (a.message for a in reversed(self._arrivals) if a.stamp == colour.stamp), None
        )
        self._answered = self._answered if message is None else colour.time
        return message


def read_detections(message: Any) -> tuple[Detection, ...]:
    """One with no area, no score or a number that is not finite is left out."""
    found = []
    for each in message.detections:
        centre, half_x, half_y = (
            each.bbox.center.position,
            each.bbox.size_x / 2,
            each.bbox.size_y / 2,
        )
        box = centre.x - half_x, centre.y - half_y, centre.x + half_x, centre.y + half_y
        scores: dict[str, float] = {}
        for result in each.results:
            if result.hypothesis.score > 0:
                label = canonical(result.hypothesis.class_id[:100]) or UNKNOWN
                scores[label] = scores.get(label, 0.0) + min(result.hypothesis.score, 1)
        if scores and min(half_x, half_y) > 0 and all(map(math.isfinite, box)):
            total = max(sum(scores.values()), 1)
            found.append(Detection(box, {label: score / total for label, score in scores.items()}))
    return tuple(found)
