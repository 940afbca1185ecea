"""Whether each finding of Fields, Lennon, Lebiere and Martin (2015) reproduces, and its plots."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ocl_ros.benchmarks.notional_rooms import (
    ACT_R,
    AFFORDANCE,
    FEATURES,
    NEIGHBOURS,
    NOISES,
    OBJECT,
    Confusions,
    error,
)
from ocl_ros.values.labels import SEATED_ROOMS

_CLASSIFIERS, _NOISES, _FEATURES = (ACT_R, "kNN"), ("low", "high"), (OBJECT, AFFORDANCE)
_NEARLY = 5.0  # points of error
_PAIRS = {
    OBJECT: {"lounge/theater", "cafe/classroom"},
    AFFORDANCE: {"classroom/theater", "cafe/lounge"},
}


def findings(confusions: Confusions) -> Iterator[tuple[str, bool, str]]:
    """Each finding, whether it holds, and the figures that say so."""

    def err(noise: str, features: str, classifier: str, percent: int = 100) -> float:
        return error(_table(confusions, noise, features, percent, classifier))

    def span(gaps: list[float]) -> str:
        return f"{min(gaps):+.1f} to {max(gaps):+.1f} points"

    gaps = [err(n, AFFORDANCE, c) - err(n, OBJECT, c) for n in _NOISES for c in _CLASSIFIERS]
    yield "Affordances err less than objects", max(gaps) < 0, span(gaps)
    gaps = [err("high", OBJECT, c) - err("low", OBJECT, c) for c in _CLASSIFIERS]
    yield "With objects, high noise errs more", min(gaps) > 0, span(gaps)
    act_r, knn = (err("high", AFFORDANCE, c) - err("low", AFFORDANCE, c) for c in _CLASSIFIERS)
    yield (
        "With affordances, high noise helps ACT-R and hurts kNN",
        act_r < 0 < knn,
        f"{act_r:+.1f} and {knn:+.1f} points",
    )
    cases = list(itertools.product(_NOISES, _FEATURES, _CLASSIFIERS))
    gaps = [min(err(*case, 1), err(*case, 10)) - err(*case) for case in cases]
    yield "All the training rooms are best", min(gaps) >= 0, span(gaps)
    gaps = [err(*case, 10) - err(*case) for case in cases]
    yield "A tenth of them is nearly as good", max(gaps) < _NEARLY, span(gaps)
    gaps = [err(n, f, ACT_R) - err(n, f, "kNN") for n in _NOISES for f in _FEATURES]
    yield "ACT-R and kNN err alike", max(map(abs, gaps)) < _NEARLY, span(gaps)
    tables = {
        f: np.add(*(_table(confusions, "low", f, 100, c) for c in _CLASSIFIERS)) for f in _FEATURES
    }
    for features, table in tables.items():
        worst = sorted(
            itertools.combinations(range(len(table)), 2), key=lambda p: -table[p] - table[p[::-1]]
        )
        pairs = [f"{SEATED_ROOMS[a]}/{SEATED_ROOMS[b]}" for a, b in worst[:2]]
        claim = f"With {features}s, {' and '.join(sorted(_PAIRS[features]))} are confused most"
        yield claim, set(pairs) == _PAIRS[features], ", ".join(pairs)
    row = SEATED_ROOMS.index("boardroom")
    recalls = [100 * table[row, row] / table[row].sum() for table in tables.values()]
    yield (
        "The boardroom is hardly confused",
        min(recalls) > 80,
        "{:.0f}% and {:.0f}% right".format(*recalls),
    )


def plot(confusions: Confusions, folder: Path) -> None:
    """Writes errors.png and confusions.png."""
    folder.mkdir(parents=True, exist_ok=True)
    figure = Figure((13, 4.2), layout="constrained")
    for axes, noise in zip(figure.subplots(1, len(NOISES), sharey=True), NOISES, strict=True):
        for (colour, features), classifier in itertools.product(enumerate(FEATURES), _CLASSIFIERS):
            errors = [error(_table(confusions, noise, features, p, classifier)) for p in NEIGHBOURS]
            style = "o-" if classifier == ACT_R else "x--"
            axes.plot(
                [f"{p}%" for p in NEIGHBOURS],
                errors,
                f"C{colour}{style}",
                label=f"{features}, {classifier}",
            )
        axes.set(title=f"noise: {noise}", xlabel="training rooms (k = 1, 5, 10)", ylabel="error, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(folder / "errors.png")

    cases = list(itertools.product(NOISES, _CLASSIFIERS))
    figure = Figure((3 * len(cases), 3 * len(FEATURES)), layout="constrained")
    grid = figure.subplots(len(FEATURES), len(cases), sharex=True, sharey=True).ravel()
    for axes, (features, (noise, classifier)) in zip(
        grid, itertools.product(FEATURES, cases), strict=True
    ):
        table = _table(confusions, noise, features, 100, classifier)
        shares = 100 * table / table.sum(1, keepdims=True)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=160)
        for (row, column), share in np.ndenumerate(shares):
            axes.text(column, row, f"{share:.0f}", ha="center", va="center")
        axes.set_title(f"{features}, {classifier}\n{noise}", fontsize=10)
        axes.set_xticks(range(len(table)), SEATED_ROOMS, rotation=40, ha="right")
        axes.set_yticks(range(len(table)), SEATED_ROOMS)
    figure.supylabel("true kind")
    figure.supxlabel("answer, in % of the true kind")
    figure.savefig(folder / "confusions.png", dpi=80)


def _table(
    confusions: Confusions, noise: str, features: str, percent: int, classifier: str
) -> np.ndarray:
    name = classifier if classifier == ACT_R else f"kNN {NEIGHBOURS[percent]}"
    return confusions[noise, features, percent, name]
