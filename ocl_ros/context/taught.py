"""Rooms that users have taught. Each visit is kept as a scene file, which any memory can encode."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ocl_ros.context.declarative import similarity
from ocl_ros.context.gist import Gist
from ocl_ros.context.room_memory import RoomMemory
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import home_folder
from ocl_ros.values.labels import UNKNOWN, canonical
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.values.scene_file import read_scene, write_scene

MOST_VISITS = 500
_BONUS, _THINGS_GAIN, _LOOK_GAIN = 2.0, 14.0, 3.0
_SAME_LOOK = (0.7, 0.12)  # the cosine between descriptors that says nothing, and its scale


@dataclass(frozen=True)
class Visit:
    kind: str
    name: str
    gist: Gist
    descriptor: np.ndarray

    def advantage(self, gist: Gist, room: Node, memory: RoomMemory, rival: int) -> float:
        """Its activation above that of the `rival` chunk, the most active of the others.

        One visit is too few to learn strengths from, so ACT-R's own rule gives them: the fewer
        rooms hold a thing, the more it says.
        """
        chunks = memory.chunks
        cue, theirs = chunks.cue(gist.slots), chunks.values[:, rival]
        own = chunks.cue(self.gist.slots)
        own = np.where(np.isnan(own), theirs, own)
        match = chunks.weights @ np.nan_to_num(similarity(own, cue) - similarity(theirs, cue))
        others = {
            s: n for s, n in zip(chunks.slots, theirs.tolist(), strict=True) if s in memory.presence
        }
        things = _likeness(gist.counts, self.gist.counts, memory) - _likeness(
            gist.counts, others, memory
        )
        look = 0.0
        if len(self.descriptor) == len(room.descriptor) > 0:
            look = float(
                np.clip((self.descriptor @ room.descriptor - _SAME_LOOK[0]) / _SAME_LOOK[1], -5, 1)
            )
        return float(_BONUS + match + _THINGS_GAIN * things + _LOOK_GAIN * look)


def _likeness(first: dict[str, float], second: dict[str, float], memory: RoomMemory) -> float:
    """The cosine between two rooms' things, each weighed by S - ln(fan)."""
    labels = sorted(first.keys() | {label for label, count in second.items() if count})
    fans = dict(zip(memory.chunks.slots, memory.chunks.fans.tolist(), strict=True))
    strengths = np.log((len(memory.chunks) + 2) / np.array([fans.get(n, 1) for n in labels]))
    a, b = (strengths * np.log1p([room.get(n, 0) for n in labels]) for room in (first, second))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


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
