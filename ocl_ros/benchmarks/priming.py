"""The loop open against the loop closed, frame by frame, on the same features and with tracking."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from ocl_ros.benchmarks.films import SIZE, VOID, Film
from ocl_ros.perception.masks import enlarge
from ocl_ros.perception.stage import Encoded, Sight
from ocl_ros.perception.streams import encode_ahead
from ocl_ros.pipeline import Pipeline
from ocl_ros.sim.degrading import CONDITIONS, Degrade
from ocl_ros.values.configs import PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame
from ocl_ros.values.labels import UNKNOWN
from ocl_ros.values.scene import SceneGraph

_OWED = 0.002  # of the picture; a smaller thing counts neither way
_OVERLAP = 0.3  # the masks' IoU at which a slot is a thing
_MAPPED = 0.5  # metres


def compare_loops(config: PerceptionConfig, films: Iterable[Film]) -> dict[str, Counter[str]]:
    """The counts of `tally`, for each condition."""
    loops = [Pipeline(replace(config, priming=on)) for on in (False, True)]
    totals = defaultdict[str, Counter[str]](Counter)
    for film in films:
        for condition, degrade in CONDITIONS.items():
            sources = (partial(degrade, frame, n) for n, frame in enumerate(film.frames))
            encoded = encode_ahead(loops[0].perception, sources, lanes=loops[0].lanes)
            totals[condition].update(tally(loops, film, encoded, degrade))
    return totals


def tally(
    loops: Sequence[Pipeline], film: Film, encoded: Iterable[Encoded | InputError], degrade: Degrade
) -> Counter[str]:
    """A sighting is `new` if the closed loop's map has no such thing there when the frame comes."""
    counts: Counter[str] = Counter()
    for loop in loops:
        loop.reset()
    for number, (each, mask) in enumerate(zip(encoded, film.masks, strict=True)):
        if isinstance(each, InputError):
            raise each
        # What hides the depth hides the truth.
        truth = np.asarray(
            degrade(Frame(np.zeros((*mask.shape, 3), np.uint8), depth=mask), number).depth
        )
        owed = np.bincount(truth.ravel(), minlength=len(film.things) + 2)[2:] > _OWED * truth.size
        new = owed & ~np.array([_is_mapped(*thing, loops[1].latest_scene) for thing in film.things])
        counts.update({"frames": 1, "sightings": int(owed.sum())})
        for name, loop in zip(("open", "closed"), loops, strict=True):
            sight = loop.advance(each)
            right, false = judge(sight, truth, film)
            counts[f"{name} wrong"] += int((owed & ~right).sum())
            counts[f"{name} new wrong"] += int((new & ~right).sum())
            counts[f"{name} false"] += false
            counts["closer looks"] += sight.slots.closer_look is not None
    return counts


def figures(counts: Counter[str]) -> dict[str, float]:
    def fewer(what: str) -> float:
        return 100 * (1 - (counts[f"closed {what}"] + 1e-9) / (counts[f"open {what}"] + 1e-9))

    return {
        "sightings": counts["sightings"],
        "wrong, open": counts["open wrong"],
        "wrong, closed": counts["closed wrong"],
        "% fewer": fewer("wrong"),
        "of them unmapped, open": counts["open new wrong"],
        "% fewer unmapped": fewer("new wrong"),
        "false, open": counts["open false"],
        "false, closed": counts["closed false"],
        "% closer looks": 100 * counts["closer looks"] / counts["frames"],
    }


def judge(sight: Sight, truth: np.ndarray, film: Film) -> tuple[np.ndarray, int]:
    """Which things have a slot with their label, one to one; and how many named slots have no thing."""
    slots, things = sight.slots.slots, len(film.things)
    pairs = truth.astype(int) * (len(slots) + 1) + enlarge(sight.slot_image(), SIZE)
    shared = np.bincount(pairs.ravel(), minlength=(things + 2) * (len(slots) + 1)).reshape(
        things + 2, -1
    )
    known = shared[VOID + 1 :].sum(0)
    ious = (shared / np.maximum(shared.sum(1, keepdims=True) + known - shared, 1))[2:, 1:]
    agree = np.array([[label == s.label for s in slots] for label, _ in film.things], bool).reshape(
        ious.shape
    )
    merit = np.where(ious >= _OVERLAP, ious + agree, 0)
    rows, columns = linear_sum_assignment(merit, maximize=True)
    paired, right = merit[rows, columns] > 0, np.zeros(things, bool)
    right[rows] = paired & agree[rows, columns]
    false = [
        slot.label != UNKNOWN
        and (film.judged is None or slot.label in film.judged)
        and known[slot.id] >= shared[VOID, slot.id]
        for slot in sight.slots.wholes
        if slot.id - 1 not in columns[paired]
    ]
    return right, int(np.sum(false))


def _is_mapped(label: str, place: Sequence[float], scene: SceneGraph) -> bool:
    return any(
        node.label == label and node.extent and math.dist(node.extent.centre[:2], place) < _MAPPED
        for node in scene.of_kind("object")
    )
