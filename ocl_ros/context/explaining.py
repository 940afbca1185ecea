"""Why a room got its name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from ocl_ros.context.gist import AREA, MEASURE, WORD, Gist
from ocl_ros.context.room_memory import RoomMemory
from ocl_ros.values.labels import UNKNOWN, best
from ocl_ros.values.scene import Node

Say = tuple[float, str, str]  # a remembered room's chance of retrieval, its kind and its name


def evidence(
    label: str, room: Node, gist: Gist, rooms: RoomMemory, *, taught: bool
) -> tuple[str, ...]:
    """What spreads most activation to this kind; for a taught or an unknown one, the rarest things."""
    counts = {name: count for name, count in gist.counts.items() if count >= 0.3}
    counted = {name: f"{name} x{max(round(count), 1)}" for name, count in counts.items()}
    if taught or label not in rooms.kinds:
        rarest = sorted(counts, key=lambda name: np.sum(rooms.presence.get(name, 0)))
        return tuple(counted[name] for name in rarest[:4])
    leads = rooms.strengths[:, rooms.kinds.index(label)] - rooms.strengths.mean(1)
    says = dict(zip(rooms.sources, (rooms.source_levels(gist) * leads).tolist(), strict=True))
    things = {n: sum(says.get(slot, 0) for slot in (n, AREA + n, WORD + n)) for n in counts}
    measures = {n: says.get(MEASURE + n, 0) for n, value in gist.measures.items() if value > 0.05}
    return (
        *(counted[name] for name in _leading(things, 4)),
        *(f"{name} {gist.measures[name]:.1f}" for name in _leading(measures, 2)),
        *[f"looks like {label}"] * (best(room.look)[0] == label),
    )


def most_active(rooms: RoomMemory, chances: np.ndarray, label: str) -> list[Say]:
    """A few chunks of this kind, or of any kind if the memory has no such."""
    if label in rooms.kinds:
        chances = chances * (rooms.kind_of == rooms.kinds.index(label))
    top = np.argpartition(-chances, min(8, len(chances) - 1))[:8].tolist()
    return [(float(chances[n]), rooms.kinds[rooms.kind_of[n]], rooms.names[n]) for n in top]


def remembered(label: str, says: Iterable[Say]) -> tuple[str, ...]:
    """The three rooms that had most say for the answer; for `unknown`, those that came nearest."""
    own = sorted((say for say in says if label in (say[1], UNKNOWN)), reverse=True)
    names = (f"{kind}: {name}" for chance, kind, name in own if chance > 0.01 * own[0][0])
    return tuple(dict.fromkeys(names))[:3]


def _leading(says: Mapping[str, float], most: int) -> list[str]:
    ranked = sorted(says, key=lambda name: -says[name])[:most]
    return [name for name in ranked if says[name] > 0.1]
