"""What the context costs: a blend beside pyactup's, and a whole update."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyactup

from ocl_ros.context.declarative import DECAY, Blend, Chunks, base_levels, noisy
from ocl_ros.context.stage import Context
from ocl_ros.relations.edges import Relater
from ocl_ros.relations.learned import shipped_model
from ocl_ros.relations.questions.answers import Answer, Asker
from ocl_ros.training.room_views import simulated_layouts
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.frame import SECOND
from ocl_ros.values.labels import ROOMS
from ocl_ros.values.scene import Node, SceneGraph

_PENALTY, _NOISE = 10.0, 0.25
_QUESTIONS = (
    "how many chairs are there?", "what is on the table?", "where is the nearest cup?",
    "which chair is closest to the door?", "is anyone facing the screen?",
    "where is the chair between the table and the window?",
)  # fmt: skip


def _median_ms(work: Callable[[int], object], repeats: int) -> float:
    times = []
    for number in range(repeats):
        began = time.perf_counter()
        work(number)
        times.append(time.perf_counter() - began)
    return 1000 * float(np.median(times))


def blend_times(count: int) -> tuple[float, float]:
    """Ours and pyactup's, in ms: base levels, two partly matched counts, noise, and a blended number."""
    rng, slots = np.random.default_rng(0), ("chairs", "tables")
    values = np.vstack([rng.integers(4, 97, count), rng.integers(0, 17, count)]).astype(np.float32)
    outcomes, ages = rng.random(count, np.float32), np.arange(count, 0, -1, dtype=np.float32)
    chunks, references = Chunks(slots, values, np.full(2, _PENALTY, np.float32)), np.arange(count)
    peer = pyactup.Memory(noise=_NOISE, decay=DECAY, temperature=1, mismatch=_PENALTY)
    peer.similarity(slots, lambda a, b: (min(a, b) + 1) / (max(a, b) + 1))
    for (chairs, tables), outcome in zip(values.T.tolist(), outcomes.tolist(), strict=True):
        peer.learn({"chairs": chairs, "tables": tables, "outcome": outcome}, advance=1)

    def ours(n: int) -> object:
        activations = base_levels(references, ages, count) + chunks.match(values[:, n % count])
        blend = Blend.of(noisy(activations, _NOISE, rng))
        return blend and blend.numbers(outcomes)

    def theirs(n: int) -> object:
        return peer.blend("outcome", dict(zip(slots, values[:, n % count].tolist(), strict=True)))

    return _median_ms(ours, 200), _median_ms(theirs, 9)


def _scenes(objects: int, count: int) -> list[SceneGraph]:
    """Furnished rooms side by side that are all one room, with five labels to each object."""
    rng, nodes = np.random.default_rng(0), list[Node]()
    for index, layout in enumerate(simulated_layouts(objects, rng, furnished=True)):
        for node in layout.nodes:
            if node.extent and len(nodes) < objects and node.label not in ("wall", "floor"):
                x, y, z = node.extent.centre
                raw = dict.fromkeys(("bench", "stool", "box", "vase"), 0.02) | {node.label: 0.92}
                extent = replace(node.extent, centre=(x + 12 * index, y, z))
                nodes.append(
                    replace(node, id=len(nodes) + 1, raw=raw, extent=extent, uncertainty=0.1)
                )
        if len(nodes) == objects:
            break
    look = dict.fromkeys(ROOMS, 1 / len(ROOMS))
    scene = SceneGraph(tuple(nodes), frame="map", fixed=True, observer=np.eye(4), look=look)
    # Each lacks another thing, so that an update has nothing to reuse from the last.
    return [
        replace(scene, stamp=n * SECOND, nodes=(*nodes[: n % objects], *nodes[n % objects + 1 :]))
        for n in range(count)
    ]


def update_time(objects: int) -> float:
    """In ms."""
    context, scenes = Context(ContextConfig()), _scenes(objects, 41)
    return _median_ms(lambda n: context(scenes[n]), len(scenes))


def relation_times(objects: int) -> dict[str, float]:
    """In ms: every edge of a scene; and the slowest of the questions, as the first about its scene."""
    relate, scenes = Relater(), _scenes(objects, 9)
    return {
        "edges": len(relate(scenes[0])),
        "relations": _median_ms(lambda n: relate(scenes[n]), len(scenes)),
        "a question": max(
            _median_ms(partial(_ask, scenes, text), len(scenes)) for text in _QUESTIONS
        ),
    }


def _ask(scenes: list[SceneGraph], text: str, number: int) -> Answer:
    return Asker(scenes[number], shipped_model())(text)
