"""What kind of room a gist is: one blend over the remembered rooms, with all that bears on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ocl_ros.context.declarative import Blend, base_levels, noisy, recall_probability
from ocl_ros.context.explaining import evidence, most_active, remembered
from ocl_ros.context.gist import Gist
from ocl_ros.context.memory import Memory, way_of
from ocl_ros.context.room_memory import RoomMemory
from ocl_ros.context.taught import Visit, advantages
from ocl_ros.values.labels import SEATED_ROOMS, UNKNOWN, Distribution, best
from ocl_ros.values.scene import Node, SceneClass

_LEAST_TRUST = 0.15
_POOLED_LOOK = (
    2.0  # the source activation of a mean of many pictures' looks, which is a cautious one
)
_EXEMPLAR_GAIN = 0.2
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
        activations = rooms.activations(gist, rooms.match(gist))
        activations += _rehearsal(way, rooms, episodes, now)
        if votes:
            activations += _EXEMPLAR_GAIN * np.log(np.mean(votes, axis=0) + 0.02)[rooms.kind_of]
        if room.look:
            # Things count for as much as has been seen of the room; one picture shows little.
            seen = mapped * gist.measures.get("wall_enclosure", 0) / 10
            activations = _tempered(activations, rooms, _LEAST_TRUST + (1 - _LEAST_TRUST) * seen)
            activations += (_POOLED_LOOK if mapped else 1) * _from_look(room.look, gist, rooms)
        activations = noisy(activations, self.noise, self.rng)
        return Recognition(
            self._blend(activations, room, gist, rooms), way, int(activations.argmax())
        )

    def _blend(
        self, activations: np.ndarray, room: Node, gist: Gist, rooms: RoomMemory
    ) -> SceneClass:
        """The shipped rooms share what the taught ones leave, unless they fall below the threshold."""
        chunk, shipped = int(activations.argmax()), Blend(softmax(activations))
        leads = advantages(self.visits, gist, room, rooms, chunk)
        left, *taught = softmax([0.0, *leads]).tolist()
        familiarity = rooms.familiarity(gist, int(rooms.kind_of[chunk]))
        recall = recall_probability(familiarity, rooms.threshold, _THRESHOLD_NOISE)
        # Odd things do not make a room strange that plainly looks like a known kind.
        recall = max(recall, best({k: p for k, p in room.look.items() if k != UNKNOWN})[1] ** 0.5)
        recall *= 1 - room.look.get(UNKNOWN, 0) ** 2
        shares = left * recall * shipped.symbols(rooms.kind_of, len(rooms.kinds))
        kinds = dict(zip(rooms.kinds, shares.tolist(), strict=True)) | {
            UNKNOWN: left * (1 - recall)
        }
        for visit, chance in zip(self.visits, taught, strict=True):
            kinds[visit.kind] = min(kinds.get(visit.kind, 0) + chance, 1.0)

        label = best(kinds)[0]
        says = [(p, v.kind, v.name) for p, v in zip(taught, self.visits, strict=True)]
        learned = sum(p for p, kind, _ in says if kind == label) > kinds[label] / 2
        says += most_active(rooms, left * shipped.chances, label)
        return SceneClass(
            kinds, evidence(label, room, gist, rooms, taught=learned), remembered(label, says)
        )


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
