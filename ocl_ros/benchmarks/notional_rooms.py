"""The experiment of Fields, Lennon, Lebiere and Martin (2015), and the same with our gist."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from ocl_ros.context.declarative import Blend, Chunks
from ocl_ros.context.gist import MEASURE, Gist
from ocl_ros.sim import notional
from ocl_ros.training.activation import Examples, learn_weights
from ocl_ros.values.labels import SEATED_ROOMS

NOISES = {
    "low": notional.LOW,
    "high": notional.HIGH,
    "high, missing, hallucinated": replace(notional.HIGH, missing=0.2, hallucinated=0.1),
}
OBJECT, AFFORDANCE, SIZELESS, OURS = FEATURES = "object", "affordance", "ours, no sizes", "ours"
NEIGHBOURS = {1: 1, 10: 5, 100: 10}  # the paper's k for each percentage of the training rooms
ACT_R = "ACT-R"
_PENALTIES = (3, 10, 30, 100)
_SIZES = ("area", "length", "depth", "width", "height", "large", "similarity")

Key = tuple[str, str, int, str]  # noise, features, percentage, classifier
Confusions = dict[Key, np.ndarray]  # true kinds by answers


@dataclass(frozen=True)
class Sample:
    slots: tuple[str, ...]
    values: np.ndarray  # (rooms, slots)
    kinds: np.ndarray

    @classmethod
    def draw(cls, noise: notional.Noise, each: int, seed: int) -> Sample:
        """So many rooms of each of the 185 kinds and sizes, in rounds of all 185."""
        rng, sizes = np.random.default_rng(seed), list(notional.all_sizes())
        whole = Gist.of(notional.report(sizes[0][1], notional.LOW, rng))
        slots = ("chair", "table", *(MEASURE + name for name in whole.measures))
        gists = (
            Gist.of(notional.report(room, noise, rng)).slots
            for _ in range(each)
            for _, room in sizes
        )
        values = np.array([[gist.get(slot, 0) for slot in slots] for gist in gists], np.float32)
        return cls(slots, values, np.tile([SEATED_ROOMS.index(kind) for kind, _ in sizes], each))

    def of(self, features: str) -> np.ndarray:
        chosen = {
            OBJECT: lambda slot: slot in ("chair", "table"),
            AFFORDANCE: lambda slot: slot.endswith("_links"),
            SIZELESS: lambda slot: not any(word in slot for word in _SIZES),
            OURS: lambda _: True,
        }[features]
        return self.values[:, [chosen(slot) for slot in self.slots]]


def experiment(each: int, say: Callable[[str], None]) -> Confusions:
    """Trains on `each` rooms of every kind and size, and tests on a fifth as many new ones."""
    confusions: Confusions = {}
    for seed, (name, noise) in enumerate(NOISES.items()):
        say(f"Noise: {name}")
        train, test = (
            Sample.draw(noise, each, 2 * seed),
            Sample.draw(noise, max(each // 5, 1), 2 * seed + 1),
        )
        for features in FEATURES:
            for percent in NEIGHBOURS:
                count = max(each * percent // 100, 1) * len(train.kinds) // each
                known = Examples(train.of(features)[:count], train.kinds[:count], np.arange(count))
                for classifier, answers in _answers(
                    known, test.of(features), learned=features in (SIZELESS, OURS)
                ):
                    table = np.zeros((len(SEATED_ROOMS),) * 2, int)
                    np.add.at(table, (test.kinds, answers), 1)
                    confusions[name, features, percent, classifier] = table
    return confusions


def error(confusion: np.ndarray) -> float:
    return float(100 * (1 - confusion.trace() / confusion.sum()))


def _answers(
    known: Examples, cues: np.ndarray, *, learned: bool
) -> Iterator[tuple[str, np.ndarray]]:
    """The paper gives no mismatch penalty, so its features get the best on rooms left out in turn."""
    medians = np.ma.median(np.ma.masked_invalid(known.values), axis=0).filled(0)
    values, filled = (
        np.where(np.isnan(v), medians, v).astype(np.float32) for v in (known.values, cues)
    )
    chunks = Chunks(
        ("",) * values.shape[1],
        np.ascontiguousarray(values.T),
        np.ones(values.shape[1], np.float32),
    )

    def blend(match: np.ndarray) -> int:
        found = Blend.of(match)
        return int(found.symbols(known.kinds, len(SEATED_ROOMS)).argmax()) if found else 0

    if learned:
        weights = learn_weights(known, replace(known, values=values), caution=7e-4)
    else:
        trials = np.random.default_rng(0).permutation(len(values))[:370]
        matches = [np.where(known.spaces == n, -np.inf, chunks.match(values[n])) for n in trials]
        right = [
            np.mean([blend(p * match) for match in matches] == known.kinds[trials])
            for p in _PENALTIES
        ]
        weights = chunks.weights * _PENALTIES[int(np.argmax(right))]
    chunks = replace(chunks, weights=weights)
    yield ACT_R, np.array([blend(chunks.match(cue)) for cue in cues])
    if learned:  # its slots have many units, which a Euclidean distance must not see
        spread = np.log1p(values).std(0) + 1e-6
        values, filled = np.log1p(values) / spread, np.log1p(filled) / spread
    for k in NEIGHBOURS.values():
        yield f"kNN {k}", KNeighborsClassifier(k).fit(values, known.kinds).predict(filled)
