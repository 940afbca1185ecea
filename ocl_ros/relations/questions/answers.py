"""Questions about one scene, answered in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ocl_ros.relations.changes import CHANGES, Change
from ocl_ros.relations.learned import RelationModel
from ocl_ros.relations.pairs import Pairs
from ocl_ros.relations.questions.clauses import Remarks
from ocl_ros.relations.questions.finding import Finder, Fits
from ocl_ros.relations.questions.grammar import Description, Parser, Question
from ocl_ros.relations.questions.weighing import ANCHORS_EACH
from ocl_ros.relations.questions.words import Nouns, UnanswerableError, plural_of, tokenise
from ocl_ros.values.labels import OBJECTS, REGIONS, ROOMS, UNKNOWN
from ocl_ros.values.scene import Node, SceneGraph

_MOST_LISTED = 20


@dataclass(frozen=True)
class Answer:
    text: str  # the short form is its first line: for a count, a bare number
    confidence: float
    objects: tuple[Node, ...] = ()  # the best first


class Asker:
    def __init__(
        self,
        scene: SceneGraph,
        model: RelationModel | None,
        *,
        changes: Collection[Change] | None = None,
        taught: Collection[str] = (),
        name_room: Callable[[SceneGraph], tuple[str, float]] | None = None,
    ) -> None:
        """`name_room` is asked only if the scene has no name for the robot's room."""
        self._scene, self._changes, self._name_room = scene, changes, name_room
        self._finder = Finder(scene, model)
        seen = {
            name
            for n in scene.nodes
            if n.kind in ("object", "region")
            for name in (n.label, n.alias)
        }
        self._things = Nouns({*OBJECTS, *REGIONS, *seen} - {""}, taught)
        self._rooms = Nouns({*ROOMS, *(room.label for room in scene.of_kind("room"))})

    def __call__(self, text: str) -> Answer:
        """Raises UnanswerableError where it would have to guess."""
        question = Parser(tokenise(text, self._things, self._rooms)).question()
        if question.kind in ("room", "is_room"):
            return self._room(question.subject.room)
        if question.kind in (*CHANGES, "changed"):
            return self._news(question.kind)
        remarks = Remarks()
        fits = self._finder.find(question.subject, remarks)
        if remarks.unsure and not fits:
            raise UnanswerableError(remarks.unsure)
        objects = [self._finder.nodes[key] for key in fits]
        lines = [self._located(node) for node in objects[:_MOST_LISTED]]
        lines += [f"and {len(objects) - _MOST_LISTED} more"] * (len(objects) > _MOST_LISTED)
        if question.kind != "where" or not objects:
            lines.insert(0, self._short(question, fits, remarks))
        notes = dict.fromkeys(filter(None, [*remarks.notes, remarks.unsure]))
        lines += [f"({_spoken(note)})" for note in notes]
        chances = [fits[node.id] * node.score for node in objects] or [1.0]
        listing = question.kind == "count" or (
            question.kind == "which" and question.subject.noun.plural
        )
        confidence = (
            np.mean(chances)
            if listing
            else max(chances)
            if question.kind == "exists"
            else chances[0]
        )
        return Answer(
            "\n".join(lines),
            float(confidence),
            tuple(n for n in objects if n is not self._finder.robot),
        )

    def _short(self, question: Question, fits: Fits, remarks: Remarks) -> str:
        objects = [self._finder.nodes[key] for key in fits]
        if question.kind == "count":
            return str(len(objects))
        if question.kind == "exists":
            wanted = self._finder.find(question.other, remarks) if question.other else fits
            return "yes" if fits and len(fits) == len(wanted) else "no"
        if not objects:
            return "none"
        if question.kind == "distance" and question.other:
            return self._distance(fits, question.other, remarks)
        if len(objects) == 1 or not question.subject.noun.plural:
            return _called(objects[0])
        return _tally(objects)

    def _distance(self, fits: Fits, other: Description, remarks: Remarks) -> str:
        """Between the nearest two, from box to box."""
        finder = self._finder
        ends = finder.placed(fits), finder.placed(finder.find(other, remarks, anchor=True))
        pairs = Pairs.nearest(finder.room.plan, *ends, ANCHORS_EACH)
        if not len(pairs):
            raise UnanswerableError("a distance needs two things that have a place in 3D")
        first, second = (
            finder.nodes[key] for key in finder.room.ids_of(pairs)[pairs.distance.argmin()]
        )
        remarks.notes.append(f"from {_called(first)} to {_called(second)}")
        return f"{pairs.distance.min():.2f} m"

    def _located(self, node: Node) -> str:
        finder, parts = self._finder, [_called(node)]
        if node.extent:
            parts[0] += " at ({:.2f}, {:.2f}, {:.2f})".format(*node.extent.centre)
        elif node.box:
            parts[0] += " at pixels ({:.0f}, {:.0f}) to ({:.0f}, {:.0f})".format(*node.box)
        if support := finder.support_of(node):
            parts.append(f"on {_called(support)}")
        if (room := finder.room.homes[node.id].label) != UNKNOWN:
            parts.append(f"in the {_spoken(room)}")
        if node.extent and finder.room.eye is not None:
            parts.append(
                f"{abs(complex(*node.extent.centre[:2]) - finder.room.eye):.1f} m from the robot"
            )
        return ", ".join(parts)

    def _room(self, supposed: str) -> Answer:
        room = self._finder.room.homes[self._finder.robot.id]
        label, score = room.label, room.score
        if label == UNKNOWN and self._name_room:
            label, score = self._name_room(self._scene)
        if label == UNKNOWN:
            raise UnanswerableError("the kind of room is not known yet")
        verdict = f"{'yes' if supposed == label else 'no'}\n" * bool(supposed)
        return Answer(verdict + label, score)

    def _news(self, kind: str) -> Answer:
        if self._changes is None:
            raise UnanswerableError("one scene does not show what has changed")
        news = [change for change in self._changes if kind in ("changed", change.name)]
        objects = [self._finder.nodes.get(c.node.id, c.node) for c in news]
        lines = [f"{_called(node)} {c.name}" for node, c in zip(objects, news, strict=True)]
        confidence = float(np.mean([node.score for node in objects] or [1]))
        return Answer(
            "\n".join([_tally(objects) or "none", *lines[:_MOST_LISTED]]),
            confidence,
            tuple(objects),
        )


def _spoken(label: str) -> str:
    return label.replace("_", " ")


def _name(node: Node) -> str:
    return "unknown thing" if node.label == UNKNOWN else _spoken(node.label)


def _called(node: Node) -> str:
    return (
        "the robot"
        if (node.kind, node.label) == ("region", "robot")
        else f"{_name(node)} {node.id}"
    )


def _tally(objects: Sequence[Node]) -> str:
    counts = Counter(map(_name, objects)).most_common()
    return ", ".join(f"{count} {plural_of(name) if count > 1 else name}" for name, count in counts)
