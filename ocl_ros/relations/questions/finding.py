"""The things in a scene that a description fits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from ocl_ros.relations import edges
from ocl_ros.relations.arrangement import Arrangement
from ocl_ros.relations.cases import best_of_each
from ocl_ros.relations.learned import RelationModel
from ocl_ros.relations.pairs import Pairs
from ocl_ros.relations.pictured import ImagePairs
from ocl_ros.relations.questions.clauses import Remarks, weigh_clause
from ocl_ros.relations.questions.grammar import HERE, RANKS, THE_ROBOT, Clause, Description
from ocl_ros.relations.questions.weighing import ANCHORS_EACH, Weighed
from ocl_ros.relations.questions.words import UnanswerableError
from ocl_ros.relations.steadying import HOLDS, steadied
from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import REGIONS, STANDING, TABLES
from ocl_ros.values.scene import Node, Relation, SceneGraph

_BY_EDGE = ("on", "seated_at", "same_group")  # these need the whole scene, not one pair
_SYMMETRIC = ("near", "same_group")
_IN_IMAGE = ("on", "near", "left_of", "right_of")
_UNPLACED = "some of them have no place in 3D"
_CLEAR_LEAD = 0.1  # metres by which the nearest must lead the next, to be e times as likely

Fits = dict[int, float]  # by id, the best first


class Finder:
    def __init__(self, scene: SceneGraph, model: RelationModel | None) -> None:
        """With no `model`, a description goes to the best fit by rule."""
        self.scene, self._model = scene, model
        self.robot = _robot(scene)
        self.room = Arrangement(replace(scene, nodes=(*scene.nodes, self.robot)))
        self.nodes = {node.id: node for node in self.room.nodes}
        self.rows = {key: row for row, key in enumerate(self.room.ids.tolist())}
        self._known: dict[str, list[Relation]] = {}

    def known(self, name: str) -> list[Relation]:
        """The scene's own edges, and those that no one pair's geometry gives."""
        if name not in self._known:
            image = ImagePairs.of(self.scene.of_kind("object"))
            if name == "on":
                every = [edges.supports(self.room, image)]
            else:
                every = [*(edges.seating(self.room) if name in _BY_EDGE else edges.in_image(image))]
            stored = [e for e in self.scene.edges if e.name == name and len(e.ids) == 2]
            stored = [e for e in stored if not (e.viewpoint and e.ids[0] in self.rows)]
            settled = {edge.ids[0] for edge in stored}
            self._known[name] = stored + [
                edge
                for scored in every
                for edge in (steadied(scored, {}) if scored.name == name else ())
                if not (scored.single and edge.ids[0] in settled)
            ]
        return self._known[name]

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
        carried = () if node.category in STANDING - {"person"} else self.known("on")
        return next(
            (self.nodes.get(edge.ids[1]) for edge in carried if edge.ids[0] == node.id), None
        )

    def placed(self, ids: Sequence[int] | Fits) -> np.ndarray:
        return np.array(sorted(self.rows[key] for key in ids if key in self.rows), int)

    def _named(self, said: Description, remarks: Remarks, *, anchor: bool) -> list[int]:
        if said.noun == THE_ROBOT.noun:
            if self.robot.extent is None:
                raise UnanswerableError("the scene does not say where the robot is")
            return [self.robot.id]
        homes = self.room.homes
        nodes = [n for n in self.room.nodes if said.number in (None, n.id) and n is not self.robot]
        if said.room == HERE:
            nodes = [node for node in nodes if homes[node.id] is homes[self.robot.id]]
        elif said.room:
            nodes = [node for node in nodes if homes[node.id].label == said.room]
        found = _called(said, nodes, anchor=anchor)
        if not found and (anchor or said.clauses):
            remarks.notes.append(
                f"no {said.noun.name} is in {'that room' if said.room else 'the map'}"
            )
        return [node.id for node in sorted(found, key=lambda node: -node.score)]

    def _ranked(self, clause: Clause, fits: Fits, anchors: Fits, remarks: Remarks) -> Fits:
        pairs = Pairs.nearest(self.room.plan, self.placed(fits), self.placed(anchors), ANCHORS_EACH)
        if any(key not in self.rows for key in fits) or not len(self.placed(anchors)):
            remarks.unsure = _UNPLACED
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
            remarks.unsure = _UNPLACED
        if relation in ("seated_at", "same_group"):
            return found
        rows, ends = self.placed(fits), [*map(self.placed, anchors)]
        if (weighed := weigh_clause(self.room, clause, rows, ends, remarks)) is None:
            return found
        ids = self.room.ids[weighed.pairs[0].anchor if clause.inverse else weighed.pairs[0].source]
        # "Far from the tables" is far from every one.
        best = best_of_each(ids, -weighed.fits if relation == "far" else weighed.fits)
        best = best[weighed.fits[best] >= HOLDS]
        found |= zip(ids[best].tolist(), weighed.fits[best].tolist(), strict=True)
        found = dict(sorted(found.items(), key=lambda item: -item[1]))
        first = self._chosen(relation, weighed, ids, found) if one else {}
        return first | {key: fit for key, fit in found.items() if key not in first}

    def _chosen(self, relation: str, weighed: Weighed, ids: np.ndarray, holding: Fits) -> Fits:
        """The one that the network likes best, of those for which the relation holds or nearly does."""
        if weighed.plausible is None or self._model is None:
            return {}
        holds = np.isin(ids, list(holding))
        kept = np.flatnonzero(weighed.plausible | holds)
        chances = expit(self._model.logits(weighed.terms(relation, kept)))
        chances = np.where(holds[kept], np.maximum(chances, HOLDS + 1e-3 * chances), chances)
        if not len(kept) or chances.max() < HOLDS:
            return {}
        return {int(ids[kept[chances.argmax()]]): float(chances.max())}

    def _by_edge(self, clause: Clause, fits: Fits, anchors: Fits) -> Fits:
        ways = (1, -1) if clause.relation in _SYMMETRIC else (-1,) if clause.inverse else (1,)
        return {
            own: edge.score
            for edge in sorted(self.known(clause.relation), key=lambda edge: -edge.score)
            for own, other in (edge.ids[::way] for way in ways)
            if own in fits and other in anchors
        }

    def _can_judge(self, relation: str, ids: list[int]) -> bool:
        pictured = relation in _IN_IMAGE
        return all(key in self.rows or (pictured and self.nodes[key].box) for key in ids)


def _called(said: Description, nodes: list[Node], *, anchor: bool) -> list[Node]:
    noun = said.noun
    if not noun.label:
        return [node for node in nodes if node.kind == "object" and node.label not in REGIONS]
    found = [node for node in nodes if noun.label in (node.label, node.alias, node.category)]
    if not found and noun.label == "table" and said.article != "any":
        found = [node for node in nodes if node.category in TABLES]
    # Where a scene tells chairs from office chairs, "the chair by the door" is not the second.
    exact = [node for node in found if noun.name == (node.alias or node.category)]
    definite = said.article == "the" and not noun.plural
    singled_out = definite and (len(exact) > 1 if said.clauses else anchor)
    return exact if exact and (singled_out or noun.name.endswith(f"_{noun.label}")) else found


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
