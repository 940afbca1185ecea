"""Naming real rooms: scanned layouts beside a random forest, and single photos."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsClassifier

from ocl_ros.context.stage import Context
from ocl_ros.pipeline import Pipeline
from ocl_ros.training.coco_files import read_coco
from ocl_ros.training.memory import build_memory
from ocl_ros.training.room_views import OTHER, Layout
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import ROOMS, TABLES, UNKNOWN, canonical
from ocl_ros.values.scene import SceneGraph

_UNSCORED = (OTHER, "dining_room")  # dev has no dining room
_SEATED = ("boardroom", "classroom", "lounge", "office")
# The names under which a photo counts: the others mean too many things, such as `study`.
_COMMON = (*ROOMS, "bookstore")

Table = dict[str, dict[str, float]]


def layout_errors(
    train: Sequence[Layout], dev: Sequence[Layout], folds: int, say: Callable[[str], None]
) -> Table:
    """On dev with the shipped memory; on train with a memory built anew without each fold's spaces."""
    wrong: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for row, answers in _answers(Context(ContextConfig()), train, dev):
        wrong[row, "dev"] += answers
    spaces = [layout.space for layout in train]
    for number, halves in enumerate(
        GroupKFold(folds).split(spaces, groups=spaces) if folds else ()
    ):
        say(f"Fold {number + 1} of {folds}")
        known, asked = ([train[n] for n in half] for half in halves)
        for row, answers in _answers(Context(ContextConfig(), build_memory(known)), known, asked):
            wrong[row, "by space"] += answers
    table: Table = defaultdict(dict)
    for (row, column), answers in wrong.items():
        table[row] |= {
            f"{column}, %": 100 * float(np.mean(answers)),
            f"{column}, rooms": len(answers),
        }
    return table


def _answers(
    context: Context, known: Sequence[Layout], asked: Sequence[Layout]
) -> Iterator[tuple[str, list[bool]]]:
    def ours(layout: Layout) -> str:
        return context.classify(SceneGraph(tuple(layout.nodes))).label

    yield (
        "no known kind: not called unknown",
        [ours(each) != UNKNOWN for each in asked if each.kind == OTHER],
    )
    for name, select in (("whole", _whole), ("chairs and tables", _seating)):
        train, test = select(known), select(asked)
        yield f"{name}: ocl classify", [ours(each) != each.kind for each in test]
        names = Counter(name for each in train for name in sorted(_counts(each)))
        features = [
            np.log1p(
                [[counts[n] for n, _ in names.most_common(100)] for counts in map(_counts, layouts)]
            )
            for layouts in (train, test)
        ]
        for peer, model in (
            ("forest", RandomForestClassifier(300, random_state=0)),
            ("kNN", KNeighborsClassifier(5)),
        ):
            answers = model.fit(features[0], [each.kind for each in train]).predict(features[1])
            yield (
                f"{name}: {peer} on counts",
                [a != each.kind for a, each in zip(answers, test, strict=True)],
            )


def _whole(layouts: Sequence[Layout]) -> list[Layout]:
    return [each for each in layouts if each.kind not in _UNSCORED]


def _seating(layouts: Sequence[Layout]) -> list[Layout]:
    """With our own labels, so that no one is told which chair is an office chair."""
    return [
        replace(
            each, nodes=[replace(n, alias="") for n in each.nodes if n.label in TABLES | {"chair"}]
        )
        for each in layouts
        if each.kind in _SEATED
    ]


def _counts(layout: Layout) -> Counter[str]:
    return Counter(node.alias or node.label for node in layout.nodes)


def photo_error(pipeline: Pipeline, split: Path) -> dict[str, float]:
    images = [image for image in read_coco(split) if image.get("room") in _COMMON]
    if not images:
        raise InputError(f"no image in {split} has a `room` that is one of ours")
    wrong = []
    for image, result in zip(
        images, pipeline.photos(image["path"] for image in images), strict=True
    ):
        if isinstance(result, InputError):
            raise result
        wrong.append(result[1].of_kind("room")[0].label != canonical(image["room"]))
    return {"photos": len(wrong), "error, %": 100 * float(np.mean(wrong))}
