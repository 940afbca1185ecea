"""Finds the depth image that belongs to a colour image, whatever their clocks say."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import Any

from ocl_ros.values.frame import SECOND

_SAME_MOMENT = SECOND // 500
_NEAR_ENOUGH = SECOND // 20
_JITTER = SECOND // 4  # between the arrivals of two images that were taken together
_LONGEST_DELAY = SECOND  # past this, stamps that disagree are taken to be of different clocks
_KEPT = 2 * SECOND  # by arrival, so that nothing is left of a bag's last loop


@dataclass(frozen=True)
class Arrival:
    time: int
    stamp: int  # 0 if it has none
    message: Any

    @property
    def lead(self) -> int:
        """How far its own clock is ahead of ours, less its delay."""
        return self.stamp - self.time


class DepthQueue:
    def __init__(self, most: int) -> None:
        self._depths: deque[Arrival] = deque(maxlen=most)
        self._offsets: deque[int] = deque(maxlen=5)  # one late message is outvoted
        self._reported = 0

    def add(self, depth: Arrival) -> None:
        self._depths.append(depth)
        while self._depths[0].time < depth.time - _KEPT:
            self._depths.popleft()

    def flowing(self, time: int) -> bool:
        return bool(self._depths) and time - self._depths[-1].time < _KEPT

    def has_passed(self, colour: Arrival) -> bool:
        """Whether no better match can come."""
        if not self._depths:
            return False
        if self._by_arrival(colour):
            return self._depths[-1].time >= colour.time - _SAME_MOMENT
        return any(-_SAME_MOMENT <= d.stamp - colour.stamp < _JITTER for d in self._depths)

    def take(self, colour: Arrival, topic: str) -> tuple[Any, str]:
        """The depth message or None, and what is amiss, if anything."""
        near = [d for d in reversed(self._depths) if abs(d.time - colour.time) < _KEPT]
        if not near:
            return None, f"no depth came on {topic} with the colour"
        beside, offset, by_arrival = (
            self._beside(colour),
            self._offset(colour),
            self._by_arrival(colour),
        )
        if colour.stamp and beside.stamp:
            self._offsets.append(beside.lead - colour.lead)
        if not by_arrival:
            nearest = min(near, key=lambda d: abs(d.stamp - colour.stamp))
            if abs(nearest.stamp - colour.stamp) <= _NEAR_ENOUGH:
                return nearest.message, ""
            return None, f"nothing on {topic} is stamped within 50 ms of the colour"
        if abs(beside.time - colour.time) > 2 * _NEAR_ENOUGH:
            return None, f"no depth came on {topic} with the colour"
        if not (colour.stamp and beside.stamp):
            unstamped = f"{topic} has no stamps, so it is paired by arrival"
            return beside.message, "" if beside.stamp or not colour.stamp else unstamped
        if abs(beside.lead - colour.lead - offset) > _JITTER:
            return None, f"a message came too late to be paired with {topic}"
        if abs(offset - self._reported) > _JITTER or not self._reported:  # else the words flicker
            self._reported = offset
        side = "ahead of" if offset > 0 else "behind"
        return beside.message, (
            f"{topic} is stamped {abs(self._reported) / SECOND:.1f} s {side} the colour, "
            "so it is paired by arrival"
        )

    def _beside(self, colour: Arrival) -> Arrival:
        return min(reversed(self._depths), key=lambda d: abs(d.time - colour.time))

    def _offset(self, colour: Arrival) -> int:
        """Of the depth's clock from the colour's."""
        offsets = sorted([*self._offsets, self._beside(colour).lead - colour.lead], key=abs)
        return offsets[(len(offsets) - 1) // 2]

    def _by_arrival(self, colour: Arrival) -> bool:
        beside = self._beside(colour)
        if not (colour.stamp and beside.stamp):
            return True
        # A smaller offset could be the colour's delay, unless depth is stamped after it came.
        early = colour.lead <= _SAME_MOMENT and beside.lead > _NEAR_ENOUGH
        return abs(self._offset(colour)) >= (_NEAR_ENOUGH if early else _LONGEST_DELAY)
