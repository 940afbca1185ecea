"""What kind of room a gist is: one blend over the remembered rooms, with all that bears on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ocl_ros.context.declarative import Blend, base_levels, noisy, recall_probability
from ocl_ros.context.gist import AREA, MEASURE, WORD, Gist
from ocl_ros.context.memory import Memory, way_of
from ocl_ros.context.room_memory import RoomMemory
from ocl_ros.context.taught import Visit
from ocl_ros.values.labels import SEATED_ROOMS, UNKNOWN, Distribution, best
from ocl_ros.values.scene import Node, SceneClass

_LEAST_TRUST = 0.15
_POOLED_LOOK = (
    2.0  # the source activation of a mean of many pictures' looks, which is a cautious one
)
_EXEMPLAR_GAIN = 0.4
_LAID_OUT = 6  # seats in the map
_LONG_AGO = 86_400.0  # seconds: the age of each shipped chunk's first reference
_THRESHOLD_NOISE = 0.12


@dataclass(frozen=True)
class Episode:
    """That a chunk came to mind in some room, when the robot was last there."""

    way: str
    chunk: int
    time: float


@dataclass(frozen=True)
class Recognition:
    scene_class: SceneClass
    way: str
    chunk: int  # the most active


@dataclass(frozen=True)
class Recogniser:
    memory: Memory
    visits: Sequence[Visit]
    noise: float
    rng: np.random.Generator

    def __call__(
        self,
        room: Node,
        gist: Gist,
        *,
        votes: Sequence[np.ndarray],
        episodes: Sequence[Episode],
        now: float,
        mapped: bool,
    ) -> Recognition:
        """`votes` are the attended objects' for kinds of room. One picture is not `mapped`."""
        way = way_of(gist, pictured=bool(room.look))
        rooms = self.memory.rooms[way]
        activations = rooms.activations(gist, rooms.match(gist)) + _rehearsal(
            way, rooms, episodes, now
        )
        if votes:
            activations += _EXEMPLAR_GAIN * np.log(np.mean(votes, axis=0) + 0.02)[rooms.kind_of]
        if room.look:
            # Things count for as much as has been seen of the room; one picture shows little.
            trust = (
                _LEAST_TRUST
                + (1 - _LEAST_TRUST) * mapped * gist.measures.get("wall_enclosure", 0) / 10
            )
            activations = _tempered(activations, rooms, trust)
            activations += (_POOLED_LOOK if mapped else 1) * _from_look(room.look, gist, rooms)
        activations = noisy(activations, self.noise, self.rng)
        chunk = int(activations.argmax())
        leads = [visit.advantage(gist, room, rooms, chunk) for visit in self.visits]
        chances = softmax(
            np.append(activations, np.logaddexp.reduce(activations) + np.array(leads))
        )

        kinds = dict(
            zip(
                rooms.kinds,
                Blend(chances[: len(activations)])
                .symbols(rooms.kind_of, len(rooms.kinds))
                .tolist(),
                strict=True,
            )
        )
        familiarity = rooms.familiarity(gist, int(rooms.kind_of[chunk]))
        recall = recall_probability(familiarity, rooms.threshold, _THRESHOLD_NOISE)
        recall *= 1 - room.look.get(UNKNOWN, 0) ** 2
        unknown = (1 - recall) * sum(kinds.values())
        kinds = {kind: recall * share for kind, share in kinds.items()} | {UNKNOWN: unknown}
        for visit, chance in zip(self.visits, chances[len(activations) :].tolist(), strict=True):
            kinds[visit.kind] = kinds.get(visit.kind, 0) + chance
        kinds = {kind: min(share, 1.0) for kind, share in kinds.items()}
        label = best(kinds)[0]
        named = SceneClass(
            kinds, self._evidence(label, room, gist, rooms), self._remembered(label, chances, rooms)
        )
        return Recognition(named, way, chunk)

    def _remembered(self, label: str, chances: np.ndarray, rooms: RoomMemory) -> tuple[str, ...]:
        """The rooms that had most say for the answer; for `unknown`, those that came nearest."""
        kinds = np.append(np.array(rooms.kinds)[rooms.kind_of], [v.kind for v in self.visits])
        names, own = (
            (*rooms.names, *(v.name for v in self.visits)),
            chances * (label in (UNKNOWN,) or kinds == label),
        )
        top = sorted(
            np.argpartition(-own, min(8, len(own) - 1))[:8].tolist(), key=lambda n: (-own[n], n)
        )
        return tuple(
            dict.fromkeys(f"{kinds[n]}: {names[n]}" for n in top if own[n] > 0.01 * own.max())
        )[:3]

    def _evidence(self, label: str, room: Node, gist: Gist, rooms: RoomMemory) -> tuple[str, ...]:
        """The things and measures that spread most activation to the answer, above other kinds."""
        counts = {name: count for name, count in gist.counts.items() if count >= 0.3}
        if label not in rooms.kinds or label in (visit.kind for visit in self.visits):
            rarest = sorted(counts, key=lambda name: np.sum(rooms.presence.get(name, 0)))
            return tuple(_counted(name, counts) for name in rarest[:4])
        present = np.unique(rooms.kind_of)
        leads = rooms.strengths[:, rooms.kinds.index(label)] - rooms.strengths[:, present].mean(1)
        says = dict(zip(rooms.sources, (rooms.source_levels(gist) * leads).tolist(), strict=True))
        things = {n: sum(says.get(s, 0) for s in (n, AREA + n, WORD + n)) for n in counts}
        measures = {n: says.get(MEASURE + n, 0) for n in gist.measures}
        evidence = [_counted(name, counts) for name in _leading(things, 4)]
        evidence += [f"{name} {gist.measures[name]:.1f}" for name in _leading(measures, 2)]
        return (*evidence, *[f"looks like {label}"] * (best(room.look)[0] == label))


