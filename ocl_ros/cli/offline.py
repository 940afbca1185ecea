"""The commands that need no ROS. Each imports what it uses, so that `ocl --help` is quick."""

import json
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import console
from ocl_ros.cli.console import CAMERA, PERCEPTION, prepare_model, progress, say
from ocl_ros.values.configs import CameraConfig, GraphConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import cache_folder, replacing

app = typer.Typer()
Out = Annotated[Path, typer.Option(help="The folder for the results.")]


@app.command()
def run(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A bag or a video.")],
    out: Out = Path("out"),
    priming: console.Priming = PERCEPTION.priming,
    preset: console.Preset = PERCEPTION.preset,
    device: console.Device = PERCEPTION.device,
    model: console.Model = PERCEPTION.model,
    threads: console.Threads = PERCEPTION.threads,
    min_score: console.MinScore = PERCEPTION.min_score,
    color_topic: console.ColorTopic = CAMERA.color_topic,
    depth_topic: console.DepthTopic = CAMERA.depth_topic,
    info_topic: console.InfoTopic = CAMERA.info_topic,
    world_frame: console.WorldFrame = CAMERA.world_frame,
) -> None:
    """Run every frame of a recording; write scene.json, report.html and run.json."""
    from ocl_ros.camera.recordings import open_recording
    from ocl_ros.pipeline import Pipeline
    from ocl_ros.values.scene_file import write_scene
    from ocl_ros.views.report import Report

    config = PerceptionConfig(device, preset, model, threads, min_score, priming)
    camera = CameraConfig(CAMERA.camera, color_topic, depth_topic, info_topic, world_frame)
    with open_recording(source, camera) as recording:
        out.mkdir(parents=True, exist_ok=True)
        prepare_model(model)
        pipeline, report, frames = Pipeline(config), Report(), 0
        faults: Counter[str] = Counter()
        say(f"Input: {recording.description}\nDevice: {pipeline.perception.device_note}")
        began = time.perf_counter()
        for result in progress(pipeline.run(recording), "Running", recording.count):
            if isinstance(result, InputError):
                faults[f"skipped, since {result}"] += 1
            else:
                frames += 1
                report.add(result, pipeline.scene_class)
        scene, seconds = pipeline.scene(), time.perf_counter() - began
    if not frames:
        raise InputError(
            f"{source} has no usable frame" + "".join(f": {f}" for f in list(faults)[:1])
        )
    notes = recording.lacking | faults
    summary = {
        "version": 1,
        "input": source.resolve().name,
        "frames": frames,
        "skipped": faults.total(),
        "seconds": round(seconds, 3),
        "device": pipeline.perception.runtime.device,
        "preset": preset,
        "notes": notes,
    }
    write_scene(scene, out / "scene.json")
    with replacing(out / "run.json") as scratch:
        scratch.write_text(json.dumps(summary, indent=2) + "\n")
    report.write(out / "report.html", scene, pipeline.scene_class, summary)
    for note, count in notes.items():
        say(f"{count} of the frames: {note}")
    room, counts = scene.of_kind("room")[0], Counter(node.label for node in scene.of_kind("object"))
    found = ", ".join(f"{count} {label}" for label, count in counts.most_common())
    typer.echo(f"{room.label} ({room.score:.0%}): {found or 'no objects'}")
    typer.echo(f"{frames} frames at {frames / seconds:.1f} a second; see {out / 'report.html'}")


@app.command()
def photos(
    paths: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    out: Out = Path("out"),
    min_score: console.MinScore = PERCEPTION.min_score,
    preset: console.Preset = PERCEPTION.preset,
    device: console.Device = PERCEPTION.device,
    model: console.Model = PERCEPTION.model,
    threads: console.Threads = PERCEPTION.threads,
) -> None:
    """Take each photo as a scene; write STEM.json, and STEM.png with the slot id of each pixel."""
    import cv2

    from ocl_ros.camera.photos import find_photos
    from ocl_ros.pipeline import Pipeline
    from ocl_ros.values.scene_file import write_scene

    config, files = PerceptionConfig(device, preset, model, threads, min_score), find_photos(paths)
    stems: dict[str, Path] = {}
    for file in files:
        if stems.setdefault(file.stem, file).resolve() != file.resolve():
            raise InputError(
                f"{stems[file.stem]} and {file} would both be written as {file.stem}.json"
            )
        if (out / f"{file.stem}.png").exists() and (out / f"{file.stem}.png").samefile(file):
            raise InputError(f"the result for {file} would overwrite it; choose another --out")
    prepare_model(model)
    results, failures = Pipeline(config, GraphConfig(min_confidence=0)).photos(files), 0
    for file, result in zip(files, progress(results, "Running", len(files)), strict=True):
        if isinstance(result, InputError):
            failures += 1
            say(f"ocl: {result}")
            continue
        sight, scene = result
        write_scene(scene, out / f"{file.stem}.json")
        with replacing(out / f"{file.stem}.png") as scratch:
            scratch.write_bytes(cv2.imencode(".png", sight.slot_image())[1].tobytes())
    if failures:
        raise typer.Exit(1)
    typer.echo(f"{len(files)} scenes in {out}")


@app.command()
def fetch(model: console.Model = PERCEPTION.model) -> None:
    """Download and prepare the network, once. The folder can be copied to an offline robot."""
    prepare_model(model)
    typer.echo(f"The model is ready in {cache_folder()}")


@app.command()
def sim(
    kind: Annotated[str, typer.Argument(help="boardroom, cafe, classroom, lounge or theater.")],
    out: Annotated[Path, typer.Option(help="The bag's folder, which must be new.")],
    seed: Annotated[int, typer.Option(min=0, help="Picks the furniture, light and clutter.")] = 0,
    frames: Annotated[int, typer.Option(min=1, max=100_000, help="In one lap of the room.")] = 90,
) -> None:
    """Render an RGB-D tour of a furnished room into a bag, with the exact truth beside it."""
    from ocl_ros.sim.recording import record
    from ocl_ros.sim.rooms import furnish
    from ocl_ros.sim.tours import tour

    room = furnish(kind, seed)
    record(room, progress(tour(room, frames=frames, seed=seed), "Rendering", frames), out)
    say(f"Rendered a {kind} into {out}")


@app.command()
def demo(out: Out = Path("out")) -> None:
    """Render a short tour of a simulated boardroom, and run it. Needs no camera and no data."""
    bag = out / "demo_bag"
    if not bag.exists():
        sim("boardroom", bag, frames=60)
    run(bag, out)
