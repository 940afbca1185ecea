"""Knows a frame that has been fused before, as when a bag loops."""

from __future__ import annotations

import zlib

import numpy as np

from ocl_ros.values.slots import Slots

_MOST = 1 << 16  # frames: 36 minutes at 30 Hz


class Replays:
    def __init__(self) -> None:
        self._digests, self._count = np.full(_MOST, -1, np.int64), 0

    def seen(self, slots: Slots) -> bool:
        """A stamp alone proves nothing: a simulator starts its clock again, and shows something else."""
        picture = slots.descriptor if slots.depth is None else slots.depth
        place = b"" if slots.pose is None else np.round(slots.pose, 3).tobytes()
        content = zlib.crc32(slots.camera.encode() + place + picture.tobytes())
        digest = (slots.stamp * 1_000_003 ^ content) % (1 << 63)
        if (self._digests[: self._count] == digest).any():
            return True
        self._digests[self._count % _MOST] = digest
        self._count += 1
        return False
