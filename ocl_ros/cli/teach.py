"""`ocl teach`, the objects that were taught, and the training behind them."""

from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import console
from ocl_ros.cli.console import PERCEPTION, prepare_model, say
from ocl_ros.values.configs import NONE, PerceptionConfig
from ocl_ros.values.starting import importing

app, train = typer.Typer(), typer.Typer()
Name = Annotated[str, typer.Argument(help='What to call it, such as "game controller".')]
Davis = Annotated[
    Path, typer.Option(help="The folder of DAVIS 2016 that holds JPEGImages and Annotations.")
]


@app.command()
def teach(
    name: Name,
    photo: Annotated[Path, typer.Argument(help="A photo of it.")],
    box: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="X0 Y0 X1 Y1", help="Round it, in pixels. Default: the main object."),
    ] = None,
    device: console.Device = PERCEPTION.device,
    model: console.Model = PERCEPTION.model,
) -> None:
    """Learn an object from one look. Running nodes know it from their next frame."""
    with importing():
        from ocl_ros.camera.photos import read_photo
        from ocl_ros.concepts.taught import label_for
        from ocl_ros.perception.cutting import main_object
        from ocl_ros.perception.stage import Perception

    label, bgr = label_for(name), read_photo(photo)
    prepare_model(model)
    perception = Perception(PerceptionConfig(device, model=model, teaching=NONE))
    if box is None:
        box = main_object(perception.runtime, bgr)
        say(f"The main object is taken to be at --box {' '.join(f'{side:.0f}' for side in box)}")
    typer.echo(perception.teach(label, bgr, box))


@app.command()
def taught() -> None:
    """List the taught objects, each with its number of examples."""
    from ocl_ros.concepts.taught import TaughtObjects

    if listing := TaughtObjects().listing():
        typer.echo(listing)
    else:
        say("nothing has been taught")


@app.command()
def forget(name: Name) -> None:
    """Delete a taught object's examples. Running nodes drop its label."""
    from ocl_ros.concepts.taught import TaughtObjects

    typer.echo(TaughtObjects().forget(name))


@train.command()
def objects(
    photos: Annotated[list[Path], typer.Option(help="A folder of photos; may be repeated.")],
    davis: Davis,
    out: Annotated[Path, typer.Option(help="The file to write.")],
    videos: Annotated[
        list[Path] | None, typer.Argument(help="More videos or bags; they need no labels.")
    ] = None,
) -> None:
    """Learn the concepts, dimensions of change and thresholds by which taught objects are found."""
    from ocl_ros.camera.photos import find_photos
    from ocl_ros.perception.stage import Perception
    from ocl_ros.training.objects import train_space

    files = find_photos(photos)
    prepare_model("")
    runtime = Perception(PerceptionConfig(teaching=NONE)).runtime
    train_space(runtime, videos or [], files, davis).save(out)
