"""One clock and one set of track numbers, for any number of cameras that come and go."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field, replace

import numpy as np

from ocl_ros.values.boxes import box_ious
from ocl_ros.values.frame import SECOND, DataClock
from ocl_ros.values.slots import Slot, Slots

_BREAK = SECOND // 2  # between two frames: time enough for perception to have started anew
_TRACKS = 256  # remembered a camera


@dataclass
class _Camera:
    start: float
    stamp: int
    clock: DataClock = field(default_factory=DataClock)
    tracks: dict[int, tuple[int, Slot]] = field(default_factory=dict)  # ours, and its last slot
    doubted: set[int] = field(default_factory=set)  # tracks not heard of since a break


class Cameras:
    """Each camera's stamps are compared only with its own, since two machines' clocks may differ."""

    def __init__(self) -> None:
        self.now = 0.0  # seconds of data
        self._cameras: dict[str, _Camera] = {}
        self._numbers = itertools.count(1)

    @property
    def names(self) -> list[str]:
        return list(self._cameras)

    def admit(self, slots: Slots) -> Slots:
        """Advances the clock, and gives the slots track numbers that no other track has had."""
        camera = self._cameras.setdefault(slots.camera, _Camera(self.now, slots.stamp))
        self.now = max(self.now, camera.start + camera.clock.advance(slots.stamp))
        if abs(slots.stamp - camera.stamp) > _BREAK:
            camera.doubted = set(camera.tracks)
        camera.stamp = slots.stamp
        return replace(slots, slots=tuple(self._renumber(camera, slot) for slot in slots.slots))

    def _renumber(self, camera: _Camera, slot: Slot) -> Slot:
        number, last = camera.tracks.pop(slot.track, (0, slot))
        if not number or (slot.track in camera.doubted and not _alike(last, slot)):
            number = next(self._numbers)
        camera.doubted.discard(slot.track)
        camera.tracks[slot.track] = number, slot
        if len(camera.tracks) > _TRACKS:
            del camera.tracks[next(iter(camera.tracks))]
        return replace(slot, track=number)


def _alike(last: Slot, slot: Slot) -> bool:
    if last.latent.shape != slot.latent.shape:
        return False
    overlap = box_ious(np.array([last.box]), np.array([slot.box]))[0, 0]
    return bool(overlap > 0.1 and (not len(slot.latent) or last.latent @ slot.latent > 0.5))
