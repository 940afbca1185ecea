"""The benchmarks of a map that is large, or kept for long. docs/benchmarks.md gives each method."""

from typing import Annotated

import typer

from ocl_ros.cli import console, live
from ocl_ros.cli.console import PERCEPTION, say
from ocl_ros.cli.measuring import Recording, bench_config, recording_or_tour, show
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError

app = typer.Typer()


@app.command()
def scale(
    objects: Annotated[int, typer.Option(min=50, max=19_000, help="In the large map.")] = 5000,
    rate: Annotated[float, typer.Option(min=1, max=100, help="Frames a second.")] = 15.0,
    seconds: Annotated[float, typer.Option(min=1, help="The least data to time.")] = 30.0,
    model: console.Model = PERCEPTION.model,
) -> None:
    """What a frame costs after perception, with 50 objects in the map and with many."""
    live.require_ros()
    from ocl_ros.benchmarks.maps import frame_of_shot
    from ocl_ros.benchmarks.scale import frame_costs
    from ocl_ros.pipeline import Pipeline
    from ocl_ros.sim.rooms import furnish
    from ocl_ros.sim.tours import tour
    from ocl_ros.values.pools import confine_pools

    pipeline, shots = Pipeline(bench_config(model)), tour(furnish("cafe", 1), frames=90, seed=1)
    slots = [pipeline.step(frame_of_shot(shot)).slots for shot in shots]
    confine_pools()
    small, large = (frame_costs(slots, n, rate=rate, seconds=seconds) for n in (50, objects))
    show("ms a frame", {"small": small, "large": large})
    typer.echo(f"The large map costs {large['in all'] / small['in all']:.2f} times as much.")


@app.command()
def soak(
    minutes: Annotated[float, typer.Option(min=0.5, max=10_000)] = 30.0,
    bag: Recording = None,
    max_rate: Annotated[
        float, typer.Option(min=0, max=1000, help="The most frames a second; 0 sets no limit.")
    ] = PERCEPTION.max_rate,
    preset: console.Preset = PERCEPTION.preset,
    device: console.Device = "cpu",
    model: console.Model = PERCEPTION.model,
    threads: console.Threads = PERCEPTION.threads,
) -> None:
    """The three nodes on a looped bag, with the camera unplugged and each node killed."""
    live.require_ros()
    live.stay_on_this_machine()
    from ocl_ros.benchmarks import soak as soaking
    from ocl_ros.camera.bags import Bag, BagCamera

    config = bench_config(model, preset=preset, device=device, threads=threads)
    names = ("device", "preset", "model", "threads")
    settings = {name: str(getattr(config, name)) for name in names} | {"max_rate": str(max_rate)}
    with recording_or_tour(bag) as recording:
        with Bag(recording) as opened:
            info = BagCamera(opened, CameraConfig()).topics.info
        if not info:
            raise InputError(f"{recording} needs a calibration topic")
        result = soaking.soak(recording, info, settings, 60 * minutes, say)
    for title, rows in (
        ("to minute", result.timeline),
        ("lost", result.faults),
        ("node", result.memory),
    ):
        show(title, rows)
        typer.echo()
