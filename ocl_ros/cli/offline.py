"""The commands that need no ROS. Each imports what it uses, so that `ocl --help` is quick."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import console
from ocl_ros.cli.console import CAMERA, PERCEPTION, prepare_model, progress, say
from ocl_ros.values.configs import CameraConfig, GraphConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import cache_folder, replacing
from ocl_ros.values.starting import importing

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
    teaching: console.Teaching = PERCEPTION.teaching,
    color_topic: console.ColorTopic = CAMERA.color_topic,
    depth_topic: console.DepthTopic = CAMERA.depth_topic,
    info_topic: console.InfoTopic = CAMERA.info_topic,
    world_frame: console.WorldFrame = CAMERA.world_frame,
    camera: console.Camera = CAMERA.camera,
    camera_axes: console.CameraAxes = CAMERA.camera_axes,
    detector_topic: console.DetectorTopic = CAMERA.detector_topic,
    record: Annotated[
        Path | None, typer.Option(help="A new folder for an MCAP bag of all the nodes' topics.")
    ] = None,
) -> None:
    """Run every frame of a recording; write scene.json, report.html and run.json."""
    config = PerceptionConfig(device, preset, model, threads, min_score, priming, teaching=teaching)
    topics = CameraConfig(
        camera, color_topic, depth_topic, info_topic, world_frame, camera_axes, detector_topic
    )
    if threads:
        os.environ["OPENCV_FFMPEG_THREADS"] = "1"
    with importing():
        from ocl_ros.cli.running import run_recording

    run_recording(source, out, record, config, topics)


@app.command()
def photos(
    paths: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    out: Out = Path("out"),
    min_score: console.MinScore = PERCEPTION.min_score,
    preset: console.Preset = PERCEPTION.preset,
    device: console.Device = PERCEPTION.device,
    model: console.Model = PERCEPTION.model,
    threads: console.Threads = PERCEPTION.threads,
    teaching: console.Teaching = PERCEPTION.teaching,
) -> None:
    """Take each photo as a scene; write STEM.json, and STEM.png with the slot id of each pixel."""
    with importing():
        import cv2

        from ocl_ros.camera.photos import find_photos
        from ocl_ros.pipeline import Pipeline
        from ocl_ros.values.pools import confine_pools
        from ocl_ros.values.scene_file import write_scene

    config = PerceptionConfig(device, preset, model, threads, min_score, teaching=teaching)
    files = find_photos(paths)
    stems: dict[str, Path] = {}
    for file in files:
        if stems.setdefault(file.stem, file).resolve() != file.resolve():
            raise InputError(
                f"{stems[file.stem]} and {file} would both be written as {file.stem}.json"
            )
        if (out / f"{file.stem}.png").exists() and (out / f"{file.stem}.png").samefile(file):
            raise InputError(f"the result for {file} would overwrite it; choose another --out")
    prepare_model(model)
    confine_pools()
    pipeline = Pipeline(config, GraphConfig(min_confidence=0))
    for fault in pipeline.perception.learner.faults:
        say(fault)
    results, failures = pipeline.photos(files), 0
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
