"""Builds the context's memory from room layouts, and learns how much each slot matters."""

from __future__ import annotations

import gzip
import json
import math
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ocl_ros.context.gist import LAYOUT, gist
from ocl_ros.context.memory import Memory, similarity
from ocl_ros.sim.layouts import arrange, disturb
from ocl_ros.training.trainer import Schedule, train
from ocl_ros.values.errors import InputError
from ocl_ros.values.geometry import Box
from ocl_ros.values.labels import OBJECTS, ROOMS, SEATED_ROOMS, SEATS, TABLES
from ocl_ros.values.scene import Node
from ocl_ros.values.scene_file import parse_scene
from ocl_ros.values.seating import Seating

_GLANCES = 6  # imagined robot's views of each real room
_SIMULATED = 80  # rooms of each seated kind
_COMMON = 8  # rooms in which a label outside our own must appear to get a slot
_DECOR = (
    "door",
    "window",
    "picture",
    "plant",
    "screen",
    "board",
    "sofa",
    "cup",
    "bottle",
    "book",
    "laptop",
)
_CUES = 64  # a training step


@dataclass(frozen=True)
class Layout:
    room: str
    space: str  # scans of one space must not vouch for each other
    objects: list[Node]


def read_layouts(path: Path) -> list[Layout]:
    """Gzipped JSON lines, each with a `room`, a `scan` name and a `scene` file."""
    try:
        with gzip.open(path) as lines:
            records = [json.loads(line) for line in lines]
        return [
            Layout(
                r["room"], r["scan"].rpartition("_")[0], parse_scene(r["scene"]).of_kind("object")
            )
            for r in records
            if r["room"] in ROOMS
        ]
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is not a file of room layouts: {error!r}") from error


def simulated_layouts(rng: np.random.Generator) -> Iterator[Layout]:
    for index in range(_SIMULATED * len(SEATED_ROOMS)):
        kind, (rows, sections) = (
            SEATED_ROOMS[index % len(SEATED_ROOMS)],
            rng.integers(1, 4, 2).tolist(),
        )
        if kind in ("cafe", "classroom", "theater"):
            rows, sections = rows + 1, sections + (kind == "cafe")
        layout = arrange(
            kind, rows=rows, sections=sections + (rows == 1), chairs=int(rng.integers(2, 7))
        )
        layout = disturb(layout, rng, shift=rng.uniform(0, 0.2), turn=rng.uniform(0.05, 0.4))
        objects = [
            Node(0, "object", p.label, extent=Box((p.x, p.y, 0.4), (p.depth, p.width, 0.8), p.heading),
                 heading=p.heading if p.label in SEATS else None)
            for p in layout
        ]  # fmt: skip
        spots = np.array([(p.x, p.y) for p in layout])
        for label in rng.choice(_DECOR, rng.integers(0, 14)):
            x, y = rng.uniform(spots.min(0) - 2, spots.max(0) + 2)
            objects.append(Node(0, "object", str(label), extent=Box((x, y, 1), (0.3, 0.3, 0.3))))
        yield Layout(kind, f"simulated {index}", objects)


def glance(objects: list[Node], rng: np.random.Generator) -> list[Node]:
    """The room as perception would map it: in part, with misses, mistakes and only its own labels."""
    angle, seen = rng.uniform(0, 2 * math.pi), []
    along = [
        n.extent.centre[0] * math.cos(angle) + n.extent.centre[1] * math.sin(angle)
        for n in objects
        if n.extent
    ]
    recall = rng.uniform(0.15, 0.9)  # of all but seats and tables; it varies with light and range
    edge = np.quantile(along or [0], min(rng.uniform(0.4, 1.4), 1))
    for node, place in zip([n for n in objects if n.extent], along, strict=True):
        found = 0.93 if node.label in SEATS | TABLES else recall
        if node.label in OBJECTS and place <= edge and rng.random() < found:
            mistaken = node.label in TABLES and rng.random() < 0.15
            seen.append(replace(node, label=str(rng.choice(sorted(TABLES)))) if mistaken else node)
    return seen + [Node(0, "object", str(label)) for label in rng.choice(OBJECTS, rng.poisson(2))]


def train_memory(layouts: Path, out: Path, *, steps: int) -> None:
    rng, real = np.random.default_rng(0), read_layouts(layouts)
    common = Counter(label for layout in real for label in {node.label for node in layout.objects})
    labels = {*OBJECTS, *(label for label, rooms in common.items() if rooms >= _COMMON)}
    slots = (*sorted(labels - {"floor", "wall", "ceiling", "unknown"}), *LAYOUT)
    examples = list(real)
    for source, glances in ((real, _GLANCES), (list(simulated_layouts(rng)), 2)):
        examples += [
            replace(e, objects=glance(e.objects, rng)) for e in source for _ in range(glances)
        ]
    gists = [gist(example.objects, Seating.of(example.objects)) for example in examples]
    cues = np.array([[g.get(slot, 0) for slot in slots] for g in gists], np.float32)
    values = np.where(np.isnan(cues), np.nanmedian(cues, axis=0), cues)
    room_of = np.array([ROOMS.index(example.room) for example in examples])
    # A common kind of room comes to mind more easily, but not in proportion.
    base_levels = (-0.5 * np.log(np.bincount(room_of))[room_of]).astype(np.float32)
    spaces = np.unique([example.space for example in examples], return_inverse=True)[1]
    weights, strengths = _learn(cues, values, room_of, base_levels, spaces, steps)
    Memory(slots, ROOMS, values.T, room_of, weights, strengths, base_levels).save(out)


def _learn(
    cues: np.ndarray,
    values: np.ndarray,
    room_of: np.ndarray,
    base_levels: np.ndarray,
    spaces: np.ndarray,
    steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and strengths under which a chunk's own room blends out of other spaces' chunks."""
    learned = nn.ParameterList(
        [torch.zeros(values.shape[1]), torch.zeros(values.shape[1], len(ROOMS))]
    )
    log_weights, strengths = learned
    sources, likeness = (
        torch.from_numpy(np.log1p(np.nan_to_num(cues))),
        torch.zeros(_CUES, *values.shape),
    )

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        picked = rng.integers(len(cues), size=_CUES)
        for row, index in zip(likeness.numpy(), picked, strict=True):
            np.multiply(similarity(values, values[index]), ~np.isnan(cues[index]), out=row)
        bases = np.where(spaces[picked, None] == spaces, np.float32(-1e4), base_levels)
        with torch.autocast("cpu", enabled=False):
            spread = (sources[picked] @ strengths)[:, room_of]
            chances = (torch.from_numpy(bases) + spread + likeness @ log_weights.exp()).softmax(1)
        right = (chances * torch.from_numpy(room_of[picked, None] == room_of)).sum(1)
        prior = 0.05 * (log_weights**2).mean() + 5e-4 * (strengths**2).sum()
        return {"blend": -(right + 1e-3).log().mean(), "prior": prior}

    with tempfile.TemporaryDirectory() as folder:
        train(learned, losses, Schedule(steps, rate=0.05), Path(folder, "checkpoint.safetensors"))
    return log_weights.detach().exp().numpy(), strengths.detach().numpy()
