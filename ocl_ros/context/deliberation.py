"""One room in one update: the answers to whatever the productions ask about it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ocl_ros.context.attention import Gaze, Interest, Point, unseen
from ocl_ros.context.exemplars import Recollection, Surroundings
from ocl_ros.context.gist import Gist
from ocl_ros.context.memory import Memory
from ocl_ros.context.productions import Answer, Request
from ocl_ros.context.recognition import Recognition
from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import UNKNOWN, best, canonical
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.values.world_model import Expectation

_SPAN = 4  # objects attended to in one update
_GOAL_SOURCE = 0.3  # its activation, W; at 1 a rare association would count as much as a usual one
_SURE = 0.7
_DOUBTFUL = 0.75  # an expected object's score


class Deliberation:
    def __init__(
        self,
        scene: SceneGraph,
        gist: Gist,
        *,
        memory: Memory,
        recognise: Callable[[Sequence[np.ndarray]], Recognition],
        expected: Sequence[Expectation],
        goal: str,
        gaze: Gaze,
        now: float,
    ) -> None:
        self._scene, self._gist, self._memory, self._recognise = scene, gist, memory, recognise
        self._expected, self._goal, self._gaze, self._now = expected, goal, gaze, now
        self.attended: list[tuple[Node, Recollection | None]] = []
        self.recognition: Recognition | None = None
        self.place: Point | None = None  # the last one retrieved

    def answer(self, request: Request) -> Answer:
        kind, slots = request[0], dict(request[1])
        label = canonical(slots.get("label", ""))
        if kind == "exemplar":
            return self._attend()
        if kind == "blend":
            return self._blend()
        if kind == "count":
            return ("label", label), ("number", str(round(self._gist.counts.get(label, 0))))
        if kind == "place":
            reason = slots.get("reason", "goal")
            self.place = self._gaze.choose(self._interests(reason, label), self._scene, self._now)
            return (("reason", reason), ("label", label)) if self.place else None
        raise InputError(f"a production asks for a {kind}, which cannot be retrieved")

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings(self._gist.plan)

    @cached_property
    def _order(self) -> list[int]:
        """The most central object of each label, so that a row of chairs does not take every turn."""
        firsts: dict[str, int] = {}
        for index in self._surroundings.by_centrality():
            firsts.setdefault(self._gist.plan.nodes[index].label, index)
        return [index for label, index in firsts.items() if label in self._memory.exemplars]

    def _recall(self, index: int, goal: str) -> Recollection | None:
        exemplars = self._memory.exemplars[self._gist.plan.nodes[index].label]
        sources = {goal: _GOAL_SOURCE} if goal else {}
        return exemplars.recall(self._surroundings.chunk(index), sources, len(self._memory.kinds))

    def _attend(self) -> Answer:
        if len(self.attended) == min(len(self._order), _SPAN):
            return None
        index = self._order[len(self.attended)]
        self.attended.append((self._gist.plan.nodes[index], self._recall(index, self._goal)))
        return (("label", self.attended[-1][0].label),)

    def _blend(self) -> Answer:
        self.recognition = self._recognise([found.kinds for _, found in self.attended if found])
        room, share = best(self.recognition.scene_class.rooms)
        certainty = "sure" if share >= _SURE else "unsure"
        return None if room == UNKNOWN else (("room", room), ("certainty", certainty))

    def _interests(self, reason: str, label: str) -> list[Interest]:
        if reason == "doubt":
            return [
                (e.extent.centre, 1 - e.score if e.id else e.score)
                for e in self._expected
                if e.score < _DOUBTFUL
            ]
        if reason == "unseen":
            return unseen(self._gist, self._scene)
        if reason != "goal":
            raise InputError(f"a place's reason is goal, doubt or unseen, not {reason}")
        return self._whereabouts(label)

    def _whereabouts(self, label: str) -> list[Interest]:
        """The thing itself if it is in the map; otherwise the things that such a thing is found by."""
        objects = self._scene.of_kind("object")
        if known := [(n.extent.centre, n.score) for n in objects if n.extent and n.label == label]:
            return known
        nodes, chances = self._gist.plan.nodes, {}
        for index in self._order:
            found = self._recall(index, label)
            chances[nodes[index].label] = found.lacking.get(label, 0) if found else 0
        return [
            ((*n.extent.centre[:2], n.extent.top), chances[n.label])
            for n in nodes
            if n.extent and chances.get(n.label)
        ]
