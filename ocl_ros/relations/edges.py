"""Every edge of a scene. docs/relations.md defines them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from scipy.special import expit

from ocl_ros.relations import cases, pictured, spatial
from ocl_ros.relations.arrangement import Arrangement
from ocl_ros.relations.changes import Changes
from ocl_ros.relations.learned import shipped_model
from ocl_ros.relations.pairs import Pairs, ramp
from ocl_ros.relations.social import affordances
from ocl_ros.relations.steadying import Debouncer, Key, Scored, keyed, steadied
from ocl_ros.values.labels import SEATS
from ocl_ros.values.scene import ANCHOR, ROBOT, Relation, SceneGraph

_ROBOT_RANGE = 6.0  # metres within which sides are told from the robot's viewpoint
_DISPLAYS, _DISPLAY_RANGE = frozenset({"screen", "board"}), 10.0


class Relater:
    """The relations of one epoch's scenes, in turn."""

    def __init__(self) -> None:
        self.changes = Changes()
        self._debounce, self._acquainted = Debouncer(), np.zeros(0, int)
        self._far: dict[
            Key, Relation
        ] = {}  # the edges of the last whole scene, once a vicinity has come

    @property
    def edges(self) -> Iterable[Relation]:
        """Those of the latest scene."""
        return self._debounce.shown.values()

    def __call__(self, scene: SceneGraph, *, whole: bool = True) -> tuple[Relation, ...]:
        held, room = self._debounce.shown, Arrangement(scene, self._acquainted)
        if whole:
            held, self._far = self._far | held, {}
        else:
            self._far = self._far or held
        edges = self._debounce(keyed(find_edges(room, held)), scene)
        self._acquainted = room.acquaintances
        return *edges.values(), *self.changes(scene, whole=whole)


def find_edges(room: Arrangement, held: dict[Key, Relation]) -> list[Relation]:
    image = pictured.ImagePairs.of(room.scene.of_kind("object"))
    every = chain(
        [supports(room, image)],
        seating(room) if room.are(SEATS).any() else (),
        affordances(room.nodes),
        _in_space(room) if len(room.plan) > 1 else (),
        in_image(image) if len(image) else (),
    )
    edges = [edge for scored in every for edge in steadied(scored, held)]
    resting = {ids for edge in edges if edge.name == "on" for ids in (edge.ids, edge.ids[::-1])}
    return [edge for edge in edges if edge.name == "on" or edge.ids not in resting]


def learned(found: cases.Cases) -> np.ndarray:
    return np.asarray(expit(shipped_model().logits(found.terms)), float)


def supports(room: Arrangement, image: pictured.ImagePairs) -> Scored:
    """Boxes from a file are exact. Perceived ones may be half seen, and the network has its say."""
    pairs, fits = room.sitting
    ids, every = [room.ids_of(pairs)], [fits]
    if len(room.close):
        found = cases.support(room)
        perceived = room.perceived[found.terms.first] | room.perceived[found.terms.second[:, 0]]
        ids.append(found.ids)
        every.append(np.where(perceived, learned(found), found.plain))
    if len(image):
        found = cases.support_in_image(image)
        ids.append(found.ids)
        every.append(learned(found))
    return Scored("on", np.vstack(ids), np.concatenate(every), single=True)


def seating(room: Arrangement) -> tuple[Scored, Scored]:
    """A person is seated at the table that their seat is. There the network does not beat the rule."""
    (at, fits), together = cases.at_tables(room), cases.same_group(room)
    ids = room.ids_of(at)
    people = np.flatnonzero(room.seat_of != np.arange(len(room.plan)))
    person, case = np.nonzero(room.seat_of[people, None] == at.source)
    ids = np.vstack([ids, np.column_stack([room.ids[people[person]], ids[case, 1]])])
    return (
        Scored("seated_at", ids, np.concatenate([fits, fits[case]]), single=True),
        Scored("same_group", together.ids, learned(together)),
    )


def in_image(pairs: pictured.ImagePairs) -> Iterator[Scored]:
    pairs = pairs[pairs.gap < 3]
    once, left = pairs[pairs.ids[:, 0] < pairs.ids[:, 1]], pictured.left_of(pairs)
    yield Scored("near", once.ids, pictured.near(once))
    left = np.minimum(left, ramp(pairs.gap, 1.5, 0.5))
    yield Scored("left_of", pairs.ids, left, ROBOT)
    yield Scored("right_of", pairs.ids[:, ::-1], left, ROBOT)


def _in_space(room: Arrangement) -> Iterator[Scored]:
    once = room.close[room.close.source < room.close.anchor]
    yield Scored("near", room.ids_of(once), spatial.near(room, once))
    stacked = room.close[room.close.apart < 0.1]
    for rule in (spatial.above, spatial.under, spatial.inside):
        yield Scored(rule.__name__, room.ids_of(stacked), rule(room, stacked))
    yield from _sides(room, room.neighbours)
    yield _facing(room)
    yield _between(room, room.neighbours)


def _sides(room: Arrangement, pairs: Pairs) -> Iterator[Scored]:
    fronted = pairs[~np.isnan(room.gazes[pairs.anchor])]
    views = [(ANCHOR, fronted, -room.gazes[fronted.anchor], np.ones(len(fronted)))]
    if room.eye is not None:
        away = abs(room.plan.spots[pairs.anchor] + pairs.offset / 2 - room.eye)
        around = ramp(away, _ROBOT_RANGE, _ROBOT_RANGE - 1)
        pairs = pairs[around > 0]
        views.append((ROBOT, pairs, spatial.line_of_sight(pairs, room.eye), around[around > 0]))
    for viewpoint, seen, sight, most in views:
        ids = room.ids_of(seen)
        fits = spatial.towards(seen, sight * np.array([*spatial.SIDES.values()])[:, None])
        for name, own in zip(spatial.SIDES, fits, strict=True):
            yield Scored(name, ids, np.minimum(own, most), viewpoint)


def _facing(room: Arrangement) -> Scored:
    """Of its neighbours, and of the displays in its room."""
    headed, displays = ~np.isnan(room.gazes), room.are(_DISPLAYS)
    far = Pairs.nearest(room.plan, np.flatnonzero(headed), np.flatnonzero(displays), 2)
    far = room.among(far[abs(far.offset) < _DISPLAY_RANGE], headed, displays)
    close = room.among(room.neighbours, headed, ~displays)
    pairs = Pairs(room.plan, np.r_[close.source, far.source], np.r_[close.anchor, far.anchor])
    return Scored("facing", room.ids_of(pairs), spatial.facing(room, pairs))


def _between(room: Arrangement, pairs: Pairs) -> Scored:
    """Of the neighbours at its own height, the two that it is most squarely between."""
    pairs = pairs[np.maximum(pairs.lift, pairs.turned.lift) < 0]
    first, second = pairs.combinations()
    ids = np.column_stack([room.ids_of(first), room.ids[second.anchor]])
    return Scored("between", ids, spatial.between(first, second), single=True)
