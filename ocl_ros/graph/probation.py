"""Whether a restored map is of this place. Another bag, or a new SLAM run, also calls its frame `map`."""

from __future__ import annotations

import math

from ocl_ros.graph.maps import Map
from ocl_ros.values.labels import MOVING

_BORNE_OUT = 6  # things found again, after which the map is trusted


class Probation:
    def __init__(self, restored: Map) -> None:
        self.map = restored
        self._unseen = {key for key, node in restored.objects.items() if node.label not in MOVING}
        self._enough = min(max(len(self._unseen) // 8, 3), 12)  # chairs get moved, so a few are not
        self._found = self._gone = 0

    def update(self) -> None:
        """Counts the restored things that frames have found again, or have seen through."""
        inventory = self.map.inventory
        for key in self._unseen & inventory.unsettled:
            thing = inventory.things.get(key)
            if thing is None or thing.time > -math.inf:
                self._unseen.remove(key)
                self._gone, self._found = self._gone + (not thing), self._found + bool(thing)

    @property
    def doubted(self) -> bool:
        return self._gone > self._found

    @property
    def failed(self) -> bool:
        return self._gone >= max(self._enough, 1.5 * self._found)

    @property
    def passed(self) -> bool:
        return self._found >= _BORNE_OUT + 2 * self._gone or not self._unseen
