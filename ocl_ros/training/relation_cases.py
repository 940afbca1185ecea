"""Rooms whose true edges are known, and the same rooms as perception might have them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np

from ocl_ros.graph.hierarchy import find_groups
from ocl_ros.relations import cases
from ocl_ros.relations.arrangement import Arrangement
from ocl_ros.relations.cases import Cases, best_of_each
from ocl_ros.relations.pictured import ImagePairs
from ocl_ros.relations.steadying import HOLDS
from ocl_ros.sim import notional
from ocl_ros.sim.layouts import arrange
from ocl_ros.sim.tours import CAMERA, look
from ocl_ros.training.room_views import CLUTTER
from ocl_ros.values.geometry import Box, inverse, transform, turn
from ocl_ros.values.labels import REGIONS, SEATED_ROOMS, SEATS, SURFACES, TABLES, UNKNOWN
from ocl_ros.values.scene import Node, SceneGraph

Rng = np.random.Generator
Edges = set[tuple[int, ...]]
_LATTICE = np.array([*itertools.product(np.linspace(0.03, 0.97, 4), repeat=3)])


@dataclass(frozen=True)
class KnownRoom:
    objects: Sequence[Node]
    truth: dict[str, Edges]  # by the network's question
    unjudged: frozenset[int] = frozenset()  # seats whose truth cannot be told

    @classmethod
    def scanned(cls, nodes: Iterable[Node]) -> KnownRoom:
        """The truth is what the plain rules say of whole, exact boxes with their true headings."""
        objects = [node for node in nodes if node.label not in REGIONS]
        room = arranged(objects)
        resting, seated = likeliest(cases.support(room)), likeliest(cases.seated_at(room))
        truth = {"support": resting, "support_in_image": resting, "seated_at": seated}
        headless = frozenset(n.id for n in objects if n.label in SEATS and n.heading is None)
        return cls(objects, truth | {"same_group": grouped(objects, seated)}, headless)

    @classmethod
    def simulated(cls, rng: Rng) -> KnownRoom:
        """The truth is how the room was laid out, before its chairs were pushed about."""
        kind, (rows, sections) = str(rng.choice(SEATED_ROOMS)), rng.integers(1, 4, 2).tolist()
        scale, apart = rng.uniform(0.9, 1.25), (rng.uniform(0.85, 1.3), rng.uniform(0.9, 1.3))
        layout = arrange(
            kind,
            rows=rows,
            sections=sections,
            chairs=int(rng.integers(2, 7)),
            scale=scale,
            apart=apart,
        )
        level = rng.uniform(0, 0.6)  # any more, and some would no longer be at their tables
        noise = notional.Noise(level * notional.HIGH.shift, level * notional.HIGH.turn, 0)
        objects = notional.report(layout, noise, rng)
        size = len(objects) // (1 if kind == "boardroom" else rows * sections)
        truth: dict[str, Edges] = {"seated_at": set(), "same_group": set()}
        for section in (objects[start : start + size] for start in range(0, len(objects), size)):
            seats = [node.id for node in section if node.label == "chair"]
            truth["seated_at"] |= {(s, n.id) for s in seats for n in section if n.label == "table"}
            truth["same_group"] |= set(itertools.permutations(seats, 2))
        return cls(objects, truth)

    def cases(self, question: str, seen: Sequence[Node]) -> tuple[Cases, np.ndarray, np.ndarray]:
        """Of the room as it was `seen`: the cases, which are true, and which can be judged."""
        if question == "support_in_image":
            found = cases.support_in_image(ImagePairs.of(seen))
        else:
            found = getattr(cases, question)(arranged(seen))
        pairs = list(map(tuple, found.ids.tolist()))
        true = np.array([pair in self.truth[question] for pair in pairs], bool)
        return found, true, np.array([self.judges(question, pair) for pair in pairs], bool)

    def judges(self, question: str, pair: tuple[int, ...]) -> bool:
        return question.startswith("support") or self.unjudged.isdisjoint(pair)

    def seen(self, question: str, rng: Rng) -> list[Node]:
        if question == "support_in_image":
            return photographed(self.objects, rng)
        return half_seen(self.objects, rng, rng.uniform(0, 1))


def arranged(nodes: Iterable[Node]) -> Arrangement:
    return Arrangement(SceneGraph(tuple(nodes)))


def likeliest(found: Cases, fits: np.ndarray | None = None) -> Edges:
    """For each source, its best case if that holds; by the plain rule, unless `fits` are given."""
    fits = found.plain if fits is None else fits
    best = best_of_each(found.ids[:, 0], fits)
    return set(map(tuple, found.ids[best[fits[best] >= HOLDS]].tolist()))


def grouped(objects: Sequence[Node], seated: Edges) -> Edges:
    """Seats at one table, and the rows and circles of the rest; both ways round."""
    links, taken = nx.Graph(list(seated)), {seat for seat, _ in seated}
    for _, members in find_groups([n for n in objects if n.label in SEATS and n.id not in taken]):
        nx.add_path(links, [node.id for node in members])
    return {p for group in nx.connected_components(links) for p in itertools.permutations(group, 2)}


def half_seen(objects: Sequence[Node], rng: Rng, level: float) -> list[Node]:
    """Sides and feet are cut off, masks bleed, and headings and labels are lost; the more by `level`."""
    placed = [(node, node.extent) for node in objects if node.extent]
    count, sizes = len(placed), np.reshape([box.size for _, box in placed], (-1, 3))
    cuts = rng.uniform(0, 0.55, (2, count, 3)) * (rng.random((2, count, 3)) < 0.35 * level)
    cuts[1, :, 2] *= 0.2  # tops are seldom hidden
    bleed = rng.exponential(0.04 * level, (2, count, 3))
    slip = rng.normal(0, 0.04 * level, (count, 3))
    low = slip - sizes * (0.5 - cuts[0].clip(0, 0.9 - cuts[1])) - bleed[0]
    high = slip + sizes * (0.5 - cuts[1]) + bleed[1]
    blind, unnamed = rng.random((2, count)) < np.array([[0.5], [0.2]]) * level
    swerves, seen = rng.normal(0, math.radians(20) * level, count), []
    for n, (node, box) in enumerate(placed):
        centre = box.centre + turn(box.yaw) @ (low[n] + high[n]) / 2
        seen.append(
            replace(
                node,
                label=UNKNOWN
                if unnamed[n] and sizes[n].max() < 0.6 and node.label not in SEATS
                else node.label,
                extent=Box(tuple(centre.tolist()), tuple((high[n] - low[n]).tolist()), box.yaw),
                heading=None if node.heading is None or blind[n] else node.heading + swerves[n],
            )
        )
    return seen


def shaken(objects: Sequence[Node], rng: Rng) -> list[Node]:
    """Another room of the kind, so that a network cannot learn the few real ones by heart."""
    stretch, nodes = rng.lognormal(0, 0.08, 3), []
    for node, (dx, dy, swerve) in zip(objects, rng.normal(size=(len(objects), 3)), strict=True):
        if box := node.extent:
            push = np.array([dx, dy, 0]) * (0.1 if node.label in SEATS else 0.02)
            extent = Box(tuple(box.centre * stretch + push), tuple(box.size * stretch), box.yaw)
            heading = None if node.heading is None else node.heading + 0.25 * swerve
            nodes.append(replace(node, extent=extent, heading=heading))
    return nodes


def cluttered(objects: Sequence[Node], rng: Rng) -> list[Node]:
    """With small things on some surfaces, which scans mostly leave unlabelled."""
    nodes, number = list(objects), max((node.id for node in objects), default=0)
    for box in (node.extent for node in objects if node.label in SURFACES and node.extent):
        for label in rng.choice(
            list(CLUTTER), rng.poisson(rng.uniform(0, 3) * math.sqrt(box.size[0] * box.size[1]))
        ):
            size = np.array(CLUTTER[label]) * rng.lognormal(0, 0.25, 3)
            spot = box.centre + turn(box.yaw) @ (rng.uniform(-0.42, 0.42, 3) * box.size)
            extent = Box((spot[0], spot[1], box.top + size[2] / 2), tuple(size.tolist()))
            number += 1
            nodes.append(
                Node(number, "object", str(label) if rng.random() < 0.7 else UNKNOWN, extent=extent)
            )
    return nodes


def photographed(objects: Sequence[Node], rng: Rng) -> list[Node]:
    """Boxes in the image of a camera among them, round the parts that nothing hides."""
    placed = [(node, node.extent) for node in objects if node.extent]
    if not placed:
        return []
    corners = np.array([box.corners() for _, box in placed])
    low, high = corners.min(1), corners.max(1)
    target = (low + high)[rng.integers(len(placed))] / 2
    way = np.angle(((low + high).mean(0) / 2 - target)[:2] @ (1, 1j)) + rng.normal(0, 0.7)
    eye = target + turn(way)[:, 0] * rng.uniform(0.8, 3.5)
    eye[2] = low[:, 2].min() + rng.uniform(0.9, 1.7)
    points = low[:, None] + (high - low)[:, None] * _LATTICE
    local = transform(inverse(look(eye, target + rng.normal(0, 0.3, 3))), points)
    pixels, limit = CAMERA.project(local), np.array([CAMERA.width, CAMERA.height])
    shown = (local[..., 2] > 0.3) & (abs(pixels - limit / 2) < 0.6 * limit).all(-1)
    shown[shown] = ~_hidden(points[shown], eye, low, high, [node.label for node, _ in placed])
    seen = []
    for (node, _), own, kept in zip(placed, pixels, shown, strict=True):
        if kept.sum() < 0.15 * len(kept):
            continue
        ends = np.array([own[kept].min(0), own[kept].max(0)])
        ends = (ends + np.ptp(ends, axis=0) * rng.normal(0, 0.04, (2, 2))).clip(0, limit)
        if (ends[1] - ends[0]).min() > 12:
            label = UNKNOWN if rng.random() < 0.1 else node.label
            seen.append(
                replace(node, label=label, extent=None, heading=None, box=tuple(ends.ravel()))
            )
    return seen


def _hidden(
    points: np.ndarray, eye: np.ndarray, low: np.ndarray, high: np.ndarray, labels: Sequence[str]
) -> np.ndarray:
    """A table hides with its top, and any other thing with its core; but not what is within it."""
    tables = np.array([label in TABLES for label in labels])[:, None]
    inset = 0.15 * (high - low) * ~tables
    core = np.array([low + inset, high - inset])
    core[0, :, 2] = np.where(tables[:, 0], high[:, 2] - 0.08, core[0, :, 2])
    crossings = (core[:, None] - eye) / (points - eye + 1e-9)[:, None]
    enter, leave = crossings.min(0).max(-1), crossings.max(0).min(-1)
    within = ((points[:, None] >= low - 0.02) & (points[:, None] <= high + 0.02)).all(-1)
    return np.asarray(((enter > 0) & (enter < leave) & (enter < 1) & ~within).any(1))
