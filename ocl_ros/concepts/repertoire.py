"""Curved concepts that share a language, and the objects that are made of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ocl_ros.concepts.curved import CurvedConcept, checked_rows, lattice
from ocl_ros.concepts.language import Language, agree, count_votes
from ocl_ros.concepts.vocabulary import Item, Vocabulary, nearness
from ocl_ros.values.errors import InputError

PRESENT = 0.75  # of a concept's ink must be in a picture for it to be found there


@dataclass(frozen=True)
class Film:
    """What one concept saw. Concepts that share an episode's number saw it at the same time."""

    before: np.ndarray  # (n, d)
    after: np.ndarray  # (n, d)
    episodes: np.ndarray  # (n,) different numbers

    def __post_init__(self) -> None:
        if not self.episodes.shape == np.unique(self.episodes).shape == self.before.shape[:1]:
            raise InputError(f"{len(self.before)} pairs need as many different episode numbers")


@dataclass(frozen=True)
class Repertoire:
    """Poses here are in the shared dimensions, from -0.5 to 0.5. A part's place is its pose."""

    concepts: tuple[CurvedConcept, ...]
    votes: np.ndarray
    language: Language
    names: Mapping[str, np.ndarray] = field(default_factory=dict)  # each a unit change

    @classmethod
    def learn(cls, films: Iterable[Film], count: int, rng: np.random.Generator) -> Repertoire:
        concepts, moves = [], []
        for film in films:
            concepts.append(concept := CurvedConcept.learn(film.before, film.after, count, rng))
            moves.append((film.episodes, concept.pose(film.after) - concept.pose(film.before)))
        if not concepts:
            raise InputError("there is no film to learn a concept from")
        numbers = np.unique(np.concatenate([episodes for episodes, _ in moves]))
        steps = np.zeros((len(numbers), len(concepts), count), np.float32)
        for index, (episodes, moved) in enumerate(moves):
            steps[np.searchsorted(numbers, episodes), index] = moved
        votes = count_votes(steps)
        return cls(tuple(concepts), votes, agree(votes))

    def pose(self, concept: int, features: np.ndarray) -> np.ndarray:
        return self.language.shared(concept, self.concepts[concept].pose(features))

    def draw(self, concept: int, poses: np.ndarray) -> np.ndarray:
        return self.concepts[concept].draw(self.language.own(concept, poses))

    def named(self, name: str, concept: int, before: np.ndarray, after: np.ndarray) -> Repertoire:
        """One concept, shown making one change, names that dimension for all."""
        step = np.diff(self.pose(concept, np.stack([before, after])), axis=0)[0]
        if not step.any():
            raise InputError(f"the two frames for {name!r} show no change")
        change = np.sign(step) * np.eye(len(step))[np.abs(step).argmax()]
        return replace(self, names={**self.names, name: change})

    def imagine(self, item: Item, change: Mapping[str, float]) -> Item:
        """All the item's concepts move equally along the named dimensions."""
        if unknown := set(change) - set(self.names):
            raise InputError(f"no dimension is called {min(unknown)!r}")
        if not np.isfinite([*change.values()]).all():
            raise InputError(f"a change is finite, not {dict(change)}")
        shift = sum(amount * self.names[name] for name, amount in change.items())
        return replace(item, places=(item.places + shift).astype(np.float32))

    def picture(self, item: Item) -> np.ndarray:
        parts = zip(item.concepts, item.places, strict=True)
        return np.max([self.draw(concept, pose[None])[0] for concept, pose in parts], 0)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """For `OneShot`: a part's feature says only which concept it is."""
        count = len(self.concepts)
        none = np.zeros((count, 0, count), np.float32)
        return Vocabulary(np.eye(count, dtype=np.float32), none, none, np.array(0.1))

    def see(self, pictures: np.ndarray) -> list[Item | None]:
        """The concepts in each picture, found by drawing each in every pose; None if there is none."""
        pictures, poses, there = checked_rows(pictures, self._drawings[0][1].shape[1]), [], []
        for grid, drawn in self._drawings:
            ink = np.linalg.norm(drawn, axis=1)
            fits = pictures @ (drawn / ink[:, None]).T
            best = nearness(-fits, 0.015 * float(ink.mean()))
            poses.append(best @ grid)
            there.append((best * fits).sum(1) > PRESENT * (best @ ink))
        return [
            self.vocabulary.find(self.vocabulary.centres[found], pose[found])
            if found.any()
            else None
            for pose, found in zip(np.stack(poses, 1), np.stack(there, 1), strict=True)
        ]

    @cached_property
    def _drawings(self) -> list[tuple[np.ndarray, np.ndarray]]:
        grid = lattice(11, self.language.order.shape[1])
        return [(grid, self.draw(concept, grid).clip(0)) for concept in range(len(self.concepts))]


@dataclass(frozen=True)
class Whole:
    """The next level up: a concept whose features are the poses of its parts."""

    example: Item
    concept: CurvedConcept
    language: Language  # of this one concept, in its parts' dimensions

    @classmethod
    def learn(
        cls, before: Sequence[Item | None], after: Sequence[Item | None], rng: np.random.Generator
    ) -> Whole:
        """From the episodes in which all its parts were found in both frames."""
        seen = [(one, two) for one, two in zip(before, after, strict=True) if one and two]
        if not seen:
            raise InputError("no episode shows a known concept in both frames")
        example = max((one for one, _ in seen), key=lambda item: len(item.concepts))
        whole = [p for p in seen if all(np.array_equal(i.concepts, example.concepts) for i in p)]
        if not whole:
            raise InputError("no episode shows all the object's parts in both frames")
        poses = np.array([[one.places, two.places] for one, two in whole]).swapaxes(0, 1)
        first, second = poses.reshape(2, len(whole), -1)
        concept = CurvedConcept.learn(first, second, example.places.shape[1], rng)
        steps = [(poses[1] - poses[0]).mean(1), concept.pose(second) - concept.pose(first)]
        # The parts come first, so the whole takes their order and signs.
        both = agree(count_votes(np.stack(steps, 1)))
        return cls(example, concept, Language(both.order[1:], both.signs[1:]))

    def pose(self, items: Sequence[Item]) -> np.ndarray:
        if not all(np.array_equal(item.concepts, self.example.concepts) for item in items):
            raise InputError("an item is not made of this object's parts")
        features = np.array([item.places.ravel() for item in items])
        return self.language.shared(0, self.concept.pose(features))

    def items(self, poses: np.ndarray) -> list[Item]:
        """Its parts, as they stand when the whole has each of these poses."""
        places = self.concept.draw(self.language.own(0, poses)).astype(np.float32)
        return [replace(self.example, places=p.reshape(self.example.places.shape)) for p in places]
