"""A small TF buffer. Unlike tf2's it also serves bags, and carries on when a bag loops."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ocl_ros.camera.headers import frame_of, stamp_of
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import inverse, make_pose

_HISTORY = 15 * SECOND
_HOLD = 2 * SECOND  # for a link that is sent seldom and has stopped changing, such as a mount
_NEAR_ENOUGH = SECOND // 20  # where only the times of arrival can be compared
JUMP = 2 * SECOND  # two transforms in a row this far in the past mean that time has gone back


class Moment(NamedTuple):
    stamp: int  # 0 if the image has none
    time: int = 0  # of its arrival


@dataclass
class _Link:
    parent: str
    static: bool
    stamped: bool  # if not, `stamps` holds times of arrival
    heard: int = 0  # when the last one came
    lead: int = 0  # how far its clock is ahead of ours, where that is more than a delay
    stamps: list[int] = field(default_factory=list)
    values: list[np.ndarray] = field(default_factory=list)  # x, y, z and a quaternion
    late: tuple[int, np.ndarray] | None = None

    def add(self, stamp: int, value: np.ndarray) -> None:
        if self.stamps and stamp < self.stamps[-1] - JUMP:
            if self.late is None:
                self.late = stamp, value
                return
            self.stamps, self.values = [self.late[0]], [self.late[1]]
        self.late, index = None, bisect_left(self.stamps, stamp)
        end = index + (self.stamps[index : index + 1] == [stamp])
        self.stamps[index:end], self.values[index:end] = [stamp], [value]
        stale = max(bisect_left(self.stamps, stamp - _HISTORY) - 1, 0)
        del self.stamps[:stale], self.values[:stale]

    def at(self, moment: Moment, *, correction: bool, patient: bool) -> np.ndarray | None:
        by_stamp = self.stamped and moment.stamp
        stamp = moment.stamp if by_stamp else moment.time + self.lead
        index = bisect_left(self.stamps, stamp)
        if self.static or self.stamps[index : index + 1] == [stamp]:
            value = self.values[-1 if self.static else index]
        elif 0 < index < len(self.stamps):
            before, after = self.values[index - 1], self.values[index].copy()
            after[3:] *= 1 if before[3:] @ after[3:] >= 0 else -1
            share = (stamp - self.stamps[index - 1]) / (self.stamps[index] - self.stamps[index - 1])
            value = before + share * (after - before)
        elif index and self._holds(stamp, correction=correction, patient=patient):
            value = self.values[-1]
        elif not by_stamp and abs(self.stamps[-bool(index)] - stamp) < _NEAR_ENOUGH:
            value = self.values[-bool(index)]
        else:
            return None
        return make_pose(value[:3], value[3:])

    def _holds(self, stamp: int, *, correction: bool, patient: bool) -> bool:
        """A mount or a correction of the odometry lasts. Odometry at rest comes often, and is awaited."""
        if stamp >= self.stamps[-1] + _HOLD:
            return False
        seldom = len(self.stamps) > 1 and self.stamps[-1] - self.stamps[-2] > SECOND // 4
        if correction:
            return seldom or not patient
        return seldom and np.array_equal(self.values[-2], self.values[-1])


class Transforms:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, message: Any, *, static: bool, time: int = 0) -> None:
        """Takes a TFMessage. A transform that is not a rigid motion is left out."""
        for stamped in message.transforms:
            t, q = stamped.transform.translation, stamped.transform.rotation
            value = np.array([t.x, t.y, t.z, q.x, q.y, q.z, q.w])
            if not np.isfinite(value).all() or abs(np.linalg.norm(value[3:]) - 1) > 0.1:
                continue
            child, parent = stamped.child_frame_id.lstrip("/"), frame_of(stamped)
            stamp, link = stamp_of(stamped), self._links.get(child)
            kind = parent, static, bool(stamp or not time)
            if link is None or static or (link.parent, link.static, link.stamped) != kind:
                link = self._links[child] = _Link(*kind)
            link.heard, link.lead = (
                time,
                stamp - time if stamp and abs(stamp - time) > SECOND else 0,
            )
            link.add(stamp or time, value)

    def frames(self) -> list[str]:
        """Those nearest a root first."""
        names = {*self._links, *(link.parent for link in self._links.values())}
        return sorted(names, key=lambda name: (len(self.ancestry(name)), name))

    def mounted_on(self, frame: str) -> list[tuple[str, np.ndarray]]:
        """Its static children, with their poses."""
        return [
            (child, make_pose(link.values[-1][:3], link.values[-1][3:]))
            for child, link in self._links.items()
            if link.static and link.parent == frame
        ]

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        chain = [frame]
        while chain[-1] in self._links and self._links[chain[-1]].parent not in chain:
            chain.append(self._links[chain[-1]].parent)
        return chain

    def connected(self, first: str, second: str) -> bool:
        return self.ancestry(first)[-1] == self.ancestry(second)[-1]

    def odometry_between(self, world: str, frame: str) -> str:
        """The odometry frame under `world` in which `frame` moves, or an empty name.

        Only its name (REP 105) tells it from a robot's base that carries a moving head.
        """
        below = self._paths(world, frame)[1]
        for index in reversed(range(len(below))):
            moves = any(not self._links[name].static for name in below[:index])
            if moves and is_odometry(below[index]):
                return below[index]
        return ""

    def is_heard(self, target: str, source: str, time: int) -> bool:
        """Whether every moving link between them is still being sent."""
        links = [self._links[frame] for path in self._paths(target, source) for frame in path]
        return all(link.static or time - link.heard < _HOLD for link in links)

    def lookup(
        self, target: str, source: str, moment: Moment, *, patient: bool = True
    ) -> np.ndarray | None:
        """The pose of `source` in `target` at that moment: interpolated, never extrapolated.

        Once it is no longer `patient`, a recent correction of the odometry is taken to hold.
        """
        if not self.connected(target, source):
            return None
        poses = [np.eye(4), np.eye(4)]
        for side, path in enumerate(self._paths(target, source)):
            for frame in path:
                step = self._links[frame].at(moment, correction=is_odometry(frame), patient=patient)
                if step is None:
                    return None
                poses[side] = step @ poses[side]
        return np.asarray(inverse(poses[0]) @ poses[1])

    def _paths(self, first: str, second: str) -> tuple[list[str], list[str]]:
        """From each of two connected frames up to their common ancestor, which is left out."""
        one, other = self.ancestry(first), self.ancestry(second)
        return [f for f in one if f not in other], [f for f in other if f not in one]


def is_odometry(frame: str) -> bool:
    """Only its name (REP 105) says that a frame starts anew at each boot."""
    return "odom" in frame.rpartition("/")[2].lower()
