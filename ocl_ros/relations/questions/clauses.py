"""One clause of a description, as pairs of things to weigh, and the viewpoint that it implies."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ocl_ros.relations import spatial
from ocl_ros.relations.arrangement import Arrangement
from ocl_ros.relations.pairs import Pairs, ramp
from ocl_ros.relations.questions import weighing
from ocl_ros.relations.questions.grammar import THE_ROBOT, Clause
from ocl_ros.relations.questions.weighing import ANCHORS_EACH, Weighed
from ocl_ros.values.labels import SEATS
from ocl_ros.values.scene import ANCHOR

_NEAR_THE_ROBOT = 1.5  # metres from its camera


@dataclass
class Remarks:
    """What an answer must own up to."""

    notes: list[str] = field(default_factory=list)
    unsure: str = ""  # why some things could not be judged


def weigh_clause(
    room: Arrangement, clause: Clause, rows: np.ndarray, anchors: list[np.ndarray], remarks: Remarks
) -> Weighed | None:
    """None if no pair is left to weigh."""
    relation = clause.relation
    pairs, *others = (Pairs.nearest(room.plan, rows, each, ANCHORS_EACH) for each in anchors)
    if relation not in ("near", "far"):
        pairs = pairs[room.rooms[pairs.source] == room.rooms[pairs.anchor]]
    if not len(pairs):
        return None
    if others:
        return weighing.weigh_between(pairs, others[0])
    pairs = pairs.turned if clause.inverse else pairs
    if relation in spatial.SIDES:
        sight = _line_of_sight(room, clause, pairs, remarks)
        return weighing.weigh_side(pairs, sight * spatial.SIDES[relation])
    if relation == "facing":
        blind = np.isnan(room.gazes[pairs.source])
        if blind.all() or (blind & room.are(SEATS | {"person"})[pairs.source]).any():
            remarks.unsure = "the way that some of them face is not known"
    if relation == "near" and clause.anchors[0] == THE_ROBOT:
        return Weighed([pairs], ramp(pairs.distance, _NEAR_THE_ROBOT, 0))
    return weighing.weigh(room, relation, pairs)


def _line_of_sight(room: Arrangement, clause: Clause, pairs: Pairs, remarks: Remarks) -> np.ndarray:
    """Left and right are the robot's. Front and back are the anchor's own, if it has them."""
    fronts, name = room.fronts(pairs.anchor), clause.anchors[0].noun.name
    lateral, frontless = clause.relation in ("left_of", "right_of"), np.isnan(fronts).any()
    if clause.anchors[0] == THE_ROBOT and not clause.inverse:
        return fronts if lateral else -fronts
    if room.eye is not None and clause.viewpoint != ANCHOR and (lateral or frontless):
        remarks.notes.append("as the robot sees it")
        return spatial.line_of_sight(pairs, room.eye)
    if frontless:
        remarks.unsure = f"the front of the {name} is not known"
    remarks.notes.append(f"as seen by one who faces the {name}")
    return -fronts
