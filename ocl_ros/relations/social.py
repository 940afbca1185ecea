"""The two social affordances of a pair of seats (Fields, Lennon, Lebiere and Martin, 2015)."""

from __future__ import annotations

from ocl_ros.values.scene import Relation
from ocl_ros.values.seating import Seating


def social_relations(seating: Seating) -> list[Relation]:
    relations = []
    for (one, other), mutual in zip(seating.pairs.tolist(), seating.mutual, strict=True):
        first, second = seating.seats.nodes[one], seating.seats.nodes[other]
        names = ("proximity", "mutual_visibility") if mutual else ("proximity",)
        relations += [
            Relation(n, (first.id, second.id), min(first.score, second.score)) for n in names
        ]
    return relations
