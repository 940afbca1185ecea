"""Whether a restored map is of this place. Another bag, or a new SLAM run, also calls its frame `map`."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ocl_ros.graph.maps import Map
from ocl_ros.values.labels import MOVING, SEATS, best
from ocl_ros.values.scene import Node
from ocl_ros.values.slots import Slot

_BORNE_OUT = 6  # things found again, after which the map is trusted
_AMONG = 1.5  # metres from a restored thing
_SLACK = 0.12  # metres by which a thing that is found again may stand out of its old box


class Probation:
    def __init__(self, restored: Map) -> None:
        self.map = restored
        self._unseen = {
            key: node for key, node in restored.objects.items() if node.label not in MOVING
        }
        spots = [node.extent.centre[:2] for node in self._unseen.values() if node.extent]
        self._mapped = KDTree(np.reshape(spots, (-1, 2)))
        self._counted = set(restored.objects)
        self._enough = min(max(len(self._unseen) / 8, 2), 10)
        self._found = self._gone = 0.0

    def update(self) -> None:
        """Counts the restored things that frames have found in their places, or not.

        A new thing among them counts against the map too. One in new ground does not.
        """
        inventory = self.map.inventory
        for key in self._unseen.keys() & inventory.unsettled:
            thing, node = inventory.things.get(key), self._unseen[key]
            slot = thing and thing.slot
            if slot and slot.origin != "expectation" and len(slot.points) and node.extent:
                beyond = node.extent.outside(slot.points).max(1) - slot.error
                stayed = _same_kind(slot, node) and (beyond < _SLACK).mean() > 0.8
            elif thing is None:
                stayed = False
            else:
                continue
            del self._unseen[key]
            self._found += stayed
            self._gone += (not stayed) * (0.5 if node.label in SEATS else 1)  # seats get moved
        for key in (inventory.watched & self.map.objects.keys()) - self._counted:
            self._counted.add(key)
            node = self.map.objects[key]
            if node.extent and node.label not in MOVING:
                self._gone += 0.5 * (self._mapped.query(node.extent.centre[:2])[0] < _AMONG)

    @property
    def doubted(self) -> bool:
        return self._gone > self._found

    @property
    def failed(self) -> bool:
        return self._gone >= max(self._enough, self._found + 1)

    @property
    def passed(self) -> bool:
        return self._found >= _BORNE_OUT + 2 * self._gone or not self._unseen


def _same_kind(slot: Slot, node: Node) -> bool:
    """Also where only one of them has a taught name."""
    return slot.label == node.label or best(slot.primed)[0] == best(node.raw)[0]
