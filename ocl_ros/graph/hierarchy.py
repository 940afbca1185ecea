"""Room > group > object > part."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import networkx as nx
import numpy as np

from ocl_ros.graph.shapes import fit_box
from ocl_ros.values.geometry import Box
from ocl_ros.values.scene import CONTAINS, Node, Relation
from ocl_ros.values.seating import Seating

_ABREAST = 1.0  # metres between neighbours in a row


def find_groups(objects: Sequence[Node]) -> list[tuple[str, list[Node]]]:
    """A table with its seats, or seats side by side in a row, or facing each other in a circle."""
    seating, groups = Seating.of(objects), []
    for index in np.unique(seating.table_of[seating.table_of >= 0]):
        seats = [seating.seats.nodes[n] for n in np.flatnonzero(seating.table_of == index)]
        groups.append(("table_group", [seating.tables.nodes[index], *seats]))
    free = seating.table_of < 0
    abreast = (seating.alignment > 0.8) & (seating.distances < _ABREAST)
    for label, linked in (("row", abreast), ("circle", seating.mutual)):
        links = nx.Graph(seating.pairs[linked & free[seating.pairs].all(1)].tolist())
        for members in map(sorted, nx.connected_components(links)):
            free[members] = False
            groups.append((label, [seating.seats.nodes[n] for n in members]))
    return groups


class Hierarchy:
    """A group or a part keeps its id for as long as its first member does."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self.known: dict[tuple[str, int], int] = {}  # by label and first member

    def __call__(
        self,
        rooms: Sequence[Node],
        room_of: Mapping[int, int],
        objects: Sequence[Node],
        parts: Mapping[int, Mapping[str, Box]],
        regions: Sequence[Node],
        *,
        whole: bool,
    ) -> tuple[tuple[Node, ...], tuple[Relation, ...]]:
        before, self.known = self.known, {} if whole else self.known

        def lasting(label: str, anchor: Node) -> int:
            self.known[label, anchor.id] = before.get((label, anchor.id)) or next(self._ids)
            return self.known[label, anchor.id]

        nodes, parents = [*rooms, *regions, *objects], dict(room_of)
        contents: dict[int, list[Node]] = {room.id: [] for room in rooms}
        for node in objects:
            contents[room_of[node.id]].append(node)
        for label, members in chain.from_iterable(map(find_groups, contents.values())):
            extent = fit_box(np.vstack([m.extent.corners() for m in members if m.extent]))
            score = float(np.mean([member.score for member in members]))
            nodes.append(Node(lasting(label, members[0]), "group", label, score, extent=extent))
            parents[nodes[-1].id] = room_of[members[0].id]
            parents |= {member.id: nodes[-1].id for member in members}
        for owner in objects:
            for label, box in parts.get(owner.id, {}).items():
                nodes.append(Node(lasting(label, owner), "part", label, owner.score, extent=box))
                parents[nodes[-1].id] = owner.id
        return tuple(nodes), tuple(Relation(CONTAINS, (parent, n)) for n, parent in parents.items())
