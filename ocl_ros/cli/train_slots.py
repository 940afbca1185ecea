"""`ocl train slots`, and its benchmarks."""

import time
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import console
from ocl_ros.cli.console import CAMERA, PERCEPTION, prepare_model, say
from ocl_ros.values.errors import InputError

train, bench = typer.Typer(), typer.Typer()
Split = Annotated[Path, typer.Argument(help="COCO-format JSON beside a folder of the same name.")]
_SIZE, _SLOTS = 48, 7


@train.command()
def slots(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A bag, a video or a folder of photos.")
    ],
    out: Annotated[Path, typer.Option(help="The model's file, for --model or model:=.")],
    arch: Annotated[
        str, typer.Option(help="slot_attention, monet, genesis or space.")
    ] = "slot_attention",
    minutes: Annotated[float, typer.Option(help="In all, reading the input included.")] = 10,
    features: Annotated[
        bool, typer.Option("--features", help="Reconstruct backbone features: for real scenes.")
    ] = False,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="Adapt the shipped model to these pictures.")
    ] = False,
    classes: Annotated[
        bool, typer.Option("--classes", help="Add the classes of INPUT, a COCO-format folder.")
    ] = False,
    start: Annotated[
        str, typer.Option(help="A head for --adapt or --classes, in place of the shipped one.")
    ] = "",
    size: Annotated[int, typer.Option(help="On pixels: the side of the model's picture.")] = _SIZE,
    count: Annotated[
        int, typer.Option("--slots", help="On pixels: masks, the background's included.")
    ] = _SLOTS,
    work: Annotated[
        Path | None, typer.Option(help="Keeps views, checkpoints and curves. Default: OUT.work.")
    ] = None,
    device: console.Device = PERCEPTION.device,
    color_topic: console.ColorTopic = CAMERA.color_topic,
) -> None:
    """Learn slots from your own recordings, with no labels. The same command again resumes it."""
    began = time.monotonic()
    from ocl_ros.values.configs import PerceptionConfig
    from ocl_ros.values.slot_models import SlotModelConfig

    config, device = SlotModelConfig(arch, size, count), PerceptionConfig(device).device
    if not 0 < minutes <= 100_000:
        raise InputError(f"minutes is {minutes:g}, but takes over 0 and up to 100000")
    if features + adapt + classes > 1:
        raise InputError("choose one of --features, --adapt and --classes")
    if (features or adapt or classes) and config != SlotModelConfig(size=_SIZE, slots=_SLOTS):
        raise InputError("--arch, --size and --slots are for models of pixels")
    if start and not (adapt or classes):
        raise InputError("--start goes with --adapt or --classes")
    _check_paths(source, out, start)
    from ocl_ros.training.budget import Budget
    from ocl_ros.training.own_models import Request, Way, train_own

    way: Way = "features" if features else "adapt" if adapt else "classes" if classes else "pixels"
    request = Request(source, way, config, start, color_topic)
    folder = request.folder_in(work or out.with_name(f"{out.name}.work"))
    steps = train_own(request, out, Budget(60 * minutes, folder, began), device, say)
    prepare_model(str(out))
    typer.echo(f"{out} has had {steps} steps. Its curves: tensorboard --logdir {folder / 'board'}")


def _check_paths(source: Path, out: Path, start: str) -> None:
    from ocl_ros.perception.model_files import ModelFiles
    from ocl_ros.values.errors import ModelError

    if not source.exists():
        raise InputError(f"{source} does not exist")
    if out.exists() and (out.is_dir() or out.stat().st_size):
        try:
            replaced = ModelFiles.of(str(out))
        except ModelError as error:
            raise InputError(f"{out} exists and is not a model; choose another --out") from error
        if replaced.head.samefile(ModelFiles.of(start).head):
            raise InputError(f"{out} is the head to start from; choose another --out")


@bench.command()
def masks(split: Split, model: console.Model = PERCEPTION.model) -> None:
    """FG-ARI and mBO of any model on photos with masks, through the whole pipeline."""
    from ocl_ros.benchmarks.contenders import Ours
    from ocl_ros.benchmarks.photos import mask_accuracy
    from ocl_ros.cli.measuring import bench_config, show

    show("", {Path(model).name or "shipped": mask_accuracy(Ours(bench_config(model)), split)})


@bench.command()
def boxes(
    split: Split,
    label: Annotated[list[str], typer.Option(help="A label to score; may be repeated.")],
    condition: Annotated[
        list[str] | None, typer.Option(help="clean, dark, blurred or hidden; may be repeated.")
    ] = None,
    model: console.Model = PERCEPTION.model,
) -> None:
    """AP50 of any labels, your own classes too, on photos with boxes."""
    from ocl_ros.benchmarks.own_models import box_accuracy
    from ocl_ros.cli.measuring import bench_config, show

    show("AP50", box_accuracy(bench_config(model), split, label, condition or ["clean"]))
