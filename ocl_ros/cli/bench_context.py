"""`ocl bench`, for the context and its feedback. docs/benchmarks.md gives each method."""

from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import console
from ocl_ros.cli.console import PERCEPTION, say
from ocl_ros.cli.measuring import (
    FirstSeed,
    Recording,
    TourFrames,
    bench_config,
    recording_or_tour,
    show,
)
from ocl_ros.values.configs import GraphConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.starting import importing

app = typer.Typer()


@app.command()
def rooms(
    out: Annotated[Path, typer.Option(help="The folder for the plots.")] = Path("out"),
    each: Annotated[int, typer.Option(min=1, max=1000, help="Rooms of each kind and size.")] = 100,
) -> None:
    """The five-room experiment of Fields et al. (2015), then the same with our features."""
    from ocl_ros.benchmarks.findings import findings, plot
    from ocl_ros.benchmarks.notional_rooms import error, experiment

    confusions, rows = experiment(each, say), dict[str, dict[str, float]]()
    for (noise, features, percent, classifier), table in confusions.items():
        rows.setdefault(f"{noise}; {features}; {percent}%", {})[classifier] = error(table)
    show("error, %: noise; features; training rooms", rows)
    for finding, holds, figures in findings(confusions):
        typer.echo(f"{'reproduces' if holds else 'does not reproduce'}: {finding} ({figures})")
    plot(confusions, out)
    say(f"The plots are in {out}")


@app.command()
def layouts(
    train: Annotated[
        Path, typer.Argument(help="The layouts that the shipped memory was built from.")
    ],
    dev: Annotated[Path, typer.Argument(help="Layouts of other spaces.")],
    folds: Annotated[int, typer.Option(min=0, max=20, help="Of train, by space; 0 for none.")] = 5,
) -> None:
    """Errors of `ocl classify` on real room layouts, beside a random forest and kNN."""
    from ocl_ros.benchmarks.real_rooms import layout_errors
    from ocl_ros.training.room_views import read_layouts

    if folds == 1:
        raise InputError("--folds is 0, or at least 2")
    show("errors", layout_errors(read_layouts(train), read_layouts(dev), folds, say))


@app.command()
def photos(
    split: Annotated[Path, typer.Argument(help="COCO-format photos, each with a `room`.")],
    preset: console.Preset = PERCEPTION.preset,
    model: console.Model = PERCEPTION.model,
) -> None:
    """Errors of `ocl photos` in naming the room."""
    from ocl_ros.benchmarks.real_rooms import photo_error
    from ocl_ros.pipeline import Pipeline

    pipeline = Pipeline(bench_config(model, preset=preset), GraphConfig(min_confidence=0))
    show("", {"ocl photos": photo_error(pipeline, split)})


@app.command()
def priming(
    bag: Annotated[Path | None, typer.Option(help="A real RGB-D bag with poses.")] = None,
    inventory: Annotated[Path | None, typer.Option(help="Its chairs and tables.")] = None,
    rooms: Annotated[int, typer.Option(min=0, help="Simulated ones of each kind.")] = 1,
    seed: FirstSeed = 1000,
    frames: TourFrames = 60,
    preset: console.Preset = PERCEPTION.preset,
    model: console.Model = PERCEPTION.model,
) -> None:
    """The loop open and closed, on clean, dark, blurred and partly hidden video."""
    from ocl_ros.benchmarks.films import recorded_film, simulated_films
    from ocl_ros.benchmarks.priming import compare_loops, figures

    if (bag is None) != (inventory is None):
        raise InputError("--bag and --inventory go together")
    config, rows = bench_config(model, preset=preset, device="auto"), dict[str, dict[str, float]]()
    sources = {bag.name: iter([recorded_film(bag, inventory)])} if bag and inventory else {}
    sources["tours"] = simulated_films(rooms=rooms, seed=seed, frames=frames)
    for name, films in sources.items():
        say(f"Running {name}")
        totals = compare_loops(config, films)
        rows |= {f"{name}, {condition}": figures(counts) for condition, counts in totals.items()}
    show("", rows)


@app.command()
def context(bag: Recording = None) -> None:
    """A blend beside pyactup's, and a context update beside one frame of the whole pipeline."""
    with importing():
        from ocl_ros.benchmarks.contenders import Ours
        from ocl_ros.benchmarks.context_speed import blend_time, pyactup_time, update_time
        from ocl_ros.benchmarks.speed import frame_rate

    with recording_or_tour(bag) as recording:
        rate = frame_rate(Ours(bench_config("")), recording, 120)
    updates = {f"{count} objects": update_time(count) for count in (10, 200, 2000)}
    show("an update", {n: {"ms": ms, "% of a frame": ms * rate / 10} for n, ms in updates.items()})
    blends = {
        f"{count} chunks": (blend_time(count), pyactup_time(count))
        for count in (100, 18_500, 100_000)
    }
    show(
        "a blend",
        {
            n: {"microseconds": round(1000 * a), "pyactup, ms": b, "x pyactup": b / a}
            for n, (a, b) in blends.items()
        },
    )
