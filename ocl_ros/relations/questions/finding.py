"""The things in a scene that a description fits."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.special import expit, softmax

from ocl_ros.relations import edges, spatial
from ocl_ros.relations.arrangement import Arrangement
from ocl_ros.relations.cases import best_of_each
from ocl_ros.relations.learned import RelationModel
from ocl_ros.relations.pairs import Pairs, ramp
from ocl_ros.relations.pictured import ImagePairs
from ocl_ros.relations.questions import weighing
from ocl_ros.relations.questions.grammar import HERE, RANKS, THE_ROBOT, Clause, Description
from ocl_ros.relations.questions.weighing import ANCHORS_EACH, Weighed
from ocl_ros.relations.questions.words import UnanswerableError
from ocl_ros.relations.steadying import HOLDS, keyed, steadied
from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import REGIONS, SEATS, TABLES
from ocl_ros.values.scene import ANCHOR, Node, Relation, SceneGraph

_BY_EDGE = ("on", "seated_at", "same_group")  # these need the whole scene, not one pair
_SYMMETRIC = ("near", "same_group")
_IN_IMAGE = ("on", "near", "left_of", "right_of")
_NEAR_THE_ROBOT = 1.5  # metres from its camera
_CLEAR_LEAD = 0.1  # metres by which the nearest must lead the next, to be e times as likely

Fits = dict[int, float]  # by id, the best first


@dataclass
class Remarks:
    """What an answer must own up to."""

    notes: list[str] = field(default_factory=list)
    unsure: str = ""  # why some things could not be judged


class Finder:
    def __init__(self, scene: SceneGraph, model: RelationModel | None) -> None:
        """With no `model`, a description goes to the best fit by rule."""
        self.scene, self._model = scene, model
        self.robot = _robot(scene)
        self.room = Arrangement(replace(scene, nodes=(*scene.nodes, self.robot)))
        self.nodes = {node.id: node for node in self.room.nodes}
        self.rows = {key: row for row, key in enumerate(self.room.ids.tolist())}

    @cached_property
    def known(self) -> dict[str, list[Relation]]:
        """By name: the edges that no pair's geometry gives, and a file's own between unplaced things."""
        image, held = ImagePairs.of(self.scene.of_kind("object")), keyed(self.scene.edges)
        every = edges.supports(self.room, image), *edges.seating(self.room), *edges.in_image(image)
        bare = {key for key, node in self.nodes.items() if not (node.extent or node.box)}
        found = defaultdict(list)
        for edge in (
            *(edge for scored in every for edge in steadied(scored, held)),
            *(edge for edge in self.scene.edges if len(edge.ids) == 2 and bare & set(edge.ids)),
        ):
            found[edge.name].append(edge)
        return found

    def find(self, said: Description, remarks: Remarks, *, anchor: bool = False) -> Fits:
        fits = dict.fromkeys(self._named(said, remarks, anchor=anchor), 1.0)
        for clause in said.clauses:
            anchors = [self.find(each, remarks, anchor=True) for each in clause.anchors]
            if not fits or not all(anchors):
                return {}
            if said.single and clause.relation in ("near", "far") and clause is said.clauses[-1]:
                clause = replace(clause, relation=RANKS[clause.relation == "far"])
            if clause.relation in RANKS:
                own = self._ranked(clause, fits, anchors[0], remarks)
            else:
                own = self._related(clause, fits, anchors, remarks, one=said.single)
            fits = {key: fit * fits[key] for key, fit in own.items()}
        return fits

    def support_of(self, node: Node) -> Node | None:
        return next(
            (self.nodes.get(e.ids[1]) for e in self.known["on"] if e.ids[0] == node.id), None
        )

    def placed(self, ids: Sequence[int] | Fits) -> np.ndarray:
        return np.array(sorted(self.rows[key] for key in ids if key in self.rows), int)

    def _named(self, said: Description, remarks: Remarks, *, anchor: bool) -> list[int]:
        if said.noun == THE_ROBOT.noun:
            if self.robot.extent is None:
                raise UnanswerableError("the scene does not say where the robot is")
            return [self.robot.id]
        noun, homes = said.noun, self.room.homes
        nodes = [
            n for n in self.nodes.values() if said.number in (None, n.id) and n is not self.robot
        ]
        if said.room:
            here = homes[self.robot.id].id
            nodes = [
                node
                for node in nodes
                if (
                    homes[node.id].id == here
                    if said.room == HERE
                    else homes[node.id].label == said.room
                )
            ]
        if not noun.label:
            return [n.id for n in nodes if n.kind == "object" and n.label not in REGIONS]
        found = [n for n in nodes if noun.label in (n.label, n.alias)]
        if not found and noun.label == "table" and said.article != "any":
            found = [node for node in nodes if node.label in TABLES]
        # Where a scene tells chairs from office chairs, "the chair by the door" is not the second.
        exact = [node for node in found if (node.alias or node.label) == noun.name]
        definite = said.article == "the" and not noun.plural
        singled_out = len(exact) > 1 if said.clauses else anchor
        if exact and (noun.name.endswith(f"_{noun.label}") or (definite and singled_out)):
            found = exact
        if not found and (anchor or said.clauses):
            remarks.notes.append(
                f"no {noun.name} is in {'the map' if not said.room else 'that room'}"
            )
        return [node.id for node in sorted(found, key=lambda node: -node.score)]

    def _ranked(self, clause: Clause, fits: Fits, anchors: Fits, remarks: Remarks) -> Fits:
        pairs = Pairs.nearest(self.room.plan, self.placed(fits), self.placed(anchors), ANCHORS_EACH)
        if any(key not in self.rows for key in fits) or not len(self.placed(anchors)):
            remarks.unsure = "some of them have no place in 3D"
        if not len(pairs):
            return {}
        # The middles settle it between things that touch.
        distances = pairs.distance + 0.05 * abs(pairs.offset)
        nearest = best_of_each(pairs.source, -distances)
        chances = softmax(
            distances[nearest] * (1 if clause.relation == "farthest" else -1) / _CLEAR_LEAD
        )
        return {int(self.room.ids[pairs.source[nearest[chances.argmax()]]]): float(chances.max())}

    def _related(
        self, clause: Clause, fits: Fits, anchors: list[Fits], remarks: Remarks, *, one: bool
    ) -> Fits:
        found, relation = self._by_edge(clause, fits, anchors[0]), clause.relation
        if not self._can_judge(relation, [*fits, *(key for each in anchors for key in each)]):
            remarks.unsure = "some of them have no place in 3D"
        weighed = self._weighed(clause, self.placed(fits), [*map(self.placed, anchors)], remarks)
        if weighed is None or not len(weighed.fits):
            return found
        ids = self.room.ids[weighed.pairs[0].anchor if clause.inverse else weighed.pairs[0].source]
        # "Far from the tables" is far from every one.
        best = best_of_each(ids, -weighed.fits if relation == "far" else weighed.fits)
        best = best[weighed.fits[best] >= HOLDS]
        found |= zip(ids[best].tolist(), weighed.fits[best].tolist(), strict=True)
        found = dict(sorted(found.items(), key=lambda item: -item[1]))
        if not one or weighed.plausible is None or self._model is None:
            return found
        kept = np.flatnonzero(weighed.plausible | np.isin(ids, list(found)))
        logits = self._model.logits(weighed.terms(relation, kept))
        best = best_of_each(ids[kept], logits)
        best = best[np.argsort(-logits[best], kind="stable")]
        chosen = dict(zip(ids[kept][best].tolist(), expit(logits[best]).tolist(), strict=True))
        first = dict(islice(((k, c) for k, c in chosen.items() if c >= HOLDS or k in found), 1))
        return first | {key: fit for key, fit in found.items() if key not in first}

    def _by_edge(self, clause: Clause, fits: Fits, anchors: Fits) -> Fits:
        if clause.relation not in _BY_EDGE and len(self.rows) >= len(self.nodes) - 1 + bool(
            self.robot.extent
        ):
            return {}
        ways = (1, -1) if clause.relation in _SYMMETRIC else (-1,) if clause.inverse else (1,)
        return {
            own: edge.score
            for edge in sorted(self.known[clause.relation], key=lambda edge: -edge.score)
            for own, other in (edge.ids[::way] for way in ways)
            if own in fits and other in anchors
        }

    def _can_judge(self, relation: str, ids: list[int]) -> bool:
        pictured = relation in _IN_IMAGE
        return all(key in self.rows or (pictured and self.nodes[key].box) for key in ids)

    def _weighed(
        self, clause: Clause, rows: np.ndarray, anchors: list[np.ndarray], remarks: Remarks
    ) -> Weighed | None:
        room, relation = self.room, clause.relation
        if relation in ("seated_at", "same_group"):
            return None
        pairs, *others = (Pairs.nearest(room.plan, rows, each, ANCHORS_EACH) for each in anchors)
        if relation not in ("near", "far"):
            pairs = pairs[room.rooms[pairs.source] == room.rooms[pairs.anchor]]
        if others:
            return weighing.weigh_between(pairs, others[0])
        pairs = pairs.turned if clause.inverse else pairs
        if relation in spatial.SIDES:
            sight = self._line_of_sight(clause, pairs, remarks)
            return weighing.weigh_side(pairs, sight * spatial.SIDES[relation])
        if relation == "facing":
            blind = np.isnan(room.gazes[pairs.source])
            if blind.all() or (blind & room.are(SEATS | {"person"})[pairs.source]).any():
                remarks.unsure = (
                    remarks.unsure
                    or "the way that some of them face is not known" * bool(len(pairs))
                )
        if relation == "near" and clause.anchors[0] == THE_ROBOT:
            return Weighed([pairs], ramp(pairs.distance, _NEAR_THE_ROBOT, 0))
        return weighing.weigh(room, relation, pairs)

    def _line_of_sight(self, clause: Clause, pairs: Pairs, remarks: Remarks) -> np.ndarray:
        """Left and right are the robot's. Front and back are the anchor's own, if it has them."""
        if not len(pairs):
            return np.zeros(0, complex)
        fronts, eye = self.room.fronts(pairs.anchor), self.room.eye
        lateral = clause.relation in ("left_of", "right_of")
        if clause.anchors[0] == THE_ROBOT and not clause.inverse:
            return fronts if lateral else -fronts
        own = clause.viewpoint == ANCHOR or eye is None or not (lateral or np.isnan(fronts).any())
        if not own and eye is not None:
            remarks.notes.append("as the robot sees it")
            return spatial.line_of_sight(pairs, eye)
        if np.isnan(fronts).any():
            remarks.unsure = f"the front of the {clause.anchors[0].noun.name} is not known"
        remarks.notes.append(f"as seen by one who faces the {clause.anchors[0].noun.name}")
        return -fronts


def _robot(scene: SceneGraph) -> Node:
    """A pole through the camera, so that distances to it are along the floor."""
    key, pose = min((node.id for node in scene.nodes), default=0) - 1, scene.observer
    if pose is None:
        return Node(key, "region", "robot")
    heading = math.atan2(pose[1, 2], pose[0, 2])
    return Node(
        key,
        "region",
        "robot",
        extent=Box(tuple(pose[:3, 3].tolist()), (0, 0, 20), heading),
        heading=heading,
    )