def _counted(name: str, counts: dict[str, float]) -> str:
    return f"{name} x{max(round(counts[name]), 1)}"


def _leading(says: dict[str, float], most: int) -> list[str]:
    return [name for name in sorted(says, key=lambda name: -says[name])[:most] if says[name] > 0.02]


def _rehearsal(way: str, rooms: RoomMemory, episodes: Sequence[Episode], now: float) -> np.ndarray:
    """By how much recent and frequent visits have raised each chunk's base level."""
    recent, count = [episode for episode in episodes if episode.way == way], len(rooms.chunks)
    if not recent:
        return np.zeros(count, np.float32)
    chunks = np.append(np.arange(count), [episode.chunk for episode in recent])
    ages = np.append(np.full(count, _LONG_AGO), [max(now - e.time, 10) for e in recent])
    levels = base_levels(chunks, ages, count)
    return np.asarray(levels - levels.min(), np.float32)


def _tempered(activations: np.ndarray, rooms: RoomMemory, trust: float) -> np.ndarray:
    """With each kind's log chance scaled by `trust`, and its chunks in their own order.

    No kind is ruled out, since the very things that mark it may have been missed.
    """
    chances = np.bincount(rooms.kind_of, softmax(activations.astype(float))) + 1e-300
    return np.asarray(
        activations + (trust * np.log(chances + 0.015) - np.log(chances))[rooms.kind_of]
    )


def _from_look(look: Distribution, gist: Gist, rooms: RoomMemory) -> np.ndarray:
    """Rooms full of seats look alike; once their layout is mapped, it alone chooses among them."""
    chances = np.array([look.get(kind, 0) for kind in rooms.kinds]) + 0.002
    if len(gist.seating.seats) >= _LAID_OUT and best(look)[0] in SEATED_ROOMS:
        seated = np.isin(rooms.kinds, SEATED_ROOMS)
        chances[seated] = chances[seated].max()
    return np.asarray(np.log(chances)[rooms.kind_of])
