"""Finds taught objects in a frame.

Each object's detector, and the head's slots, say where it might be. The regions that share most with
a view of it are shortlisted, and the last word goes to how their concepts stand to each other.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ocl_ros.concepts.known import Known
from ocl_ros.concepts.relating import Tolerances, likeness
from ocl_ros.concepts.slot_regions import Region, hot_regions, rims, slot_region, slot_weights
from ocl_ros.concepts.slot_space import Space, palettes, unit
from ocl_ros.values.boxes import box_areas, box_intersections
from ocl_ros.values.weights import Patches, Prediction

# The last two need a region's parts, which only the shortlist gets.
CUES = ("mean", "colour", "heat", "rim", "shape", "slot", "concepts", "relations")
TOLERANCES = Tolerances(look=0.5, place=0.5, search=0.8, rounds=2)
_AKIN = 0.6  # the cosine from which a region may be an object
_MOST_OBJECTS, _SLOTS_EACH = 16, 4  # looked for closely in one frame
_SHORTLIST, _WORTH = 3, -3.5  # regions an object, and their least log odds
_TWIN = 2.0  # log odds against a second thing of the same name in one picture


@dataclass(frozen=True)
class Find:
    label: str
    odds: float  # log odds, which are 0 at the threshold
    region: Region

    @property
    def score(self) -> float:
        return min(float(expit(self.odds)), 0.99)


@dataclass(frozen=True)
class Candidates:
    """Regions, each with an object that it may be and the view of that which it is most like."""

    known: list[Known]
    regions: list[Region]
    views: list[int]
    cues: np.ndarray  # (k, cues)

    def only(self, rows: Sequence[int]) -> Candidates:
        return Candidates(
            [self.known[row] for row in rows],
            [self.regions[row] for row in rows],
            [self.views[row] for row in rows],
            self.cues[list(rows)],
        )


class Recogniser:
    """`method` is `concepts`, `parts` (the same without relations) or `mean`."""

    def __init__(self, space: Space, known: Sequence[Known], method: str) -> None:
        self._space, self._known, self._method = space, known, method
        self._detectors = np.array([each.detector for each in known])
        self._means = np.vstack([each.plain if method == "mean" else each.means for each in known])
        self._starts = np.cumsum([0, *(len(each.means) for each in known)])[:-1]
        self._owners = np.repeat(np.arange(len(known)), [len(each.means) for each in known])

    def __call__(self, patches: Patches, prediction: Prediction, least: float = 0.0) -> list[Find]:
        """Those with log odds of `least` or more, best first."""
        if self._method == "mean":
            return _distinct(self._nearest_means(patches, prediction, least), least)
        features = self._space.projection(patches)
        found = self.candidates(patches, features, prediction)
        odds = _odds(self._space.scales["shortlist"], found.cues)
        rows: dict[str, list[int]] = {}
        for row in np.argsort(-odds, kind="stable")[: np.count_nonzero(odds >= _WORTH)].tolist():
            rows.setdefault(found.known[row].label, []).append(row)
        found = found.only([row for own in rows.values() for row in own[:_SHORTLIST]])
        odds = _odds(self._space.scales[self._method], self.all_cues(found, features))
        # Each example is one more chance for a stranger to resemble it, though ever less of one.
        odds -= [2 * (1 - 1 / k.examples) * self._space.scales["second"][0] for k in found.known]
        labels = [each.label for each in found.known]
        return _distinct(list(map(Find, labels, odds.tolist(), found.regions)), least)

    def candidates(
        self, patches: Patches, features: np.ndarray, prediction: Prediction
    ) -> Candidates:
        """With the cues that need no parts."""
        shares, heats = slot_weights(prediction), self._detectors @ features.T
        by_slot = self._by_object(unit(shares**2 @ features))
        hottest = np.maximum(heats - 0.6 * heats.max(1, keepdims=True), 0) @ features
        by_heat = np.einsum("vd,vd->v", unit(hottest)[self._owners], self._means)
        akin = np.maximum(by_slot.max(1), np.maximum.reduceat(by_heat, self._starts))
        numbers, regions = list[int](), list[Region]()
        for number in np.argsort(-akin, kind="stable")[:_MOST_OBJECTS].tolist():
            if akin[number] >= _AKIN:
                slots = np.argsort(-by_slot[number], kind="stable")[:_SLOTS_EACH]
                slots = slots[by_slot[number, slots] >= _AKIN]
                regions += [slot_region(prediction, shares, slot) for slot in slots.tolist()]
                regions += hot_regions(heats[number].reshape(patches.grid))
                numbers += [number] * (len(regions) - len(numbers))
        if not regions:
            return Candidates([], [], [], np.zeros((0, len(CUES) - 2)))
        return self._measured(patches, features, numbers, regions, heats[numbers])

    def all_cues(self, found: Candidates, features: np.ndarray) -> np.ndarray:
        if not found.regions:
            return np.zeros((0, len(CUES)))
        vocabulary, relations = self._space.vocabulary, self._method == "concepts"
        items = [region.item(features, vocabulary) for region in found.regions]
        overlaps = [
            (k.shares @ item.shares).max() for k, item in zip(found.known, items, strict=True)
        ]
        examples = [k.items[view] for k, view in zip(found.known, found.views, strict=True)]
        alike = likeness(vocabulary, examples, items, TOLERANCES, relations=relations)
        return np.column_stack([found.cues, overlaps, np.log(alike)])

    def _by_object(self, means: np.ndarray) -> np.ndarray:
        """(objects, k): the cosine with the nearest view of each."""
        return np.maximum.reduceat(self._means @ means.T, self._starts)

    def _measured(
        self,
        patches: Patches,
        features: np.ndarray,
        numbers: list[int],
        regions: list[Region],
        heats: np.ndarray,
    ) -> Candidates:
        weights = np.array([region.weights.ravel() for region in regions])
        means, colours = unit(weights**2 @ features), palettes(patches, weights**2)
        sides = np.log([region.box[2:] - region.box[:2] for region in regions])
        cues, views = np.zeros((len(regions), len(CUES) - 2)), np.zeros(len(regions), int)
        for number in set(numbers):
            known, rows = self._known[number], np.flatnonzero(np.equal(numbers, number))
            cosines, gaps = means[rows] @ known.means.T, sides[rows, None] - known.sides
            # A view is like a region in its look, and in how many patches it spans.
            views[rows] = (cosines - 0.02 * (gaps**2).sum(2)).argmax(1)
            cues[rows, 0] = cosines.max(1)
            cues[rows, 1] = (colours[rows] @ known.palettes.T).max(1)
            cues[rows, 4] = np.abs(gaps[..., 0] - gaps[..., 1]).min(1)
        for column, shares in ((2, weights), (3, rims(regions))):
            cues[:, column] = (shares * heats).sum(1) / (shares.sum(1) + 1e-3)
        cues[:, 5] = np.sqrt([region.strength for region in regions])
        return Candidates([self._known[n] for n in numbers], regions, views.tolist(), cues)

    def _nearest_means(self, patches: Patches, prediction: Prediction, least: float) -> list[Find]:
        shares = slot_weights(prediction)
        cosines = self._by_object(unit(shares**2 @ patches.features.reshape(shares.shape[1], -1)))
        odds = _odds(self._space.scales["mean"], cosines.max(0)[:, None])
        return [
            Find(
                self._known[int(cosines[:, slot].argmax())].label,
                float(odds[slot]),
                slot_region(prediction, shares, slot),
            )
            for slot in np.flatnonzero(odds >= least).tolist()
        ]


def _odds(scale: np.ndarray, cues: np.ndarray) -> np.ndarray:
    return np.asarray(cues @ scale[:-1] + scale[-1])


def _distinct(finds: list[Find], least: float) -> list[Find]:
    """A thing has one name, though one taught thing may hold or carry another."""
    finds = sorted((find for find in finds if find.odds >= least), key=lambda find: -find.odds)
    boxes = np.reshape([find.region.box for find in finds], (-1, 4))
    shared, areas, kept = box_intersections(boxes, boxes), box_areas(boxes), dict[int, Find]()
    for row, find in enumerate(finds):
        twins = [other for other in kept if kept[other].label == find.label]
        if any(shared[row, n] > 0.3 * min(areas[row], areas[n]) for n in twins) or any(
            shared[row, n] > 0.4 * (areas[row] + areas[n] - shared[row, n]) for n in kept
        ):
            continue
        if (odds := find.odds - _TWIN * bool(twins)) >= least:
            kept[row] = Find(find.label, odds, find.region)
    return list(kept.values())
