"""The context: a SceneGraph in; relations, the kind of room and a WorldModel out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ocl_ros.concepts.taught import taught_names
from ocl_ros.context.attention import Gaze
from ocl_ros.context.deliberation import Deliberation
from ocl_ros.context.expectations import expected_labels, expected_objects
from ocl_ros.context.gist import Gist
from ocl_ros.context.goals import goal_label
from ocl_ros.context.memory import PERCEIVED, SHIPPED_MEMORY, Memory
from ocl_ros.context.overview import Overview
from ocl_ros.context.productions import Decision, Productions, read_productions
from ocl_ros.context.recognition import Episode, Recogniser
from ocl_ros.context.taught import TaughtRooms
from ocl_ros.relations.edges import Relater
from ocl_ros.relations.learned import shipped_model
from ocl_ros.relations.questions.answers import Answer, Asker
from ocl_ros.relations.questions.words import Nouns, UnanswerableError
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.frame import SECOND, DataClock
from ocl_ros.values.labels import OBJECTS, UNKNOWN, Distribution, best, canonical
from ocl_ros.values.scene import Node, Relation, SceneClass, SceneGraph
from ocl_ros.values.world_model import Expectation, WorldModel

_TELLING_LOOK = 0.5  # with no object in the room, a look must be this sure of it
_MOST_IN_GIST = 400  # objects and regions; a larger hall is judged by a part
_GOAL_ODDS = 9.0  # by how much the goal's label is more expected


@dataclass(frozen=True)
class Understanding:
    relations: tuple[Relation, ...]
    scene_class: SceneClass
    world: WorldModel


class Context:
    def __init__(self, config: ContextConfig, memory: Memory | None = None) -> None:
        self.config = config
        self._memory = memory or Memory.load(Path(config.memory or SHIPPED_MEMORY).expanduser())
        self._own = (
            read_productions(Path(config.productions).expanduser()) if config.productions else {}
        )
        self._productions, self._taught = Productions(self._own), TaughtRooms()
        self._goal = ""
        self._scene = SceneGraph()
        self._asker: Asker | None = None  # of the latest scene, once it has been asked about
        self._begin(0)

    def __call__(self, scene: SceneGraph, *, whole: bool = True) -> Understanding:
        """Of the whole map, or a vicinity. A scene of another epoch has nothing to do with the last."""
        if scene.epoch != self._scene.epoch:
            self._begin(scene.epoch)
        if scene is not self._scene:  # a new goal or lesson leaves the relations as they are
            self._relations: tuple[Relation, ...] = self._relate(scene, whole=whole)
        self._scene, now = scene, self._clock.advance(scene.stamp)
        self._overview.take(scene, whole=whole)
        self._asker = None
        (here, members), *others = scene.rooms()
        gist = Gist.of(_nearest(members, scene.observer))
        expected = expected_objects(scene, gist)
        thought, decision, scene_class = self._deliberate(here, members, gist, expected)
        if thought.recognition and scene_class.label != UNKNOWN:
            self._episodes[here.id] = Episode(
                thought.recognition.way, thought.recognition.chunk, now
            )
        elsewhere = self._name_others(others)

        look_at = thought.place if "look" in decision.task else None
        if look_at:
            self._gaze.ask(look_at, now)
        world = WorldModel(
            stamp=scene.stamp,
            expiry=scene.stamp + round(self.config.expiry * SECOND),
            frame=scene.frame,
            epoch=scene.epoch,
            labels=self._labels(scene_class, thought),
            objects=expected,
            look_at=look_at,
        )
        scene_class = replace(scene_class, room=here.id, elsewhere=elsewhere)
        return Understanding(self._relations, scene_class, world)

    def ask(self, question: str) -> Answer:
        """About the latest scene. Raises UnanswerableError where it would have to guess."""
        if self._asker is None:
            scene = self._overview.scene()
            if not scene.nodes:
                raise UnanswerableError("there is no scene graph yet")
            names = {key: kinds for key, (_, kinds) in self._named.items()}
            self._asker = Asker(
                scene.named(names).related(self._relate.edges),
                shipped_model(),
                changes=self._relate.changes.recent.values(),
                taught=taught_names(),
                name_room=lambda _: best(names.get(0, {})),  # of a graph with no room node
            )
        return self._asker(question)

    def classify(self, scene: SceneGraph) -> SceneClass:
        """From the objects alone, and with no regard to any scene before."""
        self._begin(scene.epoch)
        room, members = scene.rooms()[0]
        return self._deliberate(
            replace(room, look={}, descriptor=()), members, Gist.of(_nearest(members, None)), ()
        )[2]

    def set_goal(self, text: str) -> str:
        """Takes a phrase such as "find a cup", and returns the label that it names."""
        seen = (node.label for node in self._scene.of_kind("object"))
        self._goal = goal_label(text, Nouns({*OBJECTS, *seen}, taught_names()))
        return self._goal

    def teach_room(self, name: str, scene: SceneGraph | None = None) -> Path:
        """Remembers the robot's room, in this scene or the latest; returns the file that keeps it."""
        path = self._taught.teach(name, scene or self._scene)
        self._named.clear()
        return path

    def _begin(self, epoch: int) -> None:
        self._scene = SceneGraph(epoch=epoch)
        self._clock: DataClock = DataClock()
        self._gaze: Gaze = Gaze()
        self._relate: Relater = Relater()
        self._relations = ()
        self._overview: Overview = Overview()
        self._asker = None
        self._episodes: dict[int, Episode] = {}  # by room
        # By room: how many members it had when it was last judged, and its kinds.
        self._named: dict[int, tuple[int, Distribution]] = {}
        self._recognise = Recogniser(
            self._memory, self._taught.visits, self.config.noise, np.random.default_rng(0)
        )

    def _name_others(self, others: Sequence[tuple[Node, list[Node]]]) -> dict[int, Distribution]:
        """A wall that is found late can change a room that has been left. One is judged an update."""
        for room, members in others:
            if room.id not in self._named or self._named[room.id][0] != len(members):
                self._deliberate(room, members, Gist.of(_nearest(members, None)), ())
                break
        return {room.id: self._named[room.id][1] for room, _ in others if room.id in self._named}

    def _deliberate(
        self, room: Node, members: Sequence[Node], gist: Gist, expected: Sequence[Expectation]
    ) -> tuple[Deliberation, Decision, SceneClass]:
        # A room's own episode is left out, or a first guess would confirm itself.
        episodes = [episode for key, episode in self._episodes.items() if key != room.id]
        scene, now = self._scene, self._clock.now
        thought = Deliberation(
            scene,
            gist,
            memory=self._memory,
            recognise=lambda votes: self._recognise(
                room, gist, votes=votes, episodes=episodes, now=now, mapped=scene.fixed
            ),
            expected=expected,
            goal=self._goal,
            gaze=self._gaze,
            now=now,
        )
        task = (
            ("step", "start"),
            ("percept", "blank" if _is_blank(room, members, gist) else "scene"),
            ("find", self._goal or "nothing"),
        )
        decision = self._productions.decide(task, thought.answer)
        scene_class = (
            thought.recognition.scene_class if thought.recognition else SceneClass({UNKNOWN: 1.0})
        )
        label = canonical(decision.task.get("room", UNKNOWN))
        if label != scene_class.label:  # a user's production has overruled the memory
            reasons = (
                f"production {name}" for name in dict.fromkeys(decision.fired) if name in self._own
            )
            scene_class = SceneClass({label: 1.0}, tuple(reasons))
        self._named[room.id] = len(members), scene_class.rooms
        return thought, decision, scene_class

    def _labels(self, scene_class: SceneClass, thought: Deliberation) -> Distribution:
        wanted = [found.lacking for _, found in thought.attended if found]
        wanted += [{self._goal: _GOAL_ODDS}] * bool(self._goal)
        if scene_class.label == UNKNOWN and not wanted:
            return {}
        return expected_labels(self._memory.rooms[PERCEIVED], scene_class.rooms, wanted)


def _is_blank(room: Node, members: Sequence[Node], gist: Gist) -> bool:
    """Nothing has a name, and the look does not make up for that."""
    looks_like, sureness = best(room.look)
    telling = sureness >= _TELLING_LOOK or any(node.kind == "object" for node in members)
    return max(gist.counts.values(), default=0) < 0.3 and (looks_like == UNKNOWN or not telling)


def _nearest(members: Sequence[Node], observer: np.ndarray | None) -> Sequence[Node]:
    """Those round the observer, or else round the first of them."""
    if len(members) <= _MOST_IN_GIST:
        return members
    places = np.array([node.extent.centre if node.extent else (1e9,) * 3 for node in members])
    distances = np.linalg.norm(
        places - (places[0] if observer is None else observer[:3, 3]), axis=1
    )
    return [members[n] for n in np.sort(np.argsort(distances, kind="stable")[:_MOST_IN_GIST])]
