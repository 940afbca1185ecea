"""The two things that a message header says."""

from __future__ import annotations

from typing import Any

from ocl_ros.values.frame import SECOND


def nanoseconds(time: Any) -> int:
    return int(time.sec) * SECOND + int(time.nanosec)


def stamp_of(message: Any) -> int:
    return nanoseconds(message.header.stamp)


def frame_of(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")
