"""The loop open against the loop closed, frame by frame, on the same features and with tracking."""

from __future__ import annotations

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import find_objects
from scipy.optimize import linear_sum_assignment

from ocl_ros.benchmarks.maps import frame_of_shot
from ocl_ros.camera.recordings import open_recording
from ocl_ros.perception.stage import Encoded
from ocl_ros.perception.streams import encode_ahead
from ocl_ros.pipeline import Pipeline
from ocl_ros.sim.degrading import CONDITIONS
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import tour
from ocl_ros.values.boxes import box_areas, box_ious
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame
from ocl_ros.values.geometry import Box, inverse, transform
from ocl_ros.values.labels import SEATED_ROOMS, SEATS, TABLES, UNKNOWN
from ocl_ros.values.scene import SceneGraph
from ocl_ros.values.slots import Slot

_OWED = 0.002  # of the picture
_MAPPED = 0.5  # metres


@dataclass(frozen=True)
class Truth:
    label: str
    place: tuple[float, float]
    box: tuple[float, float, float, float]  # in pixels
    owed: bool  # otherwise it is hardly in view, and counts neither way


@dataclass(frozen=True)
class Film:
    frames: Sequence[tuple[Frame, list[Truth]]]
    overlap: float  # the IoU at which a slot is a true thing
    judged: frozenset[str] | None = None  # the labels that the truth is complete for; None is all


def simulated_films(*, rooms: int, seed: int, frames: int) -> Iterator[Film]:
    for kind in SEATED_ROOMS:
        for number in range(seed, seed + rooms):
            room, shots = furnish(kind, number), []
            for shot in tour(room, frames=frames, seed=number):
                ids = shot.truth.items
                truths = [
                    Truth(item.label, item.box.centre[:2], (at[1].start, at[0].start, at[1].stop, at[0].stop), area > _OWED * ids.size)
                    for item, at, area in zip(room.items, find_objects(ids), np.bincount(ids.ravel())[1:], strict=False)
                    if at
                ]
                shots.append((frame_of_shot(shot), truths))
            yield Film(shots, 0.5)


def recorded_film(bag: Path, inventory: Path) -> Film:
    """An inventory has places but no outlines, so a chair is its upper half and a table its top."""
    try:
        boxes = [(item["label"], _visible_part(item)) for item in json.loads(inventory.read_bytes())["objects"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{inventory} is not an inventory: {error!r}") from error
    with open_recording(bag, CameraConfig()) as recording:
        frames = [source() for source in recording]
    return Film([(frame, list(_projected(boxes, frame))) for frame in frames], 0.25, SEATS | TABLES)


def _visible_part(item: dict) -> Box:
    if item["label"] in TABLES:
        return Box((*item["xy"], 0.7), (*item["size"], 0.1))
    return Box((*item["xy"], 0.7), (0.4, 0.4, 0.4), math.radians(item.get("heading_deg", 0)))


def _projected(boxes: Sequence[tuple[str, Box]], frame: Frame) -> Iterator[Truth]:
    if frame.pose is None or frame.intrinsics is None:
        raise InputError("the bag needs calibration and poses")
    camera, grid = frame.intrinsics, np.random.default_rng(0).random((400, 3)) - 0.5
    for label, box in boxes:
        corners = box.corners()
        points = transform(inverse(frame.pose), box.centre + grid @ (corners[[4, 2, 1]] - corners[0]))
        pixels = camera.project(points)
        framed = (points[:, 2] > 0.2) & ((pixels >= 0) & (pixels < (camera.width, camera.height))).all(1)
        if framed.any():
            outline = np.concatenate([pixels[framed].min(0), pixels[framed].max(0)])
            large = box_areas(outline) > 0.2 * camera.width * camera.height
            yield Truth(label, box.centre[:2], tuple(outline.tolist()), framed.mean() > 0.5 or large)


def compare_loops(config: PerceptionConfig, films: Iterable[Film]) -> dict[str, Counter[str]]:
    """The counts of `tally`, for each condition."""
    loops, totals = [Pipeline(replace(config, priming=on)) for on in (False, True)], defaultdict[str, Counter[str]](Counter)
    for film in films:
        for condition, degrade in CONDITIONS.items():
            sources = (partial(degrade, frame, n) for n, (frame, _) in enumerate(film.frames))
            encoded = encode_ahead(loops[0].perception, sources, lanes=loops[0].lanes)
            totals[condition].update(tally(loops, film, encoded))
    return totals


def tally(loops: Sequence[Pipeline], film: Film, encoded: Iterable[Encoded | InputError]) -> Counter[str]:
    """A sighting is `new` if the closed loop's map has no such thing there when the frame comes."""
    counts: Counter[str] = Counter()
    for loop in loops:
        loop.reset()
    for each, (_, truths) in zip(encoded, film.frames, strict=True):
        if isinstance(each, InputError):
            raise each
        owed = np.array([truth.owed for truth in truths], bool)
        new = owed & np.array([not _is_mapped(t, loops[1].latest_scene) for t in truths], bool)
        counts.update({"frames": 1, "sightings": int(owed.sum()), "new": int(new.sum())})
        for name, loop in zip(("open", "closed"), loops, strict=True):
            slots = loop.advance(each).slots
            right, false = _judge(slots.slots, truths, film)
            counts[f"{name} wrong"] += int((owed & ~right).sum())
            counts[f"{name} new wrong"] += int((new & ~right).sum())
            counts[f"{name} false"] += false
            counts["closer looks"] += slots.closer_look is not None
    return counts


def figures(counts: Counter[str]) -> dict[str, float]:
    def fewer(what: str) -> float:
        return 100 * (1 - counts[f"closed {what}"] / max(counts[f"open {what}"], 1))

    return {
        "sightings": counts["sightings"],
        "wrong, open": counts["open wrong"],
        "closed": counts["closed wrong"],
        "% fewer": fewer("wrong"),
        "wrong and unmapped, open": counts["open new wrong"],
        "% fewer of those": fewer("new wrong"),
        "false, open": counts["open false"],
        "false, closed": counts["closed false"],
        "% closer looks": 100 * counts["closer looks"] / counts["frames"],
    }


def _is_mapped(truth: Truth, scene: SceneGraph) -> bool:
    return any(
        node.label == truth.label and node.extent and math.dist(node.extent.centre[:2], truth.place) < _MAPPED
        for node in scene.of_kind("object")
    )


def _judge(slots: Sequence[Slot], truths: Sequence[Truth], film: Film) -> tuple[np.ndarray, int]:
    """Which true things have a slot with their label, one to one; and how many slots have no thing."""
    named = [s for s in slots if s.label != UNKNOWN and (film.judged is None or s.label in film.judged)]
    ious = box_ious(*(np.reshape([each.box for each in side], (-1, 4)) for side in (truths, named)))
    agree = np.array([[t.label == s.label for s in named] for t in truths], bool).reshape(ious.shape)
    merit = np.where(ious >= film.overlap, ious + agree, 0)
    rows, columns = linear_sum_assignment(merit, maximize=True)
    paired, right = merit[rows, columns] > 0, np.zeros(len(truths), bool)
    right[rows] = paired & agree[rows, columns]
    return right, len(named) - int(paired.sum())
