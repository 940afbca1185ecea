"""`ocl bench`. docs/benchmarks.md gives each method."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import (
    bench_concepts,
    bench_context,
    bench_interfaces,
    bench_keeping,
    bench_slots,
    bench_teaching,
    console,
    live,
    reasoning,
    relations,
    train_slots,
)
from ocl_ros.cli.console import PERCEPTION, say
from ocl_ros.cli.measuring import (
    FirstSeed,
    Recording,
    TourFrames,
    bench_config,
    recording_or_tour,
    show,
)
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.starting import importing

app = typer.Typer()
app.add_typer(bench_context.app)
app.add_typer(bench_interfaces.app)
app.add_typer(bench_keeping.app)
app.add_typer(relations.bench)
app.add_typer(train_slots.bench)
app.add_typer(reasoning.bench)
app.add_typer(bench_concepts.app)
app.add_typer(bench_slots.app)
app.add_typer(bench_teaching.app)
Frames = Annotated[int, typer.Option(min=1, help="The most frames to time.")]
Rounds = Annotated[int, typer.Option(min=1, help="How often each row is timed.")]


def _compare(
    config: PerceptionConfig,
    bag: Path | None,
    frames: int,
    rounds: int,
    *,
    only: list[str] | None,
    boxes: Path | None = None,
    masks: Path | None = None,
) -> None:
    with importing():
        from ocl_ros.benchmarks.contenders import PEER, UNTIMED, Ours, contenders
        from ocl_ros.benchmarks.photos import furniture_accuracy, mask_accuracy
        from ocl_ros.benchmarks.speed import frame_rate, peak_megabytes, rate_beside

    builders, rows = contenders(config), dict[str, dict[str, float]]()
    if unknown := set(only or ()) - set(builders):
        raise InputError(f"no row is called {min(unknown)!r}; there are: {'; '.join(builders)}")
    with recording_or_tour(bag) as recording:
        peer = builders[PEER]()
        for name in dict.fromkeys([PEER, *(only or builders)]):
            say(f"Measuring {name}")
            contender, row = peer if name == PEER else builders[name](), rows.setdefault(name, {})
            if name == PEER:
                row |= {"frames/s": frame_rate(peer, recording, frames), "x DETR": 1.0}
            elif name != UNTIMED:
                rate, ratio = rate_beside(contender, peer, recording, frames, rounds)
                row |= {"frames/s": rate, "x DETR": ratio}
            if boxes:
                row |= furniture_accuracy(contender, boxes)
            if masks and isinstance(contender, Ours):
                row |= mask_accuracy(contender, masks)
            if name == "default":
                row["peak MB"] = round(peak_megabytes(recording, config))
    show("", rows)


@app.callback(invoke_without_command=True)
def everything(
    context: typer.Context,
    boxes: Annotated[
        Path | None, typer.Option(help="COCO-format photos, for furniture AP50.")
    ] = None,
    masks: Annotated[
        Path | None, typer.Option(help="COCO-format photos, for the masks' scores.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(help="A row to measure, beside DETR.")] = None,
    bag: Recording = None,
    frames: Frames = 120,
    rounds: Rounds = 1,
    model: console.Model = PERCEPTION.model,
    threads: console.Threads = PERCEPTION.threads,
) -> None:
    """Accuracy beside speed on the CPU: each preset, DETR, and our network with parts taken away."""
    if context.invoked_subcommand:
        return
    from ocl_ros.training.renders import render_photos

    with tempfile.TemporaryDirectory() as folder:
        if not boxes and not masks:
            say("No photos were given, so accuracy is on rendered rooms, which flatters ocl_ros.")
            boxes = masks = Path(folder, "rendered.json")
            render_photos(boxes, rooms=10, first_seed=0)
        config = bench_config(model, threads=threads)
        _compare(config, bag, frames, rounds, only=only, boxes=boxes, masks=masks)


@app.command()
def speed(
    bag: Recording = None,
    frames: Frames = 120,
    rounds: Rounds = 3,
    device: console.Device = "cpu",
    model: console.Model = PERCEPTION.model,
    threads: console.Threads = PERCEPTION.threads,
) -> None:
    """The whole pipeline's frame rate and memory, beside DETR-ResNet-50 on the CPU."""
    config = bench_config(model, device=device, threads=threads)
    _compare(config, bag, frames, rounds, only=["default"])


@app.command()
def gpu(
    bag: Recording = None,
    preset: console.Preset = PERCEPTION.preset,
    model: console.Model = PERCEPTION.model,
) -> None:
    """The network on CUDA, beside the same in eager torch; and the whole pipeline."""
    from itertools import islice

    from ocl_ros.benchmarks.gpu import gpu_figures
    from ocl_ros.camera.recordings import open_recording

    config = bench_config(model, preset=preset, device="cuda")
    with recording_or_tour(bag) as path, open_recording(path, CameraConfig()) as sources:
        frames = [source() for source in islice(sources, 120)]
    show("", gpu_figures(frames, config))


@app.command()
def classes(
    splits: Annotated[list[Path], typer.Argument(help="COCO-format files.")],
    preset: console.Preset = PERCEPTION.preset,
    model: console.Model = PERCEPTION.model,
) -> None:
    """AP50 label by label."""
    from ocl_ros.benchmarks.contenders import Ours
    from ocl_ros.benchmarks.photos import class_accuracy

    show("label", class_accuracy(Ours(bench_config(model, preset=preset)), splits))


@app.command()
def maps(
    rooms: Annotated[int, typer.Option(min=1, help="Of each kind.")] = 2,
    seed: FirstSeed = 1000,
    frames: TourFrames = 90,
    preset: console.Preset = PERCEPTION.preset,
    model: console.Model = PERCEPTION.model,
) -> None:
    """Seats and tables in the maps of simulated rooms, against the truth."""
    from ocl_ros.benchmarks.maps import map_accuracy
    from ocl_ros.pipeline import Pipeline

    pipeline = Pipeline(bench_config(model, preset=preset, device="auto"))
    show("room", map_accuracy(pipeline, rooms=rooms, seed=seed, frames=frames))


@app.command("live")
def over_topics(
    bag: Recording = None,
    preset: console.Preset = PERCEPTION.preset,
    device: console.Device = "cpu",
    model: console.Model = PERCEPTION.model,
    threads: console.Threads = PERCEPTION.threads,
) -> None:
    """The three nodes on a bag played at 30 Hz, beside the same bag offline."""
    live.require_ros()
    live.stay_on_this_machine()
    from ocl_ros.benchmarks.contenders import Ours
    from ocl_ros.benchmarks.live import live_figures
    from ocl_ros.benchmarks.speed import frame_rate

    config = bench_config(model, preset=preset, device=device, threads=threads)
    with recording_or_tour(bag) as recording:
        rate, figures = frame_rate(Ours(config), recording, 10_000), live_figures(recording, config)
    figures["% of offline"] = 100 * figures["frames/s"] / rate
    figures["p95 age, offline frame times"] = figures["p95 age, ms"] * rate / 1000
    show("", {"offline": {"frames/s": rate}, "live": figures})
