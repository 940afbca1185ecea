"""Naming an item from one example of each name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocl_ros.concepts.relating import Tolerances, likeness
from ocl_ros.concepts.vocabulary import Item, Vocabulary
from ocl_ros.values.errors import InputError

PAIRS_OF_PARTS = 200_000  # compared at once: more would leave the processor's cache


@dataclass(frozen=True)
class Match:
    name: str
    score: float  # 0 to 1
    overlap: float  # 0 to 1: how far the two are made of the same concepts
    example: int  # its index among the classifier's examples


class OneShot:
    """An input is seen as parts, and `Vocabulary.find` gives their concepts. The last two steps
    are here: shortlist the examples that share those concepts, and choose by their relations.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        examples: Sequence[tuple[str, Item]],
        tolerances: Tolerances,
        *,
        shortlist: int = 5,
        min_overlap: float = 0.0,
        relations: bool = True,
    ) -> None:
        if shortlist < 1:
            raise InputError(f"a shortlist holds at least one example, not {shortlist}")
        self._vocabulary, self._examples, self._tolerances = vocabulary, list(examples), tolerances
        self._shortlist, self._min_overlap, self._relations = shortlist, min_overlap, relations
        self._shares = np.array([example.shares for _, example in examples])

    def classify(self, items: Sequence[Item]) -> list[list[Match]]:
        """For each item its shortlist, best first. That is empty if nothing overlaps enough."""
        matches: list[list[Match]] = [[] for _ in items]
        if not items or not self._examples:
            return matches
        overlaps = np.array([item.shares for item in items]) @ self._shares.T
        best = np.argsort(-overlaps, 1, kind="stable")[:, : self._shortlist]
        rows, ranks = np.nonzero(np.take_along_axis(overlaps, best, 1) >= self._min_overlap)
        columns = best[rows, ranks]
        scores = self._scores(
            [self._examples[c][1] for c in columns], [items[r] for r in rows.tolist()]
        )
        for index in np.argsort(-scores, kind="stable"):
            row, column = rows[index], int(columns[index])
            name, overlap = self._examples[column][0], float(overlaps[row, column])
            matches[row].append(Match(name, float(scores[index]), overlap, column))
        return matches

    def _scores(self, examples: list[Item], items: list[Item]) -> np.ndarray:
        scores = np.zeros(len(items))
        largest = max((len(item.concepts) for item in examples + items), default=1)
        size = max(1, PAIRS_OF_PARTS // largest**2)
        for start in range(0, len(items), size):
            some = slice(start, start + size)
            scores[some] = likeness(
                self._vocabulary,
                examples[some],
                items[some],
                self._tolerances,
                relations=self._relations,
            )
        return scores
