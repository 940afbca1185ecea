"""The two social affordances of a pair of seats (Fields, Lennon, Lebiere and Martin, 2015)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ocl_ros.relations.pairs import ramp
from ocl_ros.relations.steadying import Scored
from ocl_ros.values.scene import Node
from ocl_ros.values.seating import SOCIAL_DISTANCE, VIEW_ANGLE, Seating

_PLAY = 0.3, 0.5  # metres and radians, over which a fit falls from 0.5 to 0


def affordances(objects: Sequence[Node]) -> Iterator[Scored]:
    seating = Seating.of(objects, SOCIAL_DISTANCE + _PLAY[0])
    ids = np.array([node.id for node in seating.seats.nodes], int)[seating.pairs]
    scores = np.array([node.score for node in seating.seats.nodes])[seating.pairs].min(1)
    close = ramp(seating.distances, SOCIAL_DISTANCE, SOCIAL_DISTANCE - _PLAY[0])
    seen = np.nan_to_num(ramp(seating.off_axis, VIEW_ANGLE / 2, VIEW_ANGLE / 2 - _PLAY[1]))
    yield Scored("proximity", ids, close, scores=scores)
    yield Scored("mutual_visibility", ids, np.minimum(close, seen), scores=scores)
