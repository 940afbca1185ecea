"""Objects taught from one frame: how well each method finds them later, and what a hundred cost."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from ocl_ros.camera.recordings import open_recording
from ocl_ros.concepts.slot_space import Space
from ocl_ros.concepts.taught import TaughtObjects
from ocl_ros.perception.cutting import Corners
from ocl_ros.perception.runtimes import Runtime
from ocl_ros.pipeline import Pipeline
from ocl_ros.training.object_clips import Clip, retaken_clip
from ocl_ros.training.object_trials import Outcomes, Trial, outcomes
from ocl_ros.values.configs import NONE, CameraConfig, PerceptionConfig
from ocl_ros.values.errors import InputError

Rows = dict[str, dict[str, float]]
Lesson = tuple[str, np.ndarray, Corners]
TAUGHT = 100


def compare_methods(space: Space, held: Sequence[Trial]) -> Rows:
    still = replace(space.vocabulary, directions=0 * space.vocabulary.directions)
    return {
        "nearest mean": _figures(outcomes(space, held, "mean")),
        "concepts, no relations": _figures(outcomes(space, held, "parts")),
        "concepts, no dimensions": _figures(
            outcomes(replace(space, vocabulary=still), held, "concepts")
        ),
        "concepts": _figures(outcomes(space, held, "concepts")),
    }


def compare_counts(space: Space, held: Sequence[Trial]) -> Rows:
    """With the first example alone and with all, on the same frames."""
    first = [trial.with_one_example() for trial in held]
    return {
        "one example": _figures(outcomes(space, first, PerceptionConfig.teaching)),
        "two examples": _figures(outcomes(space, held, PerceptionConfig.teaching)),
    }


def _figures(found: Outcomes) -> dict[str, float]:
    """At the shipped threshold; the last two at whichever suits these very frames best."""
    (right, wrong), due = found.at(0), max(found.due, 1)
    rights, wrongs = np.cumsum(found.right), np.cumsum(~found.right)
    precise = rights[rights >= 0.95 * (rights + wrongs)]
    return {
        "sightings": found.due,
        "recall, %": 100 * right / due,
        "precision, %": 100 * right / max(right + wrong, 1),
        "errors": found.due - right + wrong,
        "best recall at 95%": 100 * float(precise.max(initial=0)) / due,
        "fewest errors": int((found.due - rights + wrongs).min(initial=found.due)),
    }


def costs(config: PerceptionConfig, bag: Path, clip: Clip, photos: Sequence[Path]) -> Rows:
    """Processor time of the whole pipeline. Each frame goes through all the rows' pipelines in turn."""
    plain = Pipeline(replace(config, teaching=NONE))
    runtime = plain.perception.runtime
    absent = list(islice(_strangers(runtime, photos), TAUGHT))
    if len(absent) < TAUGHT:
        raise InputError(f"the photos hold {len(absent)} small things, and {TAUGHT} are needed")
    present = [(each.name, clip.pictures[each.frame], each.box) for each in clip.targets]
    lessons = {
        f"{TAUGHT}, none in the room": absent,
        f"{TAUGHT}, 1 in the room": [*present[:1], *absent][:TAUGHT],
        f"{TAUGHT}, {len(present)} in the room": [*present, *absent][:TAUGHT],
    }
    with tempfile.TemporaryDirectory() as folder, open_recording(bag, CameraConfig()) as recording:
        pipelines = {"nothing": plain} | {
            name: _taught(Pipeline(config, runtime=runtime), Path(folder, str(number)), own)
            for number, (name, own) in enumerate(lessons.items())
        }
        seconds, frames = dict.fromkeys(pipelines, 0.0), 0
        false = dict.fromkeys(pipelines, 0)
        for frames, source in enumerate(recording, 1):
            began = time.process_time()
            encoded = plain.perception.encode([source()])[0]
            shared = time.process_time() - began
            for name in np.roll(list(pipelines), frames).tolist():  # the first finds a cold cache
                began = time.process_time()
                slots = pipelines[name].advance(encoded).slots.slots
                seconds[name] += shared + time.process_time() - began
                false[name] += sum(slot.taught.startswith("stranger") for slot in slots)
    return {
        name: {
            "ms a frame": 1000 * total / frames,
            "% more": 100 * (total / seconds["nothing"] - 1),
            "slots named as absent things": false[name],
        }
        for name, total in seconds.items()
    }


def _strangers(runtime: Runtime, photos: Sequence[Path]) -> Iterator[Lesson]:
    rng = np.random.default_rng(0)
    for number, path in enumerate(photos):
        clip = retaken_clip(runtime, path, rng)
        for target in clip.targets[:1]:
            yield f"stranger {number}", clip.pictures[0], target.box


def _taught(pipeline: Pipeline, folder: Path, lessons: Sequence[Lesson]) -> Pipeline:
    pipeline.perception.learner.store = TaughtObjects(folder)
    for lesson in lessons:
        pipeline.teach(*lesson)
    pipeline.perception.learner.refresh()
    return pipeline
