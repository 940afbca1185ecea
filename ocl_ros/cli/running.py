"""What `ocl run` does once its options are read."""

from __future__ import annotations

import json
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import typer

from ocl_ros.camera.recordings import open_recording
from ocl_ros.cli.console import prepare_model, progress, say
from ocl_ros.pipeline import Pipeline
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import replacing
from ocl_ros.values.pools import confine_pools
from ocl_ros.values.signals import Stop
from ocl_ros.views.report import Report
from ocl_ros.wire.bag_writer import BagWriter
from ocl_ros.wire.result_bag import ResultBag

_RESULTS = ("scene.json", "run.json", "report.html")


def run_recording(
    source: Path, out: Path, record: Path | None, config: PerceptionConfig, camera: CameraConfig
) -> None:
    _check_targets(source, out, record)
    with open_recording(source, camera) as recording, ExitStack() as resources:
        out.mkdir(parents=True, exist_ok=True)
        prepare_model(config.model)
        pipeline, report, frames, faults = Pipeline(config), Report(), 0, Counter[str]()
        confine_pools()
        stop, bag = Stop(), None
        if record:
            bag = ResultBag(resources.enter_context(BagWriter(record, compress=True)), pipeline)
        say(f"Input: {recording.description}\nDevice: {pipeline.perception.device_note}")
        for fault in pipeline.perception.learner.faults:
            say(fault)
        began = time.perf_counter()
        try:
            for result in progress(pipeline.run(recording), "Running", recording.count):
                if isinstance(result, InputError):
                    faults[f"skipped, since {result}"] += 1
                else:
                    frames += 1
                    report.add(result, pipeline.scene_class)
                    if bag:
                        bag.add(result)
                if stop.asked:
                    break
        finally:  # whatever ended the run, the map so far is kept
            if frames:
                scene, seconds = pipeline.scene(), time.perf_counter() - began
                pipeline.save(out / "scene.json")
        if not frames:
            causes = [*list(faults)[:1], recording.partial]
            raise InputError(": ".join(filter(None, [f"{source} has no usable frame", *causes])))
        partial = "the run was interrupted" if stop.asked else recording.partial
        notes = {**recording.lacking, **faults}
        summary = {
            "version": 1,
            "input": source.resolve().name,
            "frames": frames,
            "skipped": faults.total(),
            "seconds": round(seconds, 3),
            "device": pipeline.perception.runtime.device,
            "preset": config.preset,
            "partial": bool(partial),
            "notes": notes | ({partial: frames} if partial else {}),
        }
        with replacing(out / "run.json") as scratch:
            scratch.write_text(json.dumps(summary, indent=2) + "\n")
        report.write(out / "report.html", scene, pipeline.scene_class, summary)
        if bag:
            bag.add_scene()
    for note, count in notes.items():
        say(f"{count} of the frames: {note}")
    if partial:
        say(f"The results are of {frames} frames only: {partial}")
    room, counts = scene.of_kind("room")[0], Counter(node.label for node in scene.of_kind("object"))
    found = ", ".join(f"{count} {label}" for label, count in counts.most_common())
    typer.echo(f"{room.label} ({room.score:.0%}): {found or 'no objects'}")
    typer.echo(f"{frames} frames at {frames / seconds:.1f} a second; see {out / 'report.html'}")


def _check_targets(source: Path, out: Path, record: Path | None) -> None:
    if source.resolve() in [out.resolve() / name for name in _RESULTS]:
        raise InputError(f"the results would overwrite {source}; choose another --out")
    if record and record.exists():
        raise InputError(f"{record} exists already, and a bag is never overwritten")
    if record and out.resolve().is_relative_to(record.resolve()):
        raise InputError(f"--record needs a folder of its own, such as {out / 'bag'}")
