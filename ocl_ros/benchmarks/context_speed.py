"""What the context costs: a blend beside pyactup's, and a whole update."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ocl_ros.benchmarks.halls import hall
from ocl_ros.benchmarks.timing import median_ms
from ocl_ros.context.declarative import DECAY, Blend, Chunks, base_levels, noisy
from ocl_ros.context.stage import Context
from ocl_ros.relations.edges import Relater
from ocl_ros.relations.learned import shipped_model
from ocl_ros.relations.questions.answers import Answer, Asker
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.frame import SECOND
from ocl_ros.values.scene import SceneGraph

_PENALTY, _NOISE, _SLOTS = 10.0, 0.25, ("chairs", "tables")
_QUESTIONS = (
    "how many chairs are there?", "what is on the table?", "where is the nearest cup?",
    "which chair is closest to the door?", "is anyone facing the screen?",
    "where is the chair between the table and the window?",
)  # fmt: skip


def _chunks(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Two counts for each, and an outcome."""
    rng = np.random.default_rng(0)
    values = np.vstack([rng.integers(4, 97, count), rng.integers(0, 17, count)]).astype(np.float32)
    return values, rng.random(count, np.float32)


def blend_time(count: int) -> float:
    """In ms: base levels, two partly matched counts, noise, and a blended number."""
    (values, outcomes), rng = _chunks(count), np.random.default_rng(0)
    chunks, references = Chunks(_SLOTS, values, np.full(2, _PENALTY, np.float32)), np.arange(count)
    ages = np.arange(count, 0, -1, dtype=np.float32)

    def blend(n: int) -> object:
        activations = base_levels(references, ages, count) + chunks.match(values[:, n % count])
        blended = Blend.of(noisy(activations, _NOISE, rng))
        return blended and blended.numbers(outcomes)

    return median_ms(blend, 200)


def pyactup_time(count: int) -> float:
    """The same, in pyactup."""
    import pyactup

    values, outcomes = _chunks(count)
    cues = [dict(zip(_SLOTS, each, strict=True)) for each in values.T.tolist()]
    peer = pyactup.Memory(noise=_NOISE, decay=DECAY, temperature=1, mismatch=_PENALTY)
    peer.similarity(_SLOTS, lambda a, b: (min(a, b) + 1) / (max(a, b) + 1))
    for cue, outcome in zip(cues, outcomes.tolist(), strict=True):
        peer.learn(cue | {"outcome": outcome}, advance=1)
    return median_ms(lambda n: peer.blend("outcome", cues[n % count]), 9)


def _scenes(objects: int, count: int) -> list[SceneGraph]:
    """Each lacks another thing, so that an update has nothing to reuse from the last."""
    nodes = (scene := hall(objects)).nodes
    return [
        replace(scene, stamp=n * SECOND, nodes=(*nodes[: n % objects], *nodes[n % objects + 1 :]))
        for n in range(count)
    ]


def update_time(objects: int) -> float:
    """In ms."""
    context, scenes = Context(ContextConfig()), _scenes(objects, 41)
    return median_ms(lambda n: context(scenes[n]), len(scenes))


def relation_times(objects: int) -> dict[str, float]:
    """In ms: every edge of a scene; and the slowest of the questions, as the first about its scene."""
    relate, scenes = Relater(), _scenes(objects, 9)
    return {
        "edges": len(relate(scenes[0])),
        "relations": median_ms(lambda n: relate(scenes[n]), len(scenes)),
        "a question": max(
            median_ms(partial(_ask, scenes, text), len(scenes)) for text in _QUESTIONS
        ),
    }


def _ask(scenes: list[SceneGraph], text: str, number: int) -> Answer:
    return Asker(scenes[number], shipped_model())(text)
