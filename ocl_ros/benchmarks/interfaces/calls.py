"""The Python calls, and what each topic's message costs from its making to its subscriber's hands."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ocl_ros.benchmarks.context_speed import blend_time
from ocl_ros.benchmarks.interfaces.inputs import Inputs, Timings
from ocl_ros.benchmarks.timing import median_ms
from ocl_ros.camera.photos import read_photo
from ocl_ros.camera.recordings import open_recording
from ocl_ros.context.stage import Context
from ocl_ros.perception.stage import Sight
from ocl_ros.pipeline import Pipeline
from ocl_ros.values.configs import CameraConfig, ContextConfig
from ocl_ros.values.frame import SECOND
from ocl_ros.values.scene_file import read_scene, write_scene
from ocl_ros.views.markers import scene_markers
from ocl_ros.wire import scene as wire
from ocl_ros.wire.building import Fields
from ocl_ros.wire.sight import sight_messages
from ocl_ros.wire.standard import markers_fields, objects_fields
from ocl_ros.wire.world_model import world_model_fields

_FRAMES, _REPEATS = 12, 3


def time_calls(given: Inputs) -> Timings:
    with open_recording(given.bag, CameraConfig()) as sources:
        frames = [source() for source in itertools.islice(sources, _FRAMES)]
    pipeline, context, scene = Pipeline(), Context(ContextConfig()), given.scene
    timings = {
        "Pipeline()": median_ms(lambda _: Pipeline(), _REPEATS),
        "Pipeline.step: pixels": median_ms(lambda n: pipeline.step(frames[n]), _FRAMES),
    }
    sight, copy = pipeline.step(frames[-1]), given.folder / "copy.json"
    calls: dict[str, Callable[[int], object]] = {
        "Sight.slot_image: pixels": lambda _: sight.slot_image(),
        "read_photo: pixels": lambda _: read_photo(given.photo),
        "Pipeline.teach: pixels": lambda n: pipeline.teach("thing", frames[n].bgr, given.box),
        "read_scene: objects": lambda _: read_scene(given.scene_file),
        "write_scene: objects": lambda _: write_scene(scene, copy),
        "Context.classify: objects": lambda _: context.classify(scene),
        "Context, an update: objects": lambda n: context(replace(scene, stamp=n * SECOND)),
    }
    timings |= {name: median_ms(call, _REPEATS) for name, call in calls.items()}
    pipeline.forget("thing")
    timings["Context.ask, the first: objects"] = median_ms(
        lambda _: context.ask("what is on the table?"), 1
    )
    timings["a blend: chunks"] = blend_time(given.size.chunks)
    return timings


def time_topics(given: Inputs) -> Timings:
    from ocl_ros.nodes import context, perception, scene_graph
    from ocl_ros.nodes.probe import delivered

    with open_recording(given.bag, CameraConfig()) as sources:
        sight = Pipeline().step(next(iter(sources))())
    said = Context(ContextConfig())(given.scene)
    scene = given.scene.related(said.relations)
    makers: dict[str, Callable[[], Fields]] = {
        **{
            f"{topic}: pixels": partial(_of_sight, sight, topic)
            for topic in ("slots", "detections", "slot_image", "overlay")
        },
        "scene_graph, all new: objects": lambda: wire.scene_fields(scene),
        "objects: objects": lambda: objects_fields(scene),
        "markers: objects": lambda: markers_fields(scene_markers(scene), scene.frame),
        "relations: objects": lambda: wire.relations_fields(said.relations, scene),
        "scene_class: objects": lambda: wire.scene_class_fields(said.scene_class, scene),
        "world_model: objects": lambda: world_model_fields(said.world),
    }
    nodes = perception.PerceptionNode, scene_graph.SceneGraphNode, context.ContextNode
    kinds: dict[str, Any] = {topic: kind for n in nodes for topic, (kind, _) in n.OUTPUTS.items()}

    def send(name: str, _: int) -> object:
        return delivered(kinds[name.split(":")[0].split(",")[0]], makers[name]())

    return {f"topic {name}": median_ms(partial(send, name), _REPEATS) for name in makers}


def _of_sight(sight: Sight, topic: str) -> Fields:
    return dict(sight_messages(sight, topic.__eq__))[topic]
