"""The context: a SceneGraph in; relations, the kind of room and a WorldModel out."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ocl_ros.context.expectations import expected_labels, expected_objects
from ocl_ros.context.gist import LAYOUT, gist
from ocl_ros.context.memory import SHIPPED_MEMORY, Memory
from ocl_ros.context.productions import RoomModel
from ocl_ros.relations.social import social_relations
from ocl_ros.relations.spatial import spatial_relations
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.frame import SECOND
from ocl_ros.values.labels import SEATED_ROOMS, UNKNOWN, Distribution, best
from ocl_ros.values.scene import Relation, SceneClass, SceneGraph
from ocl_ros.values.seating import Seating
from ocl_ros.values.world_model import WorldModel

_LOOK_WEIGHT = 2.0  # the source activation of the pictures' own verdict
_LAID_OUT = 6  # seats in the map
_TELLING_LOOK = 0.6  # with no object in the scene, a look must be this sure of a room


@dataclass(frozen=True)
class Understanding:
    relations: tuple[Relation, ...]
    scene_class: SceneClass
    world: WorldModel


def _spread_from(look: Distribution, *, laid_out: bool) -> Distribution:
    """Rooms full of seats look alike; once their layout is mapped, it alone chooses among them."""
    strengths = {room: (p + 0.005) ** _LOOK_WEIGHT for room, p in look.items()}
    if laid_out and best(look)[0] in SEATED_ROOMS:
        shared = sum(strengths.get(room, 0) for room in SEATED_ROOMS) / len(SEATED_ROOMS)
        strengths |= dict.fromkeys(SEATED_ROOMS, shared + 1e-9)
    return {room: math.log(strength) for room, strength in strengths.items()}


class Context:
    def __init__(self, config: ContextConfig) -> None:
        self.config = config
        self._memory = Memory.load(
            Path(config.memory).expanduser() if config.memory else SHIPPED_MEMORY
        )
        self._model = RoomModel()

    def __call__(self, scene: SceneGraph) -> Understanding:
        memory, objects = self._memory, scene.of_kind("object")
        seating = Seating.of(objects)
        slots = gist(objects, seating)
        spread = _spread_from(scene.look, laid_out=len(seating.seats) >= _LAID_OUT)

        blend = cache(lambda: memory.blend(memory.activations(memory.cue(slots), spread)))
        counts = {s: slots[s] for s in memory.slots if s not in LAYOUT and slots.get(s, 0) >= 0.3}
        looks_like, sureness = best(scene.look)
        blank = not counts and (looks_like == UNKNOWN or sureness < _TELLING_LOOK)
        decision = self._model.decide(blend, blank=blank)
        scene_class, labels = SceneClass({UNKNOWN: 1.0}), {}
        if decision.room != UNKNOWN:
            labels = dict(expected_labels(memory, blend()))
            telling = sorted(counts, key=lambda label: (0.5 - labels[label]) * counts[label])
            evidence = [f"{s} x{max(round(counts[s]), 1)}" for s in telling[:4] if labels[s] > 0.5]
            evidence += [f"looks like {looks_like}"] * (looks_like == decision.room)
            scene_class = SceneClass(blend(), tuple(evidence))

        expected = expected_objects(scene, objects)
        world = WorldModel(
            stamp=scene.stamp,
            expiry=scene.stamp + round(self.config.expiry * SECOND),
            frame=scene.frame,
            epoch=scene.epoch,
            labels=labels,
            objects=expected,
            look_at=expected[0].extent.centre if decision.look and expected else None,
        )
        return Understanding(
            (*spatial_relations(objects), *social_relations(seating)), scene_class, world
        )
