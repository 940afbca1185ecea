"""`ocl bench` for taught objects."""

from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import console
from ocl_ros.cli.console import PERCEPTION
from ocl_ros.cli.measuring import bench_config, show
from ocl_ros.values.errors import InputError

app = typer.Typer()


@app.command()
def teaching(
    bag: Annotated[Path | None, typer.Option(help="A bag with depth and poses.")] = None,
    things: Annotated[
        Path | None, typer.Option(help="JSON: each thing's box in one frame.")
    ] = None,
    davis: Annotated[Path | None, typer.Option(help="DAVIS 2016, as for `ocl train`.")] = None,
    photos: Annotated[
        Path | None, typer.Option(help="Photos of other rooms: times 100 objects on the bag.")
    ] = None,
    step: Annotated[int, typer.Option(min=1, help="Look in one frame of so many.")] = 1,
    preset: console.Preset = PERCEPTION.preset,
) -> None:
    """Teach real objects from one frame, and look for them seconds later with each method."""
    from dataclasses import replace

    from ocl_ros.benchmarks.bag_clip import bag_clip
    from ocl_ros.benchmarks.teaching import compare_counts, compare_methods, costs
    from ocl_ros.camera.photos import find_photos
    from ocl_ros.concepts.slot_space import Space
    from ocl_ros.perception.stage import Perception
    from ocl_ros.training.object_clips import davis_clips
    from ocl_ros.training.object_trials import trials, watch
    from ocl_ros.values.configs import PRESETS
    from ocl_ros.values.pools import confine_pools

    if (bag is None) != (things is None) or not (bag or (davis and not photos)):
        raise InputError("give --bag with --things, or --davis, or all; --photos needs the bag")
    config, others = bench_config("", preset=preset, threads=1), find_photos(filter(None, [photos]))
    confine_pools()
    runtime, space, sets = Perception(config).runtime, Space.load(), {}
    if bag and things:
        sets[bag.name] = [bag_clip(bag, things, step=step)]
    if davis:
        sets["DAVIS"] = list(davis_clips(davis, half=1, step=2 * step))
    for name, clips in sets.items():
        seen = watch(runtime, clips, PRESETS[preset])
        show(name, compare_methods(space, list(trials(runtime, space, seen, strangers=60))))
        twice = trials(runtime, space, seen, strangers=60, twice=True)
        show(name, compare_counts(space, list(twice)))
    if bag and others:
        config = replace(config, teaching=PERCEPTION.teaching)
        show("taught", costs(config, bag, sets[bag.name][0], others))
