"""A room's gist as the slots of one chunk: what is in it, how large, and how it is laid out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ocl_ros.context.layout import Measures, layout, shell
from ocl_ros.values.labels import OBJECTS, REGIONS, UNKNOWN
from ocl_ros.values.plan import Plan
from ocl_ros.values.scene import Node
from ocl_ros.values.seating import Seating

# A slot is a label's count, or has one of these prefixes.
WORD, AREA, MEASURE = "word:", "area:", "layout:"
_OURS = frozenset(OBJECTS)


def is_label(slot: str) -> bool:
    return ":" not in slot


class _Slots(dict[str, float]):
    """A thing that is not listed is absent, but a measure that is not listed could not be taken."""

    def get(self, slot: str, default: float = 0.0) -> float:  # type: ignore[override]
        return self[slot] if slot in self else np.nan if slot.startswith(MEASURE) else default


@dataclass(frozen=True)
class Gist:
    counts: dict[str, float]  # expected values over the raw label distributions
    details: dict[str, float]  # the labels' words, and their things' square metres
    measures: Measures  # empty if nothing is placed
    plan: Plan  # of the objects
    seating: Seating
    walls: Plan
    foreign: float  # the share of its objects that have names which the network has not

    @classmethod
    def of(cls, nodes: Sequence[Node]) -> Gist:
        """`nodes` are a room's objects and regions."""
        counts, details = defaultdict[str, float](float), defaultdict[str, float](float)
        objects = [node for node in nodes if node.label not in REGIONS]
        for node in objects:
            sides, exists = sorted(node.extent.size) if node.extent else (0, 0, 0), existence(node)
            for label, share in (node.raw or {node.label: 1.0}).items():
                counts[label] += share * exists
                details[AREA + label] += share * exists * sides[1] * sides[2]
                for word in _words(node.alias if node.alias and label == node.label else label):
                    details[word] += share * exists
        counts.pop(UNKNOWN, None)
        plan, seating = Plan.of(objects), Seating.of(objects)
        regions = [node for node in nodes if node.label in REGIONS]
        walls, floors = (
            Plan.of(node for node in regions if node.share((label,)) > 0.5)
            for label in ("wall", "floor")
        )
        measures = layout(seating, plan) | shell(walls, floors, plan) if len(plan) else {}
        named = [node for node in nodes if node.kind == "object" and node.label != UNKNOWN]
        foreign = sum(node.label not in _OURS for node in named) / max(len(named), 1)
        return cls(dict(counts), dict(details), measures, plan, seating, walls, foreign)

    def bulk(self, label: str) -> float:
        """About how many square metres of it there are."""
        return self.details[AREA + label] + 0.1 * self.counts[label]

    @cached_property
    def slots(self) -> dict[str, float]:
        measures = {MEASURE + name: value for name, value in self.measures.items()}
        return _Slots(self.counts | self.details | measures)


def existence(node: Node) -> float:
    """A mean score of a half over many views leaves little doubt that a thing is there."""
    return min(2 * node.score, 1)


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    """By its words, a `bathroom_vanity` says something even if no such thing is remembered."""
    return tuple(sorted({WORD + word.removesuffix("s") for word in name.split("_")}))
