"""Two lines learn a common language; then crosses made of them are imagined and told apart."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ocl_ros.benchmarks.dimensions import COUNT, EPISODES, Trial, by_factor
from ocl_ros.concepts.one_shot import OneShot
from ocl_ros.concepts.relating import Tolerances
from ocl_ros.concepts.repertoire import Film, Repertoire, Whole
from ocl_ros.sim import shapes
from ocl_ros.sim.shapes import FACTORS

APART = 0.3  # of each factor's range
# An arrangement is the vertical line's factors less the horizontal line's.
CROSSES = APART * np.array(
    [(x, y, 0) for x in (-1, 0, 1) for y in (-1, 0, 1)] + [(0, 0, -1), (0, 0, 1)]
)
Table = dict[str, dict[str, float]]
RIGID = Tolerances(place=0.1, search=1.0, stretch=0.0)


def cross_pictures(
    arrangement: np.ndarray, factors: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The cross's own factors, from 0 to 1, span all that keeps both lines in their range."""
    middle = APART / 2 + (1 - APART) * factors
    vertical, horizontal = shapes.lines()
    parts = (
        shapes.render(vertical, middle + arrangement / 2),
        shapes.render(horizontal, middle - arrangement / 2),
    )
    return shapes.noisy(np.maximum(*parts), rng)


@dataclass(frozen=True)
class TwoLines:
    repertoire: Repertoire
    cross: Whole

    @classmethod
    def learn(cls, rng: np.random.Generator) -> TwoLines:
        """Both lines take the same step in an episode, each from a pose of its own."""
        lines, steps = shapes.lines(), shapes.draw_steps(EPISODES, rng)
        films = [Film(*shapes.film(line, steps, rng), np.arange(EPISODES)) for line in lines]
        repertoire = Repertoire.learn(films, COUNT, rng)
        for name, change in zip(FACTORS, np.eye(COUNT) / 4, strict=True):
            shown = shapes.render(lines[0], np.stack([0.5 - change, 0.5 + change]))
            repertoire = repertoire.named(name, 0, *shown)
        starts = shapes.draw_starts(steps, rng)
        before, after = (
            repertoire.see(cross_pictures(CROSSES[0], f, rng)) for f in (starts, starts + steps)
        )
        return cls(repertoire, Whole.learn(before, after, rng))

    def correlations(self, rng: np.random.Generator) -> Table:
        """Each factor against the dimension of its name, sign and all. Only one line was named."""
        trials = {
            f"{name} line": Trial.of(partial(self.repertoire.pose, index), line, rng)
            for index, (name, line) in enumerate(
                zip(("vertical", "horizontal"), shapes.lines(), strict=True)
            )
        }
        factors = rng.random((1000, COUNT))
        seen = self.repertoire.see(cross_pictures(CROSSES[0], factors, rng))
        found = {n: item for n, item in enumerate(seen) if item and len(item.concepts) == 2}
        trials["a cross of the two"] = Trial(
            factors[list(found)], self.cross.pose(list(found.values()))
        )
        names = np.array([self.repertoire.names[name] for name in FACTORS])
        return {
            title: by_factor(Trial(t.factors, t.poses @ names.T).table().diagonal())
            for title, t in trials.items()
        }

    def imagining(self, rng: np.random.Generator, each: int = 20) -> Table:
        """Pixel correlation with the true picture of a cross, seen once and then moved by name."""
        imagined, unmoved = [], []
        for arrangement in CROSSES:
            factors = np.r_[np.full((1, COUNT), 0.5), rng.random((each, COUNT))]
            first, *truths = cross_pictures(arrangement, factors, rng)
            item = self.repertoire.see(first[None])[0]
            for change, truth in zip((1 - APART) * (factors[1:] - 0.5), truths, strict=True):
                moved = item and self.repertoire.imagine(
                    item, dict(zip(FACTORS, change, strict=True))
                )
                imagined.append(
                    np.corrcoef(self.repertoire.picture(moved), truth)[0, 1] if moved else 0
                )
                unmoved.append(np.corrcoef(first, truth)[0, 1])
        fits = {"imagined": imagined, "the one picture seen": unmoved}
        return {name: {"pixel correlation, %": 100 * float(np.mean(f))} for name, f in fits.items()}

    def errors(self, rng: np.random.Generator, each: int = 50) -> Table:
        """At naming a cross from one example of each. All are made of the same two concepts."""
        pictures = np.array(
            [cross_pictures(a, rng.random((each + 1, COUNT)), rng) for a in CROSSES]
        )
        seen = [self.repertoire.see(some) for some in pictures]
        examples = [(str(name), items[0]) for name, items in enumerate(seen) if items[0]]
        tests = [(str(name), item) for name, items in enumerate(seen) for item in items[1:] if item]
        errors = {}
        for title, relations in (("four steps", True), ("relations off", False)):
            classifier = OneShot(
                self.repertoire.vocabulary,
                examples,
                RIGID,
                shortlist=len(CROSSES),
                relations=relations,
            )
            answers = classifier.classify([item for _, item in tests])
            right = sum(
                best.name == name for (best, *_), (name, _) in zip(answers, tests, strict=True)
            )
            errors[title] = {"error, %": 100 - 100 * right / (each * len(CROSSES))}
        return errors
