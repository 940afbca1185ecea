"""A small TF buffer. Unlike tf2's it also serves bags, and carries on when a bag loops."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ocl_ros.camera.headers import frame_of, stamp_of
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import inverse, make_pose

_HISTORY = 15 * SECOND
_HOLD = 2 * SECOND  # for a link that is sent seldom and has stopped changing, such as a mount
_JUMP = 2 * SECOND  # two transforms in a row this far in the past mean that time has gone back


@dataclass
class _Link:
    parent: str
    static: bool
    stamps: list[int] = field(default_factory=list)
    values: list[np.ndarray] = field(default_factory=list)  # x, y, z and a quaternion
    late: tuple[int, np.ndarray] | None = None

    def add(self, stamp: int, value: np.ndarray) -> None:
        if self.stamps and stamp < self.stamps[-1] - _JUMP:
            if self.late is None:
                self.late = stamp, value
                return
            self.stamps, self.values = [self.late[0]], [self.late[1]]
        self.late, index = None, bisect_left(self.stamps, stamp)
        end = index + (self.stamps[index : index + 1] == [stamp])
        self.stamps[index:end], self.values[index:end] = [stamp], [value]
        stale = max(bisect_left(self.stamps, stamp - _HISTORY) - 1, 0)
        del self.stamps[:stale], self.values[:stale]

    def at(self, stamp: int) -> np.ndarray | None:
        index = bisect_left(self.stamps, stamp)
        if self.static or self.stamps[index : index + 1] == [stamp]:
            value = self.values[-1 if self.static else index]
        elif 0 < index < len(self.stamps):
            before, after = self.values[index - 1], self.values[index].copy()
            after[3:] *= 1 if before[3:] @ after[3:] >= 0 else -1
            share = (stamp - self.stamps[index - 1]) / (self.stamps[index] - self.stamps[index - 1])
            value = before + share * (after - before)
        elif index > 1 and self._holds(stamp):
            value = self.values[-1]
        else:
            return None
        return make_pose(value[:3], value[3:])

    def _holds(self, stamp: int) -> bool:
        """Odometry at rest is unchanging too, but comes often, and is waited for."""
        seldom = self.stamps[-1] - self.stamps[-2] > SECOND // 4
        return (
            seldom
            and stamp < self.stamps[-1] + _HOLD
            and np.array_equal(self.values[-2], self.values[-1])
        )


class Transforms:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, message: Any, *, static: bool) -> None:
        """Takes a TFMessage. A transform that is not a rigid motion is left out."""
        for stamped in message.transforms:
            t, q = stamped.transform.translation, stamped.transform.rotation
            value = np.array([t.x, t.y, t.z, q.x, q.y, q.z, q.w])
            if not np.isfinite(value).all() or abs(np.linalg.norm(value[3:]) - 1) > 0.1:
                continue
            child, parent = stamped.child_frame_id.lstrip("/"), frame_of(stamped)
            link = self._links.get(child)
            if link is None or static or (link.parent, link.static) != (parent, static):
                link = self._links[child] = _Link(parent, static)
            link.add(stamp_of(stamped), value)

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        chain = [frame]
        while chain[-1] in self._links and self._links[chain[-1]].parent not in chain:
            chain.append(self._links[chain[-1]].parent)
        return chain

    def connected(self, first: str, second: str) -> bool:
        return self.ancestry(first)[-1] == self.ancestry(second)[-1]

    def lookup(self, target: str, source: str, stamp: int) -> np.ndarray | None:
        """The pose of `source` in `target` at the stamp: interpolated, never extrapolated."""
        chains = self.ancestry(target), self.ancestry(source)
        common = next((frame for frame in chains[0] if frame in chains[1]), None)
        if common is None:
            return None
        poses = [np.eye(4), np.eye(4)]
        for side, chain in enumerate(chains):
            for frame in chain[: chain.index(common)]:
                step = self._links[frame].at(stamp)
                if step is None:
                    return None
                poses[side] = step @ poses[side]
        return np.asarray(inverse(poses[0]) @ poses[1])
