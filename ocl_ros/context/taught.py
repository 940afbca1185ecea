"""Rooms that users have taught. Each visit is kept as a scene file, which any memory can encode."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ocl_ros.context.declarative import Chunks, similarity
from ocl_ros.context.gist import Gist, is_label
from ocl_ros.context.room_memory import RoomMemory
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import home_folder
from ocl_ros.values.labels import UNKNOWN, canonical
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.values.scene_file import read_scene, write_scene

MOST_VISITS = 500
_BONUS, _THINGS_GAIN, _LOOK_GAIN = 1.0, 14.0, 3.0
_SAME_LOOK = (0.7, 0.12)  # the cosine between descriptors that says nothing, and its scale


@dataclass(frozen=True)
class Visit:
    kind: str
    name: str
    gist: Gist
    descriptor: np.ndarray
    _cues: dict[tuple[str, ...], np.ndarray] = field(default_factory=dict)

    def values(self, chunks: Chunks) -> np.ndarray:
        """As a chunk among these."""
        if chunks.slots not in self._cues:
            self._cues[chunks.slots] = chunks.cue(self.gist.slots)
        return self._cues[chunks.slots]


def advantages(
    visits: Sequence[Visit], gist: Gist, room: Node, memory: RoomMemory, rival: int
) -> list[float]:
    """Each one's activation above that of the `rival` chunk, the most active of the shipped ones.

    One visit is too few to learn strengths from, so ACT-R's own rule gives them: the fewer rooms
    hold a thing, the more it says.
    """
    if not visits:
        return []
    chunks = memory.chunks
    cue, theirs = chunks.cue(gist.slots), chunks.values[:, rival]
    own = np.array([visit.values(chunks) for visit in visits])
    matches = np.nan_to_num(similarity(own, cue) - similarity(theirs, cue)) @ chunks.weights
    fans = dict(zip(chunks.slots, chunks.fans.tolist(), strict=True))

    def things(counts: Mapping[str, float]) -> dict[str, float]:
        """A unit vector, with each label weighed by S - ln(fan)."""
        weighed = {
            label: math.log((len(chunks) + 2) / fans.get(label, 1)) * math.log1p(count)
            for label, count in counts.items()
            if count and is_label(label)
        }
        length = math.hypot(*weighed.values())
        return {label: value / length for label, value in weighed.items()}

    here = things(gist.counts)

    def likeness(counts: Mapping[str, float]) -> float:
        return sum(value * here.get(label, 0) for label, value in things(counts).items())

    usual = likeness(dict(zip(chunks.slots, theirs.tolist(), strict=True)))
    return [
        _BONUS
        + match
        + _THINGS_GAIN * (likeness(visit.gist.counts) - usual)
        + _by_look(visit, room)
        for visit, match in zip(visits, matches.tolist(), strict=True)
    ]


def _by_look(visit: Visit, room: Node) -> float:
    """Rooms of one building look alike, so likeness adds little; unlikeness takes much away."""
    if not 0 < len(visit.descriptor) == len(room.descriptor):
        return 0.0
    cosine = visit.descriptor @ room.descriptor
    return _LOOK_GAIN * float(np.clip((cosine - _SAME_LOOK[0]) / _SAME_LOOK[1], -5, 1))


class TaughtRooms:
    def __init__(self) -> None:
        self._folder = home_folder() / "rooms"
        self.visits = [_read(path) for path in sorted(self._folder.glob("*/[!.]*.json"))]

    def teach(self, name: str, scene: SceneGraph) -> Path:
        """The room that the robot is in becomes one more visit to a room of this kind."""
        kind = canonical(name)
        if not re.fullmatch(r"\w{1,60}", kind) or kind == UNKNOWN:
            raise InputError(
                "a room's name is 1 to 60 letters, digits, spaces, - and _, and not 'unknown'"
            )
        if len(self.visits) >= MOST_VISITS:
            raise InputError(f"{self._folder} holds {MOST_VISITS} visits, the most it may")
        room, members = scene.rooms()[0]
        if not Gist.of(members).counts:
            raise InputError("nothing has been recognised in this room yet: look round first")
        paths = (self._folder / kind / f"{number}.json" for number in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        # Only what the images gave is kept, so that expectations never become memories.
        nodes = (
            replace(room, id=-1, label=kind, score=1.0, raw={}),
            *(replace(n, primed={}) for n in members),
        )
        write_scene(SceneGraph(nodes, frame=scene.frame, fixed=scene.fixed, look=scene.look), path)
        self.visits.append(_read(path))
        return path


def _read(path: Path) -> Visit:
    room, members = read_scene(path).rooms()[0]
    kind = canonical(path.parent.name)
    return Visit(kind, f"taught visit {path.stem}", Gist.of(members), np.array(room.descriptor))
